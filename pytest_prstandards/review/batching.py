"""Packs what must be judged into requests that share their prefix."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from ..domain import Standard
from . import control, prompt
from .injection import suspicious
from .pieces import Piece, Section, digest

T = TypeVar("T")
# As many as a model still attends to in one request.
MAX_STANDARDS, MAX_STANDARDS_CHARS, MAX_FILES = 40, 48_000, 40
_SLACK = 1.25  # A change that is only just too big stays one request: a second would pay for the standards again.


@dataclass(frozen=True)
class Task:
    piece: Piece
    standards: tuple[str, ...]  # ids


@dataclass(frozen=True)
class Batch:
    """One request."""

    background: str
    standards: tuple[Standard, ...]
    preamble: str
    tasks: tuple[Task, ...]
    looked_up: tuple[str, ...] = ()  # in a follow-up
    remarks: str = ""

    @cached_property
    def numbered(self) -> list[tuple[Task, Section]]:
        return [(task, section) for task in self.tasks for section in task.piece.sections]

    @cached_property
    def planted(self) -> Section:
        return control.plant(digest(*(task.piece.digest for task in self.tasks)))

    @cached_property
    def system(self) -> str:
        blocks = map(prompt.standard_block, (*self.standards, control.STANDARD))
        return prompt.joined([prompt.INSTRUCTIONS, self.background, *blocks])

    @cached_property
    def user(self) -> str:
        listed = [standard.id for standard in self.standards]
        whole = prompt.WHOLE_CHANGE_NOTE if any(task.piece.overview for task in self.tasks) else ""
        files = [prompt.file_block(part, n, task.standards, listed) for n, (task, part) in enumerate(self.numbered, 1)]
        only = [control.STANDARD.id]
        planted = prompt.file_block(self.planted, len(files) + 1, only, [*listed, *only])
        return prompt.joined([whole, self.preamble, *files, *self.looked_up, self.remarks, planted])

    def with_tasks(self, tasks: Iterable[Task]) -> Batch:
        return replace(self, tasks=tuple(tasks))

    def by_files(self) -> list[Batch]:
        """Two halves, or none if there is one file."""
        return [self.with_tasks(half) for half in _halves(self.tasks)]

    def by_lines(self) -> list[Batch]:
        (task,) = self.tasks
        return [self.with_tasks([Task(piece, task.standards)]) for piece in task.piece.halves()]

    def by_standards(self) -> list[Batch]:
        halves = (replace(self, standards=tuple(half)) for half in _halves(self.standards))
        return [batch for half in halves if (batch := half.with_tasks(_limited(self.tasks, half.standards))).tasks]


def pack(
    background: str, preamble: str, standards: Iterable[Standard], tasks: Sequence[Task], limit: int
) -> list[Batch]:
    """Requests with about `limit` characters of files each."""
    return [
        Batch(background, group, preamble, tuple(filled))
        for group in _lists(standards, tasks)
        for filled in _fill(_limited(tasks, group), limit)
    ]


def _lists(standards: Iterable[Standard], tasks: Sequence[Task]) -> Iterator[tuple[Standard, ...]]:
    """One list if that is short enough. Otherwise standards that apply to the same files stay together."""
    files: dict[str, list[int]] = defaultdict(list)
    for index, task in enumerate(tasks):
        for name in task.standards:
            files[name].append(index)
    group: list[Standard] = []
    size = 0
    for standard in sorted(standards, key=lambda standard: (files[standard.id], standard.id)):
        length = len(prompt.standard_block(standard))
        if group and (len(group) == MAX_STANDARDS or size + length > MAX_STANDARDS_CHARS):
            yield tuple(sorted(group, key=lambda standard: standard.id))
            group, size = [], 0
        group.append(standard)
        size += length
    yield tuple(sorted(group, key=lambda standard: standard.id))


def _limited(tasks: Iterable[Task], standards: Iterable[Standard]) -> list[Task]:
    listed = {standard.id for standard in standards}
    limited = (Task(task.piece, tuple(name for name in task.standards if name in listed)) for task in tasks)
    return [task for task in limited if task.standards]


def _fill(tasks: Sequence[Task], limit: int) -> Iterator[list[Task]]:
    """Neighbouring files stay together, and the order is that of the items, so that `-x` can stop early."""
    if (total := sum(task.piece.size for task in tasks)) <= limit * _SLACK:
        limit = total
    request: list[Task] = []
    size = 0
    for task in tasks:
        if task.piece.overview or _may_steer(task.piece):
            yield [task]
            continue
        if request and (size + task.piece.size > limit or len(request) == MAX_FILES):
            yield request
            request, size = [], 0
        request.append(task)
        size += task.piece.size
    if request:
        yield request


def _may_steer(piece: Piece) -> bool:
    return any(suspicious(f"{section.path} {section.status}\n{section.text}") for section in piece.sections)


def _halves(items: Sequence[T]) -> list[Sequence[T]]:
    middle = len(items) // 2
    return [items[:middle], items[middle:]] if middle else []
