"""Sentiment treebanks: one bracketed tree a line, such as (3 (2 It) (4 works))."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from explain.data.dataset import Dataset, Examples
from explain.data.splitting import Found, Part, text_content

POLARITY = {"0": "negative", "1": "negative", "3": "positive", "4": "positive"}
"""The usual two-class task, which leaves out the neutral label, 2."""
MAX_NODES = 1000

_TREE = re.compile(r"^[ \t]*\(\d[ \t]+\(\d[ \t].*\)[ \t]*$", re.MULTILINE)
# ASCII, because a few of SST's words contain a no-break space.
_TOKEN = re.compile(r"\(\s*([^\s()]+)|([^\s()]+)|(\))|\(", re.ASCII)
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


def looks_like_trees(start: bytes) -> bool:
    # The marks of a tree are ASCII, so any encoding shows them once the zero bytes of UTF-16 are gone.
    return bool(_TREE.search(start.replace(b"\0", b"").decode("ascii", errors="ignore").replace("\r", "\n")))


def add_trees(found: Found, lines: Iterable[str], part: Part | None) -> dict[str, str]:
    """Add the sentences, and return the tree of each under its name."""
    trees = {}
    for number, line in enumerate(lines, 1):
        name = f"{part} line {number}" if part else f"line {number}"
        if line.count("(") > MAX_NODES:
            found.skip(name, f"more than {MAX_NODES:,} nodes")
        elif tree := _parse(line):
            words, nodes = tree
            found.add_text(" ".join(words), nodes[-1][0], name, part)
            trees[name] = line
        elif line.strip():
            found.skip(name, "not one complete tree")
    return trees


def with_phrases(dataset: Dataset, trees: dict[str, str], classes: Mapping[str, str]) -> Dataset:
    """Also train on each labelled phrase of the training trees, once. No phrase repeats a held-out sentence."""
    train = dataset.train
    texts, labels, names = list(train.inputs), train.labels.tolist(), list(train.names)
    seen = {text_content(text) for text in (*train.inputs, *dataset.held_out.inputs)}
    for name in train.names:
        for text, label, span in _phrases(trees[name]):
            if label in classes and (content := text_content(text)) not in seen:
                seen.add(content)
                texts.append(text)
                labels.append(dataset.classes.index(classes[label]))
                names.append(f"{name}, words {span}")
    return replace(dataset, train=Examples(texts, np.array(labels, np.int64), names))


def _phrases(line: str) -> Iterator[tuple[str, str, str]]:
    words, nodes = _parse(line) or ([], [])
    return ((" ".join(words[start:stop]), label, f"{start + 1}-{stop}") for label, start, stop in nodes)


def _parse(line: str) -> tuple[list[str], list[tuple[str, int, int]]] | None:
    """The words, and each node's label and span with the root last; None unless the line is exactly one tree."""
    words: list[str] = []
    nodes: list[tuple[str, int, int]] = []
    unclosed: list[tuple[str, int]] = []
    for label, word, close in _TOKEN.findall(line):
        if label and (unclosed or not nodes):
            unclosed.append((label, len(words)))
        elif word and unclosed:
            words.append(_BRACKETS.get(word) or word.replace("\\/", "/").replace("\\*", "*"))
        elif close and unclosed and unclosed[-1][1] < len(words):
            nodes.append((*unclosed.pop(), len(words)))
        else:
            return None
    return (words, nodes) if nodes and not unclosed else None
