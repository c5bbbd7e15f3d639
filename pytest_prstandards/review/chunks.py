"""Cuts a change into chunks that each fit in a request. Nothing is left out."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ..domain import WHOLE_CHANGE, Change, ChangedFile, Line, PullRequest

# The marks of a row, besides a diff's own "+", "-" and " ".
HEADING = "@"  # starts a hunk
MOVED_IN, MOVED_OUT = ">", "<"  # an added or a removed line that is old code, moved or laid out anew
EDITED, MOVED = "+-", MOVED_IN + MOVED_OUT
CHANGED, IN_HEAD = EDITED + MOVED, "+ " + MOVED_IN

_LONGEST_ROW, _ROW_OVERLAP = 4000, 200
_CONTEXT_ROWS = 10  # repeated from the previous part of a split file
_SMALLEST_SPLIT = 1500
_LONGEST_LISTING = 40_000


def content_hash(*parts: object) -> str:
    """Hash texts for the cache and the prompt. Unlike `domain.digest`, it may differ from release to release."""
    return hashlib.sha256("\0".join(map(str, parts)).encode("utf-8", "backslashreplace")).hexdigest()


class Location(NamedTuple):
    path: str
    row: Line


ABOUT_THE_CHANGE = Location(WHOLE_CHANGE, Line("+", 0, "its title, description or labels"))


@dataclass(frozen=True, eq=False)
class FileDiff:
    """One file's diff as the model sees it, or a part of that."""

    path: str
    status: str
    rows: tuple[Line, ...]
    partial: bool = False

    @cached_property
    def text(self) -> str:
        return "\n".join(map(row_text, self.rows))

    @cached_property
    def code(self) -> str:
        """The rows without their numbers and marks."""
        return "\n".join(row.text for row in self.rows)

    @cached_property
    def size(self) -> int:
        return sum(map(_size, self.rows))

    @cached_property
    def size_with_header(self) -> int:
        return self.size + len(self.path) + 60

    @cached_property
    def has_moved_rows(self) -> bool:
        return any(row.mark in MOVED for row in self.rows)

    @cached_property
    def hash(self) -> str:
        """A hash of all but the line numbers, which a rebase shifts."""
        return content_hash(self.path, self.status, self.partial, "\n".join(row.mark + row.text for row in self.rows))

    def split(self, limit: int) -> list[FileDiff]:
        """Cut it into parts of about `limit` characters, each with a changed row."""
        if self.size <= limit:
            return [self]
        parts = [replace(self, rows=rows, partial=True) for rows in _cut_rows(self.rows, limit)]
        return [part for part in parts if any(row.mark in CHANGED for row in part.rows)]

    def around(self, wanted: Iterable[Line], reach: int) -> FileDiff:
        """Keep the rows that are within `reach` of a wanted one."""
        centres = set(wanted)
        kept: set[int] = set()
        for index, row in enumerate(self.rows):
            if row in centres:
                kept.update(range(max(0, index - reach), min(len(self.rows), index + reach)))
        if len(kept) == len(self.rows):
            return self
        return replace(self, rows=tuple(self.rows[index] for index in sorted(kept)), partial=True)


