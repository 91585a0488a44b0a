"""Statistics for human studies of explanations: tidy responses or a trial table in, tests and verdicts out.

`analysis.output` turns results into tables, figures and a report; `analysis.planning` plans sample sizes.
"""

from analysis.errors import AnalysisError
from analysis.hypotheses import Hypothesis
from analysis.procedure import analyze
from analysis.responses import COLUMNS, OPTIONAL_COLUMNS, Responses, parse_responses
from analysis.results import Results
from analysis.stats.mixed import mixed_model
from analysis.trials import Trials, parse_trials

__all__ = [
    "COLUMNS",
    "OPTIONAL_COLUMNS",
    "AnalysisError",
    "Hypothesis",
    "Responses",
    "Results",
    "Trials",
    "analyze",
    "mixed_model",
    "parse_responses",
    "parse_trials",
]
