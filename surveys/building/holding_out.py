"""How much of a dataset to hold out when the study leaves that open."""

USUAL_SHARE = 0.2


def fitted_share(examples: int, is_trained_on: bool) -> float:
    """A model errs on few examples, and most question types need some of those, so a small dataset gives more."""
    wanted, most = (1000, 0.5) if is_trained_on else (2000, 1.0)
    return max(USUAL_SHARE, min(most, wanted / examples))
