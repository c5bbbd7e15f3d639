"""Finds the added lines that are old code: only moved, or laid out anew.

Each side of each hunk is read as one stream of code without layout. Where a stream of the head runs alike with one of
the base, from the start of a line to the end of a line on both sides, those lines are the same code. A removed line
is used up by its first match, so a copy is new.
"""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import NamedTuple

from ..domain import ChangedFile, Hunk, Line, Origin
from .content import WholeText
from .imports import imports_in
from .layout import without_layout
from .signature import is_definition

# Less code than this, such as `except Exception: pass`, is often written afresh by someone who never saw the old one.
_MIN_MOVED_LETTERS = 30
_MIN_LETTERS_PER_LINE = 3  # that a line counts for, so that a long run of short lines is enough evidence
_PREFIX_LENGTHS = (160, 40, 12)  # of the code by which a place is looked up; the longest is the most specific
_MAX_CANDIDATES = 4  # tried for each lookup, which keeps the work linear in repetitive code
_MAX_SOURCES = 8  # files from which one file takes scraps, for the same reason
_LOOK_AHEAD = 12  # groups of lines by which candidates are compared
_MAX_GROUP_LINES = 500  # lines that one side may run on before both end a line together
_SMALL_EDITS = ((0, 1), (1, 1), (1, 0), (0, 2), (2, 2), (2, 0), (0, 3))  # lines removed and added
_NO_LETTER = re.compile(r"[\W_]+")


class _Stream:
    """One side of one hunk. Unchanged lines are part of it, because a rewrapped statement may run through them."""

    def __init__(self, file: ChangedFile, hunk: Hunk, mark: str) -> None:
        self.file, self.hunk = file, hunk
        self.path = file.path
        if mark == "-" and file.old_path:
            self.path = file.old_path
        self.lines = [line for line in hunk.lines if line.mark in (mark, " ")]
        keys = without_layout(self.path, [line.text for line in self.lines])
        self.code = "".join(keys)
        self.offsets = [0, *accumulate(map(len, keys))]  # where each line starts in `code`
        # Lines are known by their index in `lines`.
        self.empty = {index for index, key in enumerate(keys) if not key}
        self.unmatched = {index for index, line in enumerate(self.lines) if line.mark != " "}  # of the changed ones
        self.matched: dict[int, Origin] = {}
        self.displaced: list[range] = []  # changed lines that moved code pairs with unchanged ones
        self.sources: list[ChangedFile] = []  # the files that code moved here from

    def code_of(self, lines: range) -> str:
        return self.code[self.offsets[lines.start] : self.offsets[lines.stop]]

    def match(self, lines: range, origin: Origin) -> None:
        self.matched.update(dict.fromkeys(lines, origin))
        self.unmatched.difference_update(lines)

    def has_unmatched(self, lines: Iterable[int]) -> bool:
        return not self.unmatched.isdisjoint(lines)

    def starts(self) -> Iterator[int]:
        """Yield where a match may start: at an unmatched line, or at the one above, which may be joined to it."""
        places = self.unmatched.union(index - 1 for index in self.unmatched if index) - self.empty
        for index in sorted(places):
            if index not in self.matched and self.has_unmatched((index, index + 1)):  # Matches are made meanwhile.
                yield index

    def lookup_keys(self, index: int) -> list[str]:
        start = self.offsets[index]
        longest, *shorter = (self.code[start : start + length] for length in _PREFIX_LENGTHS)
        return list(dict.fromkeys([longest, self.code_of(range(index, index + 1)), *shorter]))


class _Group(NamedTuple):
    """The fewest whole lines that hold the same code on both sides."""

    old: range
    new: range


class _Match(NamedTuple):
    old: _Stream
    new: _Stream
    groups: list[_Group]
    weight: int


