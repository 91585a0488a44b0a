from typing import TYPE_CHECKING

from explain.methods._base import GroupMethod, WithReference

if TYPE_CHECKING:
    from explain.probe import Probe, Scorer


class BuildUp(GroupMethod, WithReference):
    """The logit when everything but a group is set to the reference."""

    version = 1

    def scorer(self, probe: "Probe") -> "Scorer":
        return probe.perturbation(self.reference, keep=True)
