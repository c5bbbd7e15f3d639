"""Packs what must be judged into requests that share their prefix."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from ..domain import Standard
from . import checkpoints, control, injection, prompt
from .chunks import Chunk, FileDiff
from .prompt import Block

T = TypeVar("T")
# As many as a model still attends to in one request.
MAX_STANDARDS, MAX_STANDARDS_CHARS, MAX_FILES = 60, 72_000, 40
# What is only just too big stays one request, as a second would pay for the standards or the files again.
SLACK = 1.25
_OPEN_REQUESTS = 16  # A group goes into the first of the latest requests that has room for it.


@dataclass(frozen=True)
class Task:
    """A chunk, and the standards that it is still to be judged by."""

    chunk: Chunk
    standards: tuple[str, ...]  # ids
    related: tuple[FileDiff, ...] = ()  # to be shown with it
    group: str = ""  # Tasks of one group are related, and share a request.


class ShownFile(NamedTuple):
    diff: FileDiff
    task: Task | None  # None for the control, and for a file that is only context


@dataclass(frozen=True)
class Batch:
    """One request."""

    prefix: str  # the instructions and the background
    standards: tuple[Standard, ...]
    preamble: tuple[Block, ...]
    tasks: tuple[Task, ...]
    changed_files: int = 0  # in the whole change; 0 where that is none, as in the exam
    looked_up: tuple[Block, ...] = ()  # in a follow-up
    closing: str = ""

    @cached_property
    def control(self) -> control.Control:
        return control.plant([diff for task in self.tasks for diff in task.chunk.diffs])

    @cached_property
    def files(self) -> list[ShownFile]:
        """The files in the order shown. Their numbers count from 1."""
        judged = [ShownFile(diff, task) for task in self.tasks for diff in task.chunk.diffs]
        paths = {file.diff.path for file in judged}
        context = {diff.path: diff for task in self.tasks for diff in task.related if diff.path not in paths}
        judged.insert(self.control.after + 1, ShownFile(self.control.diff, None))
        return judged + [ShownFile(diff, None) for diff in context.values()]

    @cached_property
    def system(self) -> checkpoints.Marked:
        standards = sorted([*self.standards, control.STANDARD], key=lambda standard: standard.id)
        text = prompt.joined([self.prefix, *map(prompt.standard_text, standards)])
        return checkpoints.insert(text, checkpoints.SYSTEM_NUMBERS)

    @cached_property
    def user(self) -> checkpoints.Marked:
        files = map(self._file_block, range(len(self.files)))
        text = prompt.joined([*self._notes(), *self.preamble, *files, *self.looked_up, self.closing])
        return checkpoints.insert(text, checkpoints.USER_NUMBERS, scale=len(self.system.text))

    @property
    def size(self) -> int:
        """Estimate the characters of the request without writing it."""
        standards = sum(len(prompt.standard_text(standard)) for standard in self.standards)
        return len(self.prefix) + standards + sum(len(block.body) for block in self.preamble) + _size(self.tasks)

    def with_tasks(self, tasks: Iterable[Task]) -> Batch:
        return replace(self, tasks=tuple(tasks))

    def without_context(self) -> Batch:
        return self.with_tasks(replace(task, related=()) for task in self.tasks)

    def split_by_files(self) -> list[Batch]:
        """Return two halves, or one file without its context, or nothing if this is one file alone."""
        bare = self.without_context()
        if len(self.tasks) == 1 and self.tasks[0].related:
            return [bare]
        return [self.with_tasks(half) for half in _halves(bare.tasks)]

    def split_by_lines(self) -> list[Batch]:
        (task,) = self.tasks
        return [self.with_tasks([Task(chunk, task.standards)]) for chunk in task.chunk.halves()]

    def split_by_standards(self) -> list[Batch]:
        halves = [
            replace(self, standards=tuple(half), tasks=tuple(_limited(self.tasks, half)))
            for half in _halves(self.standards)
        ]
        return [batch for batch in halves if batch.tasks]

    def _notes(self) -> Iterator[str]:
        if any(task.chunk.overview for task in self.tasks):
            yield prompt.WHOLE_CHANGE_NOTE
        elif self.changed_files:
            yield self._note_on_other_files()
        if any(file.diff.has_moved_rows for file in self.files):
            yield prompt.MOVED_NOTE
        if sum(file.task is None for file in self.files) > 1:
            yield prompt.CONTEXT_NOTE

    def _note_on_other_files(self) -> str:
        shown = [file.diff for file in self.files if file.diff is not self.control.diff]
        others = self.changed_files - len({diff.path for diff in shown})
        if others or any(diff.partial for diff in shown):
            return prompt.OTHER_FILES.format(count=others)
        return prompt.NO_OTHER_FILES

    def _file_block(self, index: int) -> Block:
        diff, task = self.files[index]
        if diff is self.control.diff:
            task = self.files[index - 1].task  # It takes its neighbour's header, so that it does not stand out.
        if task is None:
            return prompt.file_block(diff, index + 1, context=True)
        sent = {standard.id for standard in self.standards}
        skip = _abbreviated(sent.difference(task.standards), sent)
        only = _abbreviated({*task.standards, control.STANDARD.id}, sent)
        if len(skip) <= len(only):
            return prompt.file_block(diff, index + 1, skip=skip)
        return prompt.file_block(diff, index + 1, only=only)


def pack(
    prefix: str, preamble: tuple[Block, ...], standards: Iterable[Standard], tasks: Sequence[Task], limit: int
) -> list[Batch]:
    """Make requests with about `limit` characters of files each."""
    return [
        Batch(prefix, listed, preamble, tuple(filled))
        for listed in _lists(standards, tasks)
        for filled in _fill(_limited(tasks, listed), limit)
    ]


def room_in_a_request(total: int, limit: int) -> int:
    """Return how many characters of files a request takes, when there are `total` to send."""
    if total <= limit * SLACK:
        return total
    return limit


def _lists(standards: Iterable[Standard], tasks: Sequence[Task]) -> Iterator[tuple[Standard, ...]]:
    """Cut the standards into lists that fit in a request. Those that apply to the same files stay together."""
    files: dict[str, list[int]] = defaultdict(list)
    for index, task in enumerate(tasks):
        for name in task.standards:
            files[name].append(index)
    ordered = sorted(standards, key=lambda standard: (files[standard.id], standard.id))
    lengths = [len(prompt.standard_text(standard)) for standard in ordered]
    fits_in_one = len(ordered) <= MAX_STANDARDS * SLACK and sum(lengths) <= MAX_STANDARDS_CHARS * SLACK
    listed: list[Standard] = []
    size = 0
    for standard, length in zip(ordered, lengths, strict=True):
        is_full = len(listed) == MAX_STANDARDS or size + length > MAX_STANDARDS_CHARS
        if listed and is_full and not fits_in_one:
            yield tuple(sorted(listed, key=lambda standard: standard.id))
            listed, size = [], 0
        listed.append(standard)
        size += length
    yield tuple(sorted(listed, key=lambda standard: standard.id))


def _abbreviated(chosen: set[str], sent: set[str]) -> str:
    """List the chosen ids, with `document/*` for all the sections of one document that were sent."""
    not_whole = {parent for name in sent - chosen for parent in _parents(name)}
    by_document: dict[str, list[str]] = defaultdict(list)
    for name in sorted(chosen):
        document = next((parent for parent in _parents(name) if parent not in not_whole), name)
        by_document[document].append(name)
    words = []
    for document, names in by_document.items():
        sections = [name for name in names if name != document]
        if len(sections) > 1:
            words += [*(name for name in names if name == document), f"{document}/*"]
        else:
            words += names
    return " ".join(words)


def _parents(name: str) -> Iterator[str]:
    """Yield "a" and "a/b" for "a/b/c"."""
    return (name[:index] for index, character in enumerate(name) if character == "/")


def _limited(tasks: Iterable[Task], standards: Iterable[Standard]) -> list[Task]:
    """Keep of each task what these standards have to judge."""
    listed = {standard.id for standard in standards}
    limited = (replace(task, standards=tuple(name for name in task.standards if name in listed)) for task in tasks)
    return [task for task in limited if task.standards]


@dataclass
class _Request:
    tasks: list[Task]
    room: int  # characters

    def takes(self, group: Sequence[Task], size: int) -> bool:
        return size <= self.room and len(self.tasks) + len(group) <= MAX_FILES


def _fill(tasks: Sequence[Task], limit: int) -> list[list[Task]]:
    """Fill requests group by group. The order is that of the items as far as it can be, so `-x` can stop early."""
    groups: dict[object, list[Task]] = defaultdict(list)
    for task in tasks:
        groups[task.group or task].append(task)
    sizes = [_size(group) for group in groups.values()]
    room = room_in_a_request(sum(sizes), limit)
    requests: list[_Request] = []
    for group, size in zip(groups.values(), sizes, strict=True):
        chunk = group[0].chunk
        if chunk.overview or injection.is_suspicious_diff(chunk.body[0]):
            requests.append(_Request(group, room=-1))  # It takes no other.
            continue
        request = next((each for each in requests[-_OPEN_REQUESTS:] if each.takes(group, size)), None)
        if request is None:
            requests.append(request := _Request([], room))
        request.tasks += group
        request.room -= size
    return [request.tasks for request in requests]


def _size(tasks: Sequence[Task]) -> int:
    """Count the characters of these tasks and of their context."""
    context = {diff.path: diff.size_with_header for task in tasks for diff in task.related}
    for task in tasks:
        context.pop(task.chunk.path, None)
    return sum(task.chunk.size for task in tasks) + sum(context.values())


def _halves(items: Sequence[T]) -> list[Sequence[T]]:
    middle = len(items) // 2
    if not middle:
        return []
    return [items[:middle], items[middle:]]