def with_origins(files: Sequence[ChangedFile]) -> list[ChangedFile]:
    """Return `files` with `origins` and `moved_away` filled in."""
    if not {"+", "-"} <= {mark for file in files for hunk in file.hunks for mark in _marks_in(hunk)}:
        return list(files)
    removed, added = _streams(files, "-"), _streams(files, "+")
    in_place = [(removed[hunk], new) for hunk, new in added.items() if hunk in removed]

    def matches() -> Iterator[_Match]:
        """Yield the matches in place before the moves, so that a copy is new and its original is not."""
        for old, new in in_place:
            yield from _matches([old], [new])
        yield from _matches(removed.values(), added.values(), min_weight=_MIN_MOVED_LETTERS)

    # The longest first: a few common lines must not be taken out of the function that they moved with.
    _record_all(sorted(matches(), key=lambda match: -match.weight))
    _record_all(matches())
    _record_all(_displaced_lines(removed.values(), added.values()))
    for old, new in in_place:
        _match_blank_lines(old, new)

    # Scraps count as moved only between files that other code moved between. Imports also move within a file.
    removed_from, added_to = _by_file(removed.values()), _by_file(added.values())
    received: dict[ChangedFile, list[_Stream]] = defaultdict(list)
    for streams in added_to.values():
        sources = dict.fromkeys(source for stream in streams for source in stream.sources)
        for source in islice(sources, _MAX_SOURCES):
            received[source] += streams
    for file, left_behind in removed_from.items():
        _match_imports(left_behind, dict.fromkeys(added_to[file] + received[file]))
        _record_all(_matches(left_behind, received[file]))

    return [_annotated(file, removed_from[file], added_to[file]) for file in files]


def _marks_in(hunk: Hunk) -> set[str]:
    if isinstance(hunk.lines, WholeText):  # This spares cutting it into lines.
        return {hunk.lines.mark}
    return {line.mark for line in hunk.lines}


def _streams(files: Iterable[ChangedFile], mark: str) -> dict[tuple[ChangedFile, int], _Stream]:
    return {
        (file, position): _Stream(file, hunk, mark)
        for file in files
        for position, hunk in enumerate(file.hunks)
        if any(line.mark == mark for line in hunk.lines)
    }


def _by_file(streams: Iterable[_Stream]) -> dict[ChangedFile, list[_Stream]]:
    by_file = defaultdict(list)
    for stream in streams:
        by_file[stream.file].append(stream)
    return by_file


def _matches(removed: Iterable[_Stream], added: Iterable[_Stream], min_weight: int = 1) -> Iterator[_Match]:
    """Yield the best match for each stretch of added lines, among the lines that are unmatched at that time."""
    added = [new for new in added if new.unmatched - new.empty]
    if not added:
        return
    places: dict[str, deque[tuple[_Stream, int]]] = defaultdict(deque)
    for old in removed:
        for index in old.starts():
            for key in old.lookup_keys(index):
                places[key].append((old, index))

    if not places:
        return
    for new in added:
        reached = 0
        for index in new.starts():
            if index < reached:
                continue
            best, best_weight = None, min_weight - 1
            for old, start in _candidates(places, new.lookup_keys(index)):
                weight = _weight(old, new, islice(_groups(old, start, new, index), _LOOK_AHEAD))
                if weight > best_weight:
                    best, best_weight = (old, start), weight
            if best:
                old, start = best
                groups = list(_groups(old, start, new, index))
                yield _Match(old, new, groups, _weight(old, new, groups))
                reached = groups[-1].new.stop


def _displaced_lines(removed: Iterable[_Stream], added: Iterable[_Stream]) -> Iterator[_Match]:
    """Match the lines of moved code that git paired with an equal line of other code, and so called unchanged.

    Such a pairing leaves an added line here and a removed one there. A copy leaves no such removed line.
    """
    spare: dict[str, list[tuple[_Stream, range]]] = defaultdict(list)
    for old in removed:
        for lines in old.displaced:
            spare[old.code_of(lines)].append((old, lines))
    for new in added:
        for lines in new.displaced:
            if sources := spare.get(new.code_of(lines)):
                old, old_lines = sources.pop()
                yield _Match(old, new, [_Group(old_lines, lines)], 0)


