"""Removal of embedding columns (TextCNN paper, section 4.2)."""

from explain.evaluation.removal import Features, remove
from explain.evaluation.results import Findings
from explain.evaluation.sample import HeldOutSample

COLUMNS = Features("embedding columns", lambda relevance: relevance.columns, lambda documents: documents.features)


def evaluate(sample: HeldOutSample, *, counts: list[int], source: str) -> Findings:
    return remove(COLUMNS, sample, counts, source)
