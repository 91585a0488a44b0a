"""From a study's spec to its stimuli.

`plan` says which artifacts the spec needs, `progress` turns the missing ones into jobs, and `running` plans the next
ones as they end. Only the makers import torch.
"""

from surveys.jobs.kinds import register

register("surveys.building.makers", bulk={"figure": "Drawing explanations", "deletion": "Computing deletion scores"})
