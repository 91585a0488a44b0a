from typing import TYPE_CHECKING, Literal

from pydantic import Field

from explain.methods._base import GroupMethod, Numbers

if TYPE_CHECKING:
    from explain.probe import Probe, Scorer


class ContextualDecomposition(GroupMethod):
    """The part of a logit that comes from a group alone (Singh, Murdoch and Yu, 2019)."""

    version = 2

    variant: Literal["auto", "paper", "reference", "s7"] = "auto"
    """The rules that split each operation. `auto` takes the paper's where they hold, and else the reference rule."""
    reference: Numbers | None = None
    """The reference rule's input without any unit: a number, one number a channel, or an array. By default it is 0."""
    mask_token: int | None = Field(None, ge=0)
    """For text, the id of a token that the reference has in place of every word. Hub models use their mask token."""

    def scorer(self, probe: "Probe") -> "Scorer":
        return probe.decomposition(self.variant, self.reference, self.mask_token)
