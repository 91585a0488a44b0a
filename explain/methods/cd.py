from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, NonNegativeInt

from explain.methods._base import GroupMethod, Numbers
from explain.options import Several

if TYPE_CHECKING:
    from explain.probe import Probe, Scorer


class ContextualDecomposition(GroupMethod):
    """The part of a logit that comes from a group alone (Singh, Murdoch and Yu, 2019)."""

    version = 3

    variant: Literal["auto", "paper", "reference", "s7"] = "auto"
    """The rules that split each operation. `auto` takes the paper's where they hold, and else the reference rule."""
    reference: Numbers | None = None
    """The reference rule's input without any unit: a number, one number a channel, or an array. By default it is 0."""
    fillers: Annotated[Several[NonNegativeInt], Field(max_length=2)] | None = None
    """For text, the id of a token that the reference has in place of every word, or of two to blend."""

    def scorer(self, probe: "Probe") -> "Scorer":
        return probe.decomposition(self.variant, self.reference, self.fillers)
