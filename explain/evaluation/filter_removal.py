"""Removal of convolution filters (TextCNN paper, section 4.3)."""

from explain.evaluation.removal import Features, remove
from explain.evaluation.results import Findings
from explain.evaluation.sample import HeldOutSample

# The filters respond once; removing some multiplies those responses by a mask.
FILTERS = Features("filters", lambda relevance: relevance.filters, lambda documents: documents.features().mul)


def evaluate(sample: HeldOutSample, *, counts: list[int], source: str) -> Findings:
    return remove(FILTERS, sample, counts, source)
