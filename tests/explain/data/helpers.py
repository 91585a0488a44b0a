import csv
import io
import zipfile

import numpy as np
from PIL import Image


def delimited(rows, delimiter=",", newline="\n"):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator=newline).writerows(rows)
    return file.getvalue()


def workbook(*sheets, hidden=()):
    import openpyxl

    book, file = openpyxl.Workbook(), io.BytesIO()
    for place, rows in enumerate(sheets):
        sheet = book.create_sheet()
        sheet.sheet_state = "hidden" if place in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def zipped(entries, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return file.getvalue()


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def noise(seed, shape=(8, 8, 3)):
    return encoded(Image.fromarray(np.random.default_rng(seed).integers(0, 256, shape, np.uint8)))


def write(folder, entries):
    for name, data in entries.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def labelled(dataset, part="held_out"):
    """(text or name, class) for each example."""
    examples = getattr(dataset, part)
    shown = examples.inputs if dataset.modality == "text" else examples.names
    return [(each, dataset.classes[label]) for each, label in zip(shown, examples.labels, strict=True)]


def skipped(dataset):
    return {each.reason: list(each.where) for each in dataset.skipped}
