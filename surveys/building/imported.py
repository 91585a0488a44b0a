"""The items and stimuli of a study's imported item sets. They are quick to make, so they need no job."""

import io
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from explain.render import Figure, translated
from surveys import files
from surveys.errors import StudyError
from surveys.items.figure_words import figure_words
from surveys.items.imported import File, ItemSet, open_items
from surveys.lifecycle import uploads_of
from surveys.models import Stimulus, Study
from surveys.trials import Item
from surveys.trials.selection import select_imported


@dataclass
class Imported:
    items: dict[int, list[Item]] = field(default_factory=dict)
    """By the place of the block."""
    stimuli: list[Stimulus] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def import_items(study: Study) -> Imported:
    spec, imported = study.spec, Imported()
    for name in spec.imported_sets:
        with _opened(study, name) as found:
            selected = select_imported(spec.trials_on(name), found, spec.seed)
            imported.items |= selected
            imported.notes += found.rows.notes
            used = {
                key for items in selected.values() for item in items for keys in item.parts.values() for key in keys
            }
            with translated(figure_words(spec.language)):
                imported.stimuli += [_stimulus(study, key, found.figures[key]()) for key in sorted(used)]
    return imported


def _stimulus(study: Study, key: str, figure: Figure) -> Stimulus:
    return Stimulus(
        study=study,
        key=key,
        picture=files.store("figure", io.BytesIO(figure.png)).name if figure.png else "",
        html=figure.html or "",
        **{name: getattr(figure, name) for name in ("width", "height", "reading", "alt")},
    )


def count_available(study: Study, place: int) -> int:
    """How many items a block on an imported set could use, if its `count` allowed."""
    block = study.spec.trial_blocks[place].model_copy(update={"count": None, "items_each": 1})
    with _opened(study, block.items) as found:
        return len(select_imported({place: block}, found, study.spec.seed)[place])


def _opened(study: Study, name: str) -> AbstractContextManager[ItemSet]:
    uploads, each = uploads_of(study), study.spec.imported_sets[name]

    def stored(path: str) -> File:
        if path not in uploads:
            raise StudyError(f"The file {path} has not been uploaded.")
        return files.local_path(uploads[path].stored.name), uploads[path].name

    return open_items(name, each, stored(each.path), stored(each.pictures) if each.pictures else None)
