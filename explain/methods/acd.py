from explain.methods._base import Agglomerative
from explain.methods.cd import ContextualDecomposition


class AgglomerativeContextualDecomposition(Agglomerative, ContextualDecomposition):
    """A hierarchy built on CD scores (Singh, Murdoch and Yu, 2019)."""

    version = 3
