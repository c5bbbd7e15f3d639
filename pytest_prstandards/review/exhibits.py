"""Gathers the code that a second look is shown for some claims."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..domain import WHOLE_CHANGE, Line
from . import prompt
from .assessment import Claim, Placement
from .chunks import HEADING, IN_HEAD, MOVED_IN, MOVED_OUT, Chunk, FileDiff, file_diff
from .lookups import Lookups, Query
from .prompt import Block
from .surroundings import spans_around, widened

_ROWS_AROUND = 15
_ROWS_WITHOUT_A_HEAD = 60  # where no function can be read around them, as in a deleted file or a commit message
_ROWS_AT_THE_ORIGIN = 30
_MOST_PATHS = 500  # Past this, the tokens of a run would grow as its files times its findings.


@dataclass
class Shown:
    blocks: list[Block] = field(default_factory=list)
    diffs: list[Query] = field(default_factory=list)  # those that the blocks show
    surroundings: list[Query] = field(default_factory=list)  # reads of the code that they show around the claims
    has_moved_rows: bool = False


class Exhibits:
    def __init__(self, lookups: Lookups) -> None:
        self._lookups = lookups

    def for_claims(self, chunk: Chunk, claims: Sequence[Claim], *, brief: bool) -> Shown:
        """Show the diff and the function around each claim, and where moved code came from.

        `brief` shows only a few lines of the diff, for a model with a small context. It can look up more.
        """
        shown = Shown()
        if chunk.overview:
            shown.blocks.append(prompt.file_block(chunk.overview))
        has_one_from_nowhere = any(claim.location is None for claim in claims)
        for diff in chunk.body:
            own = [claim for claim in claims if claim.location and claim.location.path == diff.path]
            if not own and not has_one_from_nowhere:
                continue
            rows = {claim.location.row for claim in own if claim.location}
            # The changed line that makes old code a breach may be anywhere.
            seeks_a_cause = not brief and any(claim.placement != Placement.NEW for claim in own)
            part = diff if has_one_from_nowhere or seeks_a_cause else diff.around(rows, _ROWS_AROUND)
            if rows and not brief:
                part, reads = self._with_surroundings(diff, part, rows)
                shown.surroundings += reads
            for each in (part, *self._origins(part, rows)):
                shown.blocks.append(prompt.file_block(each))
                shown.diffs.append(Query("diff", each.path))
                shown.has_moved_rows |= each.has_moved_rows
        return shown

    def _with_surroundings(self, diff: FileDiff, near: FileDiff, rows: set[Line]) -> tuple[FileDiff, list[Query]]:
        """Widen `near` by the head's code around `rows`. Return it with the reads that give that code."""
        text = self._lookups.whole_text(diff.path) if diff.path != WHOLE_CHANGE else ""
        first = next(row for row in diff.rows if row.mark != HEADING)
        starts_amid_removed_lines = diff.partial and first.mark not in IN_HEAD  # Its place in the head is not known.
        if not text or starts_amid_removed_lines:
            return max(near, diff.around(rows, _ROWS_WITHOUT_A_HEAD), key=lambda part: len(part.rows)), []
        lines = text.split("\n")
        spans = spans_around(diff, rows, lines)
        return widened(diff, near, spans, lines), [Query("read", diff.path, span.start, len(span)) for span in spans]

    def _origins(self, near: FileDiff, rows: set[Line]) -> Iterator[FileDiff]:
        """Yield the parts of the diff from which the claimed rows were moved, unless `near` shows them."""
        files = self._lookups.changed_files
        old_numbers: dict[str, set[int]] = defaultdict(set)
        for row in rows:
            if row.mark == MOVED_IN and (origin := files[near.path].origins.get(row.number)):
                old_numbers[files[origin.path].path].add(origin.line)
        for path, numbers in old_numbers.items():
            source = file_diff(files[path])
            left = {row for row in source.rows if row.mark == MOVED_OUT and row.number in numbers}
            if path != near.path or not left.issubset(near.rows):
                yield source.around(left, _ROWS_AT_THE_ORIGIN)

    def changed_paths(self, path: str) -> Block:
        """List the changed paths or, if they are too many, those nearest to `path`."""
        paths = self._lookups.changed_paths
        if len(paths) <= _MOST_PATHS:
            return prompt.data_block("\n".join(paths), name="every changed path")
        folder, name = posixpath.split(path)
        stem = name.partition(".")[0].lower()
        nearest = sorted(paths, key=lambda other: (stem not in other.lower(), not other.startswith(folder)))
        return prompt.data_block("\n".join(nearest[:_MOST_PATHS]), name=f"the nearest of {len(nearest)} changed paths")