@dataclass(frozen=True, eq=False)
class Chunk:
    """What the model judges at once: one file's diff or, for a whole change, its overview and several diffs."""

    body: tuple[FileDiff, ...]
    overview: FileDiff | None = None

    @cached_property
    def diffs(self) -> tuple[FileDiff, ...]:
        if self.overview:
            return (self.overview, *self.body)
        return self.body

    @property
    def path(self) -> str:
        return self.diffs[0].path

    @cached_property
    def size(self) -> int:
        return sum(diff.size_with_header for diff in self.diffs)

    @cached_property
    def hash(self) -> str:
        return content_hash(*(diff.hash for diff in self.diffs))

    @cached_property
    def locations(self) -> list[Location]:
        return [Location(diff.path, row) for diff in self.diffs for row in diff.rows]

    def halves(self) -> list[Chunk]:
        """Return smaller chunks that cover this one, or none if it is too small to gain from that."""
        size = sum(diff.size for diff in self.body)
        if size <= _SMALLEST_SPLIT or (self.overview and size <= self.overview.size):
            return []
        smaller = _pack(self.body, size * 3 // 5, self.overview)
        return smaller if len(smaller) > 1 else []


def row_text(row: Line) -> str:
    if row.mark == HEADING:
        return f"@@ {row.text}".rstrip()
    return f"{row.number}{row.mark}{row.text}"


def file_diff(file: ChangedFile) -> FileDiff:
    rows: list[Line] = []
    for hunk in file.hunks:
        if rows or hunk.signature:
            rows.append(Line(HEADING, 0, hunk.signature))
        lines = hunk.lines
        if file.origins or file.moved_away:
            lines = tuple(_mark_if_moved(line, file) for line in lines)
        rows += _wrapped(lines)
    return FileDiff(file.path, _status_of(file), tuple(rows))


def file_chunks(diff: FileDiff, limit: int) -> list[Chunk]:
    return [Chunk((part,)) for part in diff.split(limit)]


def change_chunks(change: Change, diffs: Iterable[FileDiff], pull: PullRequest | None, limit: int) -> list[Chunk]:
    """Cut the whole change. Each chunk repeats the title, the description and, unless they are too many, the paths."""
    if pull and pull.title:
        texts, status = [("title", pull.title), ("description", pull.description)], "pull request"
    else:
        texts, status = [], "its title and description are not known: report nothing about them"
    body = []
    if change.commit_messages:
        body.append(labelled([("commit message", text) for text in change.commit_messages], "commits"))
    paths = "\n".join(changed_paths(change))
    if len(paths) > max(limit // 4, _LONGEST_LISTING):
        body.append(labelled([("changed paths", paths)], "paths"))
        paths = f"{len(change.files)} paths, too many to list in each part"
    overview = labelled([*texts, ("every changed path", paths)], status)
    return _pack([*body, *diffs], limit, overview)


def changed_paths(change: Change) -> list[str]:
    """List the paths, each with its status unless that is the usual "modified"."""
    entries = []
    for file in change.files:
        status = _status_of(file)
        entry = file.path if status == "modified" else f"{file.path} ({status})"
        entries.append(entry.replace("\n", "\\n"))
    return entries


def labelled(texts: Sequence[tuple[str, str]], status: str) -> FileDiff:
    """Turn text of the pull request itself, such as its title, into rows that a finding can quote."""
    rows: list[Line] = []
    for label, text in texts:
        rows.append(Line(HEADING, 0, label))
        lines = (text.strip() or "(empty)").split("\n")
        rows += _wrapped([Line("+", len(rows) + offset, line.rstrip("\r")) for offset, line in enumerate(lines)])
    return FileDiff(WHOLE_CHANGE, status, tuple(rows))


def _status_of(file: ChangedFile) -> str:
    return f"renamed from {file.old_path}" if file.old_path else file.status


def _mark_if_moved(line: Line, file: ChangedFile) -> Line:
    if line.mark == "+" and line.number in file.origins:
        return line._replace(mark=MOVED_IN)
    if line.mark == "-" and line.number in file.moved_away:
        return line._replace(mark=MOVED_OUT)
    return line


def _size(row: Line) -> int:
    """Count a row's characters. The count is the same for any line number, so that a rebase moves no cut."""
    return len(row.text) + 5


def _wrapped(lines: Sequence[Line]) -> Iterator[Line]:
    """Break very long lines into overlapping rows."""
    for line in lines:
        if len(line.text) <= _LONGEST_ROW:
            yield line
        else:
            for start in range(0, len(line.text) - _ROW_OVERLAP, _LONGEST_ROW - _ROW_OVERLAP):
                yield line._replace(text=line.text[start : start + _LONGEST_ROW])


def _cut_rows(rows: tuple[Line, ...], limit: int) -> Iterator[tuple[Line, ...]]:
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
        if boundary and end < len(rows):
            end = boundary
        part = lead + rows[start:end]
        yield part
        start = end
        lead = () if boundary else _lead_in(part, limit)


def _lead_in(part: tuple[Line, ...], limit: int) -> tuple[Line, ...]:
    """Return the end of `part` as context for the next part, which does not judge it again."""
    heading = next((row for row in reversed(part) if row.mark == HEADING), Line(HEADING, 0, ""))
    last = [row._replace(mark=" ") for row in part[-_CONTEXT_ROWS:] if row.mark in IN_HEAD]
    while sum(len(row.text) for row in last) > limit // 4:
        del last[0]
    return (heading, *last)


def _pack(diffs: Iterable[FileDiff], limit: int, overview: FileDiff | None) -> list[Chunk]:
    groups: list[list[FileDiff]] = [[]]
    size = 0
    for part in (part for diff in diffs for part in diff.split(limit)):
        if groups[-1] and (size + part.size > limit or overview is None):
            groups.append([])
            size = 0
        groups[-1].append(part)
        size += part.size
    if overview and len(groups) > 1:
        overview = replace(overview, partial=True)
    return [Chunk(tuple(group), overview) for group in groups]
