"""Labelled data sets: reading, splitting and storing them. Each modality brings the readers of its own formats."""

from explain.data.dataset import Dataset
from explain.data.reading import pack, read_dataset
from explain.readers.found import Examples

__all__ = ["Dataset", "Examples", "pack", "read_dataset"]
