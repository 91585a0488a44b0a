"""The files of a draft's item sets: those that it has stored, and those that a form has just been sent."""

from collections.abc import Mapping
from contextlib import AbstractContextManager

from django.core.files.uploadedfile import UploadedFile

from surveys import files
from surveys.admin.editing.item_columns import Cells, sample_cells
from surveys.admin.editing.uploads import path_of
from surveys.errors import USER_ERRORS, StudyError
from surveys.items.imported import File, ItemSet, open_items
from surveys.items.sets import ImportedItems
from surveys.lifecycle import uploads_of
from surveys.models import Study


class ItemFiles:
    def __init__(self, study: Study, new: Mapping[str, UploadedFile] | None = None) -> None:
        """`new` are by their paths in the spec."""
        self.stored, self.new = uploads_of(study), new or {}

    def file(self, path: str) -> File:
        if path in self.new:
            return path_of(self.new[path]), str(self.new[path].name)
        if path not in self.stored:
            raise StudyError(f"The file {path} has not been uploaded yet.")
        return files.local_path(self.stored[path].stored.name), self.stored[path].name

    def open(self, name: str, items: ImportedItems) -> AbstractContextManager[ItemSet]:
        return open_items(name, items, self.file(items.path), self.file(items.pictures) if items.pictures else None)

    def cells(self, path: str, encoding: str = "", sheet: str = "") -> Cells:
        """Empty where the table cannot be read. Opening it says why."""
        try:
            return sample_cells(*self.file(path), encoding, sheet)
        except USER_ERRORS:
            return {}
