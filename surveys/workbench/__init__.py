"""The researcher's tools for looking at methods before a study: the explorer and the automatic evaluations."""

from surveys.jobs.kinds import register

register("surveys.workbench.makers")
