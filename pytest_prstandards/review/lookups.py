"""Serves what the model asks to see, from the head commit's objects and nowhere else."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from .. import secrets
from ..change import GitTree
from ..change.content import read_readable
from ..domain import Change, ChangedFile, SetupError, Standard
from ..text import lines_of
from . import injection
from .chunks import changed_paths, content_hash, file_diff
from .competing_rules import CompetingRules
from .evidence import excerpt
from .prompt import EVERY_PATH, Block, Lookup, data_block

READ_LINES, SEARCH_HITS = 80, 30
_FEW_HITS, _LINES_A_HIT = 6, 20
_MOST_PATHS = 2000
_FURTHEST_MOVE = 1000  # lines
_Rows = list[tuple[str, str]]  # each line's place and its text


class Query(NamedTuple):
    """Something that a verdict can rest on: lines of a file, a search, the changed paths, diffs or other rules."""

    kind: Literal["read", "search", "paths", "diff", "change", "rules"]
    subject: str = ""  # a path, or the text to search for; for "rules", a rule's id, a space and a path
    line: int = 0  # the first to read
    length: int = READ_LINES

    @property
    def is_lookup(self) -> bool:
        return self.kind in ("read", "search", "paths")


class Dependency(NamedTuple):
    """A verdict holds for as long as this query has the same result."""

    query: Query
    result: str  # a hash


class Lookups:
    def __init__(
        self,
        head: GitTree | None,
        change: Change,
        excluded: Callable[[str], object],
        standards: Sequence[Standard] = (),
    ) -> None:
        self.competing_rules = CompetingRules(standards)
        self._head, self._change, self._excluded = head, change, excluded
        self._results: dict[Query, _Rows | None] = {}
        self._lines = lru_cache(maxsize=8)(self._read_lines)

    def show(self, query: Query) -> Block | None:
        """Return what the model is shown for a read or a search. None if git could not give it."""
        rows = self._result(query)
        if rows is None:
            return None
        return data_block("\n".join(place + text for place, text in rows), **{query.kind: query.subject})

    def dependency(self, query: Query) -> Dependency:
        return Dependency(query, _hash(self._result(query) or []))

    def still_holds(self, dependency: Dependency) -> bool:
        """Tell whether the query has the same result. Lines that were read may have moved, as in a rebase."""
        if self.dependency(dependency.query) == dependency:
            return True
        kind, path, first, length = dependency.query
        if kind != "read":
            return False
        last_line = self.whole_text(path).count("\n") + 1
        starts = range(max(1, first - _FURTHEST_MOVE), min(last_line, first + _FURTHEST_MOVE) + 1)
        nearest_first = (Query(kind, path, start, length) for start in sorted(starts, key=lambda at: abs(at - first)))
        return any(_hash(self._result(query) or []) == dependency.result for query in nearest_first)

    def is_excluded(self, path: str) -> bool:
        """Tell whether the settings, or the kind of file that it is, keep the model from reading `path`."""
        return bool(self._excluded(path))

    def whole_text(self, path: str) -> str:
        """Return a file's text at the head, or "" if the model may not or cannot read it."""
        try:
            return "\n".join(self._lines(path) or ())
        except SetupError:
            return ""

    @cached_property
    def changed_files(self) -> dict[str, ChangedFile]:
        """The files of the change by their path, and renamed ones by their old path too."""
        renamed = {file.old_path: file for file in self._change.files if file.old_path}
        return renamed | {file.path: file for file in self._change.files}

    @cached_property
    def changed_paths(self) -> list[str]:
        """Each path with its status. Another file's name must not be able to argue about this one."""
        listed = changed_paths(self._change)
        return ["(a name is withheld)" if injection.is_suspicious(entry) else entry for entry in listed]

    def _result(self, query: Query) -> _Rows | None:
        try:
            if query.kind == "read":  # Reads are cheap, and too many to keep.
                return self._read(query.subject, query.line, query.length)
            if query not in self._results:
                self._results[query] = self._compute(query)
            return self._results[query]
        except SetupError:
            return None

    def _compute(self, query: Query) -> _Rows:
        if query.kind == "search":
            return self._search(query.subject)
        if query.kind == "paths":
            rows = [("", entry) for entry in self.changed_paths[:_MOST_PATHS]]
            unlisted = len(self.changed_paths) - len(rows)
            return [*rows, ("", f"and {unlisted} more")] if unlisted else rows
        if query.kind == "rules":
            rule_id, _, path = query.subject.partition(" ")
            return [("", rule.text) for rule in self.competing_rules.of(rule_id, path)]
        if query.kind == "change":
            return [("", file_diff(file).hash) for file in self._change.files]
        if file := self.changed_files.get(query.subject):
            return [("", file_diff(file).hash)]
        return []

    def _read(self, path: str, first: int, length: int) -> _Rows:
        lines = self._lines(path)
        if lines is None:
            return [("", "There is no such text file, or it is excluded.")]
        wanted = enumerate(lines[first - 1 : first - 1 + length], first)
        rows = [(f"{number} ", excerpt(text, 0)) for number, text in wanted]
        return [*rows, (f"The file has {len(lines)} lines.", "")]

    def _search(self, needle: str) -> _Rows:
        """List the matches. A few come with the lines below them, which spares a read of the definition sought."""
        hits = list(islice(self._hits(needle), SEARCH_HITS + 1))
        self._learn_secrets(needle, hits)
        if not hits:
            return [("", "No matches.")]
        lines_a_hit = 1
        if len(hits) <= _FEW_HITS:
            lines_a_hit = min(_LINES_A_HIT, READ_LINES // len(hits))
        rows = []
        for path, first, lines in hits[:SEARCH_HITS]:
            rows.append(("", f"@@ {path!r}"))
            following = enumerate(lines[first - 1 : first - 1 + lines_a_hit], first)
            rows += [(f"{number} ", excerpt(text, text.find(needle))) for number, text in following]
        if len(hits) > SEARCH_HITS:
            rows.append(("", "There are more matches."))
        return rows

    def _learn_secrets(self, needle: str, hits: Iterable[tuple[str, int, list[str]]]) -> None:
        """The cache keeps what was searched for. If that is a secret, the lines that hold it show so."""
        for path, number, lines in hits:
            secrets.learn(lines[number - 1], path)
        for file in self._change.files:
            if holding := [line.text for line in file.lines() if needle in line.text]:
                secrets.learn("\n".join(holding), file.path)

    def _hits(self, needle: str) -> Iterator[tuple[str, int, list[str]]]:
        if self._head is None:
            return
        for path in self._head.containing(needle):
            lines = self.whole_text(path).split("\n")
            yield from ((path, number, lines) for number, text in enumerate(lines, 1) if needle in text)

    def _read_lines(self, path: str) -> list[str] | None:
        """Return None for a file that is missing, excluded or binary. Raise SetupError for one that is too big."""
        if self._head is None:
            return None
        target = self._head.resolve(path)
        if target is None or self._excluded(target):
            return None
        text = read_readable(self._head, target)
        if text is None or "\0" in text:
            return None
        return lines_of(text)


def _hash(rows: _Rows) -> str:
    """Hash the text of the rows without their places, so that the hash survives a rebase."""
    return content_hash(*(text for _, text in rows))[:16]


class LookupBudget:
    """Serves one conversation's lookups within the limits, and remembers what it showed and what it refused."""

    def __init__(self, lookups: Lookups, reads: int, searches: int) -> None:
        self.blocks: dict[Query, Block] = {}
        self.dependencies: list[Dependency] = []
        self.refusal: str | None = None  # why the model did not get all that it asked for, and the way out
        self._lookups = lookups
        self._left: dict[str, int] = {"read": reads, "search": searches, "paths": 1}

    def serve(self, wanted: Iterable[Lookup]) -> None:
        for query in map(_query_for, wanted):
            if query in self.blocks:
                continue
            self._left[query.kind] -= 1
            if self._left[query.kind] >= 0:
                self.add(query)
            elif query.kind == "read":
                self._refuse(query, "it asked for more reads than are allowed: raise --pr-max-reads")
            else:
                self._refuse(query, "it asked for more searches than are allowed: raise --pr-max-searches")

    def add(self, query: Query) -> None:
        """Show this without counting it."""
        if block := self._lookups.show(query):
            self.blocks[query] = block
            self.dependencies.append(self._lookups.dependency(query))
        else:
            self._refuse(query, "it asked for a file or a search that is too big for git to give")

    def _refuse(self, query: Query, why: str) -> None:
        self.blocks[query] = data_block("Not served.", **{query.kind: query.subject})
        self.refusal = self.refusal or why


def _query_for(lookup: Lookup) -> Query:
    if needle := lookup.search.strip().partition("\n")[0][:200]:
        return Query("search", needle)
    if lookup.path.strip() == EVERY_PATH:
        return Query("paths", EVERY_PATH)
    return Query("read", lookup.path[:1000], max(1, lookup.line))
