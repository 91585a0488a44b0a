from explain.methods._base import Agglomerative
from explain.methods.occlusion import Occlusion


class AgglomerativeOcclusion(Agglomerative, Occlusion):
    """ACD's hierarchy, built on occlusion scores."""

    version = 2
