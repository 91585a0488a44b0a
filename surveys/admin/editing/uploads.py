"""Files and folders from the browser. A middleware caps their size, and they are looked into before they are stored."""

from pathlib import Path
from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from pydantic import PositiveInt, TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open

from explain.readers.archives import Archive, write_zip
from explain.readers.files import MAX_BYTES, MB
from surveys import files
from surveys.admin.editing.first_look import first_look
from surveys.errors import USER_ERRORS, StudyError
from surveys.lifecycle import Upload

FOLDER_TYPE = "application/x-xaistudy-folder"
"""How admin.js sends a folder: a line of JSON with each file's path and size, then the files end to end."""
MAX_LISTING_BYTES = 64 * MB


class UploadInput(forms.ClearableFileInput):
    template_name = "admin/surveys/editing/upload.html"
    shown: dict[str, Any]

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        return super().get_context(name, value, attrs) | self.shown | {"limit_mb": settings.MAX_UPLOAD_MB}


class UploadField(forms.FileField):
    """Cleans to the new file, else to the path that the spec has."""

    widget = UploadInput

    def __init__(self, key: str, path: str = "", uploaded: str | None = None, *, can_be_blank: bool = False) -> None:
        super().__init__(max_length=200)
        self.key = key
        self.widget.is_required = not can_be_blank
        self.widget.shown = {"path": path, "uploaded": uploaded, "takes_folder": key in ("path", "file", "pictures")}

    def clean(self, data: Any, initial: Any = None) -> Any:
        file = super().clean(data, initial)
        if not isinstance(file, UploadedFile):
            return file or ""
        try:
            if file.content_type == FOLDER_TYPE:
                file = _zip_folder(file)
            if self.key == "weights":
                _check_weights(file)
            else:
                first_look(path_of(file), str(file.name))
        except USER_ERRORS as error:
            raise forms.ValidationError(str(error)) from None
        return file


def path_of(file: Any) -> Path:
    return Path(file.temporary_file_path())


def keep(file: UploadedFile) -> Upload:
    return Upload(str(file.name), files.store(files.UPLOADS, file))


def _zip_folder(file: UploadedFile) -> UploadedFile:
    damaged = StudyError(f"The folder {file.name} arrived damaged. Try again, or upload it as a ZIP.")
    try:
        listing = TypeAdapter(dict[str, PositiveInt]).validate_json(file.readline(MAX_LISTING_BYTES))
    except ValidationError:
        raise damaged from None
    starts, end = {}, file.tell()
    for name, size in listing.items():
        if size > MAX_BYTES:
            raise StudyError(f"{name} in {file.name} is larger than the limit of {MAX_BYTES // MB:,} MB.")
        starts[name], end = end, end + size
    if end != file.size or any(len(name) > 1000 for name in listing):
        raise damaged

    def read(name: str) -> bytes:
        file.seek(starts[name])
        return file.read(listing[name])

    zipped = TemporaryUploadedFile(f"{file.name}.zip", "application/zip", None, None)
    write_zip(Archive(str(file.name), tuple(sorted(listing)), read), zipped)
    zipped.flush()
    return zipped


def _check_weights(file: UploadedFile) -> None:
    try:
        with safe_open(path_of(file), "numpy"):
            pass
    except SafetensorError:
        raise StudyError(
            f"{file.name} is not a safetensors file. Pickles (.pt, .pth, .bin) are refused, since they can run code: "
            "save the state dict with safetensors.torch.save_file."
        ) from None
