from analysis.errors import AnalysisError
from explain.errors import ExplainError


class StudyError(ValueError):
    """A problem with a study or with what was asked of it. The message names the cause and is fit to show as it is."""


USER_ERRORS = (StudyError, ExplainError, AnalysisError)
