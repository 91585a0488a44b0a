from surveys.models.explorations import Exploration
from surveys.models.library import Artifact, RegisteredCode
from surveys.models.participation import Answer, Participant, RecruitmentId, Trial
from surveys.models.payment import Bonus, BonusPayment, ProlificStudy, Submission
from surveys.models.studies import Job, Researcher, SourceFile, Stimulus, Study
from surveys.models.workers import Worker

__all__ = [
    "Answer",
    "Artifact",
    "Bonus",
    "BonusPayment",
    "Exploration",
    "Job",
    "Participant",
    "ProlificStudy",
    "RecruitmentId",
    "RegisteredCode",
    "Researcher",
    "SourceFile",
    "Stimulus",
    "Study",
    "Submission",
    "Trial",
    "Worker",
]
