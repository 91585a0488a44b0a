from typing import TYPE_CHECKING

from explain.methods._base import GroupMethod, WithReference

if TYPE_CHECKING:
    from explain.probe import Probe, Scorer


class Occlusion(GroupMethod, WithReference):
    """How far a logit falls when a group is set to the reference."""

    version = 1

    def scorer(self, probe: "Probe") -> "Scorer":
        scorer = probe.perturbation(self.reference, keep=False)
        scorer.fall_from = probe.logits
        return scorer