def _candidates(places: dict[str, deque[tuple[_Stream, int]]], keys: Iterable[str]) -> Iterable[tuple[_Stream, int]]:
    found: list[tuple[_Stream, int]] = []
    for key in keys:
        if (queue := places.get(key)) is None:
            continue
        unused: list[tuple[_Stream, int]] = []
        while queue and len(unused) < _MAX_CANDIDATES:
            stream, index = place = queue.popleft()
            if index not in stream.matched:
                unused.append(place)
        queue.extendleft(reversed(unused))
        found += unused
    return dict.fromkeys(found)


def _groups(old: _Stream, old_index: int, new: _Stream, new_index: int) -> Iterator[_Group]:
    """Yield groups from these two lines on, for as long as the code is the same and has no other match."""
    has_begun = False
    last_end = old_index + new_index
    while old_index < len(old.lines) and new_index < len(new.lines):
        if old_index + new_index - last_end > _MAX_GROUP_LINES:
            return
        if old_index in old.empty and new_index in new.empty:
            group = _Group(range(old_index, old_index + 1), range(new_index, new_index + 1))
        elif old_index in old.empty:
            old_index += 1
            continue
        elif new_index in new.empty and not new.lines[new_index].text.strip():
            new_index += 1
            continue
        else:
            found = _group_at(old, old_index, new, new_index)
            if not found and has_begun:
                found = _group_after_edit(old, old_index, new, new_index)
            if not found:
                return
            group = found
        if _is_unused(old, new, group):
            yield group
        elif old_index not in old.empty:
            return
        old_index, new_index = group.old.stop, group.new.stop
        has_begun, last_end = True, old_index + new_index


def _group_after_edit(old: _Stream, old_index: int, new: _Stream, new_index: int) -> _Group | None:
    """Find where the same code goes on after a few lines that were written, removed or edited on the way."""
    for removed, added in _SMALL_EDITS:
        old_start, new_start = old_index + removed, new_index + added
        if old_start in old.empty or new_start in new.empty:
            continue
        if group := _group_at(old, old_start, new, new_start):
            passed = old.lines[old_index:old_start] + new.lines[new_index:new_start]
            leaves_the_block = any(not line.text.strip() or is_definition(line.text.strip()) for line in passed)
            return None if leaves_the_block else group
    return None


def _group_at(old: _Stream, old_start: int, new: _Stream, new_start: int) -> _Group | None:
    old_end, new_end = old_start + 1, new_start + 1
    if old_end > len(old.lines) or new_end > len(new.lines):
        return None
    old_offset, new_offset = old.offsets[old_start], new.offsets[new_start]
    compared = 0
    old_limit = min(len(old.lines), old_start + _MAX_GROUP_LINES)
    new_limit = min(len(new.lines), new_start + _MAX_GROUP_LINES)
    while old_end <= old_limit and new_end <= new_limit:
        old_length, new_length = old.offsets[old_end] - old_offset, new.offsets[new_end] - new_offset
        common = min(old_length, new_length)
        if not old.code.startswith(new.code[new_offset + compared : new_offset + common], old_offset + compared):
            return None
        compared = common
        if old_length < new_length:
            old_end += 1
        elif new_length < old_length:
            new_end += 1
        else:
            return _Group(_with_punctuation(old, old_start, old_end), _with_punctuation(new, new_start, new_end))
    return None


def _with_punctuation(stream: _Stream, start: int, end: int) -> range:
    """Extend these lines by those below that hold only optional punctuation, such as a closing parenthesis."""
    limit = end + _LOOK_AHEAD
    while end < limit and end in stream.empty and stream.lines[end].text.strip() and end not in stream.matched:
        end += 1
    return range(start, end)


def _is_unused(old: _Stream, new: _Stream, group: _Group) -> bool:
    return old.matched.keys().isdisjoint(group.old) and new.matched.keys().isdisjoint(group.new)


