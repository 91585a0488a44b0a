from typing import TYPE_CHECKING, Literal

from explain.methods._base import GroupMethod

if TYPE_CHECKING:
    from explain.probe import Probe, Scorer


class ContextualDecomposition(GroupMethod):
    """The part of a logit that comes from a group alone (Singh, Murdoch and Yu, 2019)."""

    version = 1

    variant: Literal["paper", "s7"] = "paper"
    """The rules that split each operation."""

    def scorer(self, probe: "Probe") -> "Scorer":
        return probe.decomposition(self.variant)
