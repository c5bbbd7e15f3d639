"""Cuts a long document into sections that make sense alone."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .examples import is_label
from .markdown import Block, blocks, trimmed

SHORT, LONG = 1000, 8000  # characters: a document up to SHORT stays whole, and a section over LONG is cut again
_NUMBER = re.compile(r"^\d+(?:\.\d+)*[.):]? +")
_PART_OF_A_RULE = re.compile(r"(?i)\W*(?:examples?|exceptions?|why|rationale|notes?|fix|how to fix)\W*")


class Section(NamedTuple):
    headings: tuple[str, ...]  # from the outermost; none for the document's opening
    text: str


def sections(text: str) -> Iterator[Section]:
    yield from _cut(text.split("\n"), list(blocks(text)), (), SHORT)


def _cut(lines: list[str], parts: Sequence[Block], headings: tuple[str, ...], longest: int) -> Iterator[Section]:
    text = _text(lines, parts)
    starts = _starts(parts) if len(text) > longest else []
    if not starts:
        yield Section(headings, text)
        return
    opening = parts[: starts[0]]
    if any(part.kind in ("line", "fence") and part.text.strip(" \t-*_") for part in opening):  # more than a title
        yield Section(headings, _text(lines, opening))
    for start, end in zip(starts, [*starts[1:], len(parts)], strict=True):
        heading = _NUMBER.sub("", parts[start].text)  # An id must outlast renumbering.
        yield from _cut(lines, parts[start:end], (*headings, heading), LONG)


def _starts(parts: Sequence[Block]) -> list[int]:
    """Where the headings are, down to the first level that has several."""
    found = {
        at: part.level
        for at, part in enumerate(parts)
        if part.kind == "heading" and not is_label(part.text) and not _PART_OF_A_RULE.fullmatch(part.text)
    }
    levels = sorted(found.values())
    if len(levels) < 2:
        return []
    title = min(found) if levels[0] < levels[1] and found[min(found)] == levels[0] else None
    return [at for at, level in found.items() if level <= levels[1] and at != title]


def _text(lines: list[str], parts: Sequence[Block]) -> str:
    return trimmed("\n".join(lines[parts[0].start : parts[-1].end]))