def _weight(old: _Stream, new: _Stream, groups: Iterable[_Group]) -> int:
    """Score the evidence that these groups were moved. A definition with its body is enough, however short."""
    changed = (group for group in groups if old.has_unmatched(group.old) and new.has_unmatched(group.new))
    lines = [new.lines[index].text for group in changed for index in group.new if index not in new.empty]
    letters = sum(max(len(_NO_LETTER.sub("", line)), _MIN_LETTERS_PER_LINE) for line in lines)
    if len(lines) > 1 and is_definition(lines[0].strip()):
        letters += _MIN_MOVED_LETTERS
    return letters


def _record_all(matches: Iterable[_Match]) -> None:
    for old, new, groups, weight in matches:
        if not all(_is_unused(old, new, group) for group in groups if old.code_of(group.old)):
            continue
        for group in groups:
            was_removed, is_added = old.has_unmatched(group.old), new.has_unmatched(group.new)
            if was_removed and is_added:
                _record(old, new, group)
            elif was_removed:
                old.displaced.append(group.old)
            elif is_added:
                new.displaced.append(group.new)
        if weight >= _MIN_MOVED_LETTERS and old.hunk is not new.hunk:
            new.sources.append(old.file)


def _record(old: _Stream, new: _Stream, group: _Group) -> None:
    origin = _origin(old.path, [old.lines[index] for index in group.old])
    old.match(group.old, origin)
    new.match(group.new, origin)


def _origin(path: str, lines: Sequence[Line]) -> Origin:
    return Origin(path, lines[0].number, "\n".join(line.text for line in lines))


def _match_blank_lines(old: _Stream, new: _Stream) -> None:
    def blank(stream: _Stream) -> list[range]:
        indices = (index for index, line in enumerate(stream.lines) if not line.text.strip())
        return [range(index, index + 1) for index in indices if index in stream.unmatched]

    for before, after in zip(blank(old), blank(new), strict=False):
        _record(old, new, _Group(before, after))


def _match_imports(removed: Sequence[_Stream], added: Iterable[_Stream]) -> None:
    """Match each added import whose names were all imported by changed statements of this one file."""
    imported: dict[str, tuple[_Stream, range]] = {}
    for old in removed:
        for statement in imports_in([line.text for line in old.lines]):
            if old.has_unmatched(statement.lines):
                imported.update(dict.fromkeys(statement.names, (old, statement.lines)))

    if not imported:
        return
    for new in added:
        for statement in imports_in([line.text for line in new.lines]):
            if not new.has_unmatched(statement.lines) or not statement.names <= imported.keys():
                continue
            sources = dict.fromkeys(imported[name] for name in sorted(statement.names))
            origin = _origin(removed[0].path, [old.lines[index] for old, indices in sources for index in indices])
            new.match(statement.lines, origin)
            for old, indices in sources:
                old.match(indices, origin)
            for name in statement.names:
                del imported[name]


def _annotated(file: ChangedFile, removed: Sequence[_Stream], added: Sequence[_Stream]) -> ChangedFile:
    origins, moved_away = _matched_lines(added), _matched_lines(removed)
    if not origins and not moved_away:
        return file
    return replace(file, origins=origins, moved_away=frozenset(moved_away))


def _matched_lines(streams: Sequence[_Stream]) -> dict[int, Origin]:
    """Map line numbers to origins. A line of several rows, as with a lone CR, counts only if all have a match."""
    if not any(stream.matched for stream in streams):
        return {}
    found: dict[int, list[Origin | None]] = defaultdict(list)
    for stream in streams:
        for index, line in enumerate(stream.lines):
            if line.mark != " ":
                found[line.number].append(stream.matched.get(index))

    matched = {}
    for number, rows in found.items():
        origins = [origin for origin in rows if origin]
        if len(origins) < len(rows) or len({origin.path for origin in origins}) > 1:
            continue
        matched[number] = origins[0]._replace(text="\n".join(origin.text for origin in origins))
    return matched
