"""What the model is shown of a change, cut to the size of a request. Nothing is left out."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ..domain import WHOLE_CHANGE, Change, ChangedFile, Line, PullRequest

HEADING = "@"  # the mark of a row that starts a hunk
_LONGEST_ROW, _ROW_OVERLAP = 4000, 200
_CONTEXT_ROWS = 10  # repeated from the previous part of a split file
_SMALLEST_SPLIT = 1500
_LONGEST_LISTING = 40_000


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode("utf-8", "backslashreplace")).hexdigest()


class Spot(NamedTuple):
    path: str
    row: Line


ABOUT_THE_CHANGE = Spot(WHOLE_CHANGE, Line("+", 0, "its title, description or labels"))


@dataclass(frozen=True, eq=False)
class Section:
    """One file as shown, or a part of it."""

    path: str
    status: str
    rows: tuple[Line, ...]
    partial: bool = False

    @cached_property
    def text(self) -> str:
        return "\n".join(
            f"@@ {text}".rstrip() if mark == HEADING else f"{number}{mark}{text}" for mark, number, text in self.rows
        )

    @cached_property
    def size(self) -> int:
        return sum(map(_size, self.rows))

    @cached_property
    def digest(self) -> str:
        """Without line numbers, which a rebase shifts."""
        return digest(self.path, self.status, self.partial, "\n".join(row.mark + row.text for row in self.rows))

    def split(self, limit: int) -> list[Section]:
        """Parts of about `limit` characters, each with a changed row."""
        if self.size <= limit:
            return [self]
        parts = [replace(self, rows=rows, partial=True) for rows in _runs(self.rows, limit)]
        return [part for part in parts if any(row.mark in "+-" for row in part.rows)]


@dataclass(frozen=True, eq=False)
class Piece:
    """What one verdict is about: one section or, for a whole change, its overview and several."""

    body: tuple[Section, ...]
    overview: Section | None = None

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        return (self.overview, *self.body) if self.overview else self.body

    @cached_property
    def size(self) -> int:
        return sum(section.size + len(section.path) + 60 for section in self.sections)

    @cached_property
    def digest(self) -> str:
        return digest(*(section.digest for section in self.sections))

    @cached_property
    def spots(self) -> list[Spot]:
        return [Spot(section.path, row) for section in self.sections for row in section.rows]

    def halves(self) -> list[Piece]:
        """Smaller pieces that cover this one, or none if it is too small to gain from that."""
        size = sum(section.size for section in self.body)
        worth_it = size > max(_SMALLEST_SPLIT, self.overview.size if self.overview else 0)
        smaller = _pack(self.body, size * 3 // 5, self.overview) if worth_it else []
        return smaller if len(smaller) > 1 else []


def file_section(file: ChangedFile) -> Section:
    rows: list[Line] = []
    for hunk in file.hunks:
        if rows or hunk.signature:
            rows.append(Line(HEADING, 0, hunk.signature))
        rows += _wrapped(hunk.lines)
    return Section(file.path, status_of(file), tuple(rows))


def file_pieces(file: ChangedFile, limit: int) -> list[Piece]:
    return [Piece((part,)) for part in file_section(file).split(limit)]


def change_pieces(change: Change, files: Iterable[ChangedFile], pull: PullRequest | None, limit: int) -> list[Piece]:
    """The whole change. Each piece repeats the title, the description and, unless they are too many, the paths."""
    texts = [("title", pull.title), ("description", pull.description)] if pull and pull.title else []
    about = "pull request" if texts else "its title and description are not known: report nothing about them"
    paths = "\n".join(changed_paths(change))
    body = [labelled([("commit message", text) for text in change.commit_messages], "commits")]
    body = body if change.commit_messages else []
    if len(paths) > max(limit // 4, _LONGEST_LISTING):
        body.append(labelled([("changed paths", paths)], "paths"))
        paths = f"{len(change.files)} paths, too many to list in each part"
    overview = labelled([*texts, ("every changed path", paths)], about)
    return _pack([*body, *map(file_section, files)], limit, overview)


def changed_paths(change: Change) -> list[str]:
    return [f"{file.path} ({status_of(file)})".replace("\n", "\\n") for file in change.files]


def status_of(file: ChangedFile) -> str:
    return f"renamed from {file.old_path}" if file.old_path else file.status


def labelled(texts: Sequence[tuple[str, str]], status: str) -> Section:
    """Text of the pull request itself, in rows that a finding can quote."""
    rows: list[Line] = []
    for label, text in texts:
        rows.append(Line(HEADING, 0, label))
        lines = (text.strip() or "(empty)").split("\n")
        rows += _wrapped([Line("+", len(rows) + offset, line.rstrip("\r")) for offset, line in enumerate(lines)])
    return Section(WHOLE_CHANGE, status, tuple(rows))


def _size(row: Line) -> int:
    """The same for any line number, so that a rebase moves no cut."""
    return len(row.text) + 5


def _wrapped(lines: Sequence[Line]) -> Iterator[Line]:
    for line in lines:
        if len(line.text) <= _LONGEST_ROW:
            yield line
        else:
            for start in range(0, len(line.text) - _ROW_OVERLAP, _LONGEST_ROW - _ROW_OVERLAP):
                yield line._replace(text=line.text[start : start + _LONGEST_ROW])


def _runs(rows: tuple[Line, ...], limit: int) -> Iterator[tuple[Line, ...]]:
    """Cut between hunks where that fills half a part, and otherwise inside one."""
    start = 0
    lead: tuple[Line, ...] = ()
    while start < len(rows):
        end, size, boundary = start, 0, None
        while end < len(rows) and (end == start or size + len(rows[end].text) <= limit):
            size += _size(rows[end])
            end += 1
            if end < len(rows) and rows[end].mark == HEADING and size > limit // 2:
                boundary = end
        end = boundary if boundary and end < len(rows) else end
        part = lead + rows[start:end]
        yield part
        start, lead = end, () if boundary else _lead_in(part, limit)


def _lead_in(part: tuple[Line, ...], limit: int) -> tuple[Line, ...]:
    """The end of `part` as context for the next one, which does not judge it again."""
    heading = next((row for row in reversed(part) if row.mark == HEADING), Line(HEADING, 0, ""))
    last = [row._replace(mark=" ") for row in part[-_CONTEXT_ROWS:] if row.mark in "+ "]
    while sum(len(row.text) for row in last) > limit // 4:
        del last[0]
    return (heading, *last)


def _pack(sections: Iterable[Section], limit: int, overview: Section | None) -> list[Piece]:
    groups: list[list[Section]] = [[]]
    size = 0
    for part in (part for section in sections for part in section.split(limit)):
        if groups[-1] and (size + part.size > limit or overview is None):
            groups.append([])
            size = 0
        groups[-1].append(part)
        size += part.size
    if overview and len(groups) > 1:
        overview = replace(overview, partial=True)
    return [Piece(tuple(group), overview) for group in groups]
