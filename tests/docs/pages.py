"""The manual's pages, and the code in them."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = {page.stem: page for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]}
# Outside a shell block, code is a command if it is a program with arguments. `python manage.py` alone is only a name.
COMMAND = re.compile(
    r"(python3?|xaistudy|pip|pytest|make|docker|celery|git|Rscript|cd|cp|ruff|mypy) (?!manage\.py$).+|\.ci/run"
)
DATA_LANGUAGES = {"yaml", "csv", "ini", "text", ""}


class Snippet(NamedTuple):
    language: str
    code: str


def text_of(page):
    return PAGES[page].read_text("utf-8")


def snippets(text):
    """Every block and every command in order. Each line of a shell block is a snippet of its own."""
    for token in MarkdownIt().parse(text):
        if token.type == "inline":
            spans = [child.content for child in token.children if child.type == "code_inline"]
            yield from (Snippet("sh", span) for span in spans if COMMAND.fullmatch(span))
        elif token.info == "python":
            yield Snippet("python", token.content)
        elif token.type in ("fence", "code_block"):
            assert token.info in DATA_LANGUAGES | {"sh"}, f"No test runs a block of {token.info}."
            if token.info != "sh":
                yield Snippet(token.info, token.content)
            for line in token.content.replace("\\\n", "").splitlines():
                if (line := re.sub(r"(^|\s+)#.*", "", line)) and (token.info == "sh" or COMMAND.fullmatch(line)):
                    yield Snippet("sh", line)


def code_of(page, language):
    return [snippet.code for snippet in snippets(text_of(page)) if snippet.language == language]
