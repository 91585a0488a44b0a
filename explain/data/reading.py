"""Works out what a source is from its contents, and hands it to the right reader."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from explain.data import idx, trees
from explain.data.columns import Schema
from explain.data.dataset import Dataset
from explain.data.feature_rows import add_feature_rows, read_codebook
from explain.data.files import TextFile
from explain.data.labelled_images import add_images
from explain.data.labelled_rows import TableOptions, add_pixel_rows, add_text_rows
from explain.data.labels import label_key
from explain.data.sources import DataFile, open_source
from explain.data.splitting import Found, split
from explain.errors import ExplainError


def read_dataset(
    source: Path,
    *,
    name: str | None = None,
    text: str | None = None,
    label: str | None = None,
    features: Sequence[str] = (),
    missing: Sequence[str] = (),
    codebook: Path | None = None,
    codebook_name: str | None = None,
    where: Mapping[str, str] | None = None,
    classes: Mapping[str, str] | None = None,
    pixels: tuple[int, int] | None = None,
    phrases: bool = False,
    pattern: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    held_out: float | Callable[[int], float] = 0.2,
    seed: int = 0,
) -> Dataset:
    """Read and split a file, a folder or what `pack` made of one. docs/datasets.md describes the options.

    `held_out` is a share, or a function that gives the share for the number of distinct examples.
    """
    source = Path(source)
    name = name or source.name
    if not callable(held_out) and not 0 < held_out <= 1:
        raise ExplainError(f"held_out must be a share above 0 and at most 1, not {held_out}.")
    options: dict[str, object] = {
        "where": where,
        "sheet": sheet,
        "pixels": pixels,
        "phrases": phrases,
        "pattern": pattern,
    }
    options |= {"features": features, "missing": missing, "codebook": codebook}

    def allow_only(kind: str, *allowed: str) -> None:
        if unfit := [key for key, value in options.items() if value and key not in allowed]:
            raise ExplainError(f"The option {unfit[0]!r} does not apply to {name}, which holds {kind}.")

    found, table = Found(), TableOptions(label, where or {}, encoding, sheet)
    with open_source(source, name) as opened:
        if opened.archive and opened.holds_idx and not pattern:
            allow_only("IDX files")
            idx.add_idx_files(found, opened.archive)
            return split(found, name, classes, held_out, seed)
        if opened.archive and (pattern or opened.image_names):
            allow_only("images", "pattern")
            add_images(found, opened.archive, opened.files, pattern, table)
            return split(found, name, classes, held_out, seed)

        main, tree_lines = opened.main_file(), dict[str, str]()
        start = main.read()[:20_000]
        if start.startswith(idx.SIGNATURE):
            raise ExplainError(f"{name} is one IDX file. Give a folder or ZIP with the images and their labels.")
        if start.startswith((b"\x89PNG", b"\xff\xd8\xff")):
            raise ExplainError(f"{name} is a single image. Give a folder or ZIP with one folder for each class.")
        files: list[DataFile]
        if trees.looks_like_trees(start):
            allow_only("trees", "phrases")
            classes = {str(key): str(shown) for key, shown in (classes or trees.POLARITY).items()}
            for file in (files := opened.chosen_files(lambda file: trees.looks_like_trees(file.read()[:20_000]))):
                lines = TextFile.of(file.read(), file.name, encoding)
                found.notes += lines.remarks
                tree_lines |= trees.add_trees(found, lines.lines(), file.part)
        elif pixels:
            allow_only("rows of pixels", "pixels", "sheet")
            if len(files := opened.files) > 1:
                raise ExplainError(f"{name} holds several tables. Rows of pixels are read from a single file.")
            add_pixel_rows(found, main, pixels, table)
        elif features:
            allow_only("rows of features", "where", "sheet", "features", "missing", "codebook")
            if text:
                raise ExplainError("Give either `text`, for a column of texts, or `features`, but not both.")
            described = read_codebook(codebook, codebook_name or Path(codebook).name) if codebook else {}
            files = opened.chosen_files(lambda file: table.fits(file, features))
            columns = add_feature_rows(found, files, features, table, list(map(str, missing)), described)
            found.schema = Schema(columns, {label_key(str(key)): str(shown) for key, shown in (classes or {}).items()})
        else:
            allow_only("a table of texts", "where", "sheet")
            for file in (files := opened.chosen_files(lambda file: table.fits(file, [text or "text"]))):
                add_text_rows(found, file, text or "text", table)
        if unread := [file.name for file in opened.files if file.name not in {each.name for each in files}]:
            found.notes.append(
                f"Read from {name}: {' and '.join(file.name for file in files)}. Not read: {', '.join(unread[:10])}."
            )
    dataset = split(found, name, classes, held_out, seed)
    return trees.with_phrases(dataset, tree_lines, classes or {}) if phrases else dataset
