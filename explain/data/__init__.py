"""Readers for the files that researchers bring: tables, treebanks, IDX files and images."""

from explain.data.dataset import Dataset, Examples
from explain.data.reading import read_dataset
from explain.data.sources import pack

__all__ = ["Dataset", "Examples", "pack", "read_dataset"]
