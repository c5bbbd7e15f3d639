"""Serves what the model asks to see, from the head commit's objects and nowhere else."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ..change import GitTree
from ..domain import Change, SetupError
from ..settings import Settings
from ..text import lines_of
from .evidence import excerpt
from .pieces import digest, file_section
from .prompt import Lookup, block

READ_LINES, SEARCH_HITS = 80, 30
_FEW_HITS, _LINES_A_HIT = 6, 20
_FURTHEST_MOVE = 1000  # lines
Question = tuple[str, str, int]  # ("read", path, line), ("search", text, 0), ("file", path, 0) or ("change", "", 0)
WHOLE: Question = ("change", "", 0)


class Dependency(NamedTuple):
    """A verdict holds for as long as this question has this answer."""

    question: Question
    answer: str  # a digest


class Lookups:
    def __init__(self, head: GitTree | None, change: Change, excluded: Callable[[str], object]) -> None:
        self._head, self._change, self._excluded = head, change, excluded
        self._answers: dict[Question, list[tuple[str, str]]] = {}
        self._lines = lru_cache(maxsize=8)(self._read_lines)

    def still_holds(self, dependency: Dependency) -> bool:
        """The lines that were read may have moved, as in a rebase."""
        if self.dependency(dependency.question) == dependency:
            return True
        kind, path, first = dependency.question
        lines = (self._lines(path) or []) if kind == "read" else []
        starts = range(max(1, first - _FURTHEST_MOVE), min(len(lines), first + _FURTHEST_MOVE) + 1)
        return any(_digest(self._read(path, start)) == dependency.answer for start in starts)

    def show(self, question: Question) -> str:
        body = "\n".join(place + text for place, text in self._answer(question))
        return block("data", body, **{question[0]: question[1]})

    def dependency(self, question: Question) -> Dependency:
        return Dependency(question, _digest(self._answer(question)))

    def _answer(self, question: Question) -> list[tuple[str, str]]:
        """Lines as (place, text). The digest leaves the places out, so that it survives a rebase."""
        if question not in self._answers:
            kind, subject, line = question
            if kind == "read":
                found = self._read(subject, line)
            elif kind == "search":
                found = self._search(subject)
            else:
                files = [file for file in self._change.files if kind == "change" or file.path == subject]
                found = [("", file_section(file).digest) for file in files]
            self._answers[question] = found
        return self._answers[question]

    def _read(self, path: str, first: int) -> list[tuple[str, str]]:
        if (lines := self._lines(path)) is None:
            return [("", "There is no such text file, or it is excluded.")]
        shown = [(f"{n} ", excerpt(text, 0)) for n, text in enumerate(lines[first - 1 : first - 1 + READ_LINES], first)]
        return [*shown, (f"The file has {len(lines)} lines.", "")]

    def _search(self, needle: str) -> list[tuple[str, str]]:
        """A few matches come with the lines below them, which spares a read of the definition that was sought."""
        try:
            hits = list(islice(self._hits(needle), SEARCH_HITS + 1))
        except SetupError:
            return [("", "The search failed.")]
        each = min(_LINES_A_HIT, READ_LINES // len(hits)) if 0 < len(hits) <= _FEW_HITS else 1
        shown = []
        for path, number, lines in hits[:SEARCH_HITS]:
            shown.append(("", f"@@ {path!r}"))
            following = enumerate(lines[number - 1 : number - 1 + each], number)
            shown += [(f"{n} ", excerpt(text, text.find(needle))) for n, text in following]
        return [*shown, ("", "There are more matches.")] if len(hits) > SEARCH_HITS else shown or [("", "No matches.")]

    def _hits(self, needle: str) -> Iterator[tuple[str, int, list[str]]]:
        for path in self._head.containing(needle) if self._head else ():
            lines = self._lines(path) or []
            yield from ((path, number, lines) for number, text in enumerate(lines, 1) if needle in text)

    def _read_lines(self, path: str) -> list[str] | None:
        try:
            target = self._head.resolve(path) if self._head else None
            text = self._head.read(target) if self._head and target and not self._excluded(target) else None
        except SetupError:  # too big
            return None
        if text is None or "\0" in text:
            return None
        return lines_of(text)


def _digest(answer: list[tuple[str, str]]) -> str:
    return digest(*(text for _, text in answer))[:16]


class Consultation:
    """What one request has been shown, within its limits."""

    def __init__(self, lookups: Lookups, settings: Settings) -> None:
        self.blocks: dict[Question, str] = {}
        self.dependencies: list[Dependency] = []
        self._lookups, self._left = lookups, {"read": settings.max_reads, "search": settings.max_searches}

    def serve(self, wanted: Iterable[Lookup]) -> None:
        for lookup in wanted:
            needle = lookup.search.strip().partition("\n")[0][:200]
            question = ("search", needle, 0) if needle else ("read", lookup.path[:1000], max(1, lookup.line))
            if question in self.blocks:
                continue
            self._left[question[0]] -= 1
            if self._left[question[0]] < 0:
                self.blocks[question] = block("data", "Not served: too many lookups.", **{question[0]: question[1]})
            else:
                self.add(question)

    def add(self, question: Question) -> None:
        self.blocks[question] = self._lookups.show(question)
        self.dependencies.append(self._lookups.dependency(question))
