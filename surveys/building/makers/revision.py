from typing import Any, BinaryIO

from explain.models.hub import pinned
from surveys.jobs.recipes import Progress


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    """The commit that a hub model's name stands for when a study first asks."""
    name = pinned(inputs["hub"])
    out.write(name.encode())
    return {"hub": name}
