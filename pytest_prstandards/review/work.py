"""What is left to ask for a set of checks, once the cache has had its say."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from ..domain import WHOLE_CHANGE, Change, ChangedFile, Check, Library, PullRequest, Standard
from ..providers.base import CHARS_PER_TOKEN, Model
from ..settings import Settings
from . import cache as stored
from . import prompt, second_look
from .answers import Answer
from .batching import Batch, Task, pack
from .lookups import Lookups
from .pieces import Piece, change_pieces, digest, file_pieces

_WHOLE_CHANGE_FACTOR = 4  # A standard about the whole change is better served by one long request than by parts.
_OUTPUT_TOKENS = 300  # a guess for one request


@dataclass(frozen=True)
class Subject:
    """What is judged, and what may be looked up around it."""

    change: Change
    files: Sequence[ChangedFile]  # those that are not excluded
    pull: PullRequest | None
    library: Library
    lookups: Lookups


@dataclass(eq=False, slots=True)
class Job:
    """One check, which has its verdict when each of its pieces has an answer."""

    check: Check
    pieces: Sequence[Piece]
    preamble: str
    answers: dict[Piece, Answer] = field(default_factory=dict)
    cached: bool = True


class Work:
    def __init__(
        self,
        checks: Iterable[Check],
        subject: Subject,
        models: Sequence[Model],
        store: stored.Cache,
        settings: Settings,
    ) -> None:
        self._subject, self._models, self._store, self._settings = subject, models, store, settings
        self.background = prompt.background(subject.library)
        self._limit = settings.batch_tokens * CHARS_PER_TOKEN
        self._pieces, self._preamble = cache(self._cut), cache(self._write_preamble)
        self._question = cache(self._digest_question)
        self.jobs = [
            Job(check, self._pieces(check.file or check.files), self._preamble(check.standard.placeholders, check.note))
            for check in checks
        ]
        self.recalled: list[tuple[Job, Piece, Answer]] = []
        self.waiting = {(piece, job.check.standard.id): job for job in self.jobs for piece in job.pieces}
        for model in models:
            self._recall(model)
        self.batches = self._pack()

    def keep(self, answered: Iterable[tuple[Job, Piece, Answer]]) -> None:
        self._store.write(
            (self._key(answer.model, job, piece), stored.encode(answer, piece))
            for job, piece, answer in answered
            if answer.model and not answer.error
        )

    @property
    def tokens(self) -> tuple[int, int]:
        """Estimated input and output, without follow-ups and second looks."""
        files = (task.piece.size for batch in self.batches for task in batch.tasks)
        rest = (len(batch.system) + len(batch.preamble) for batch in self.batches)
        return (sum(files) + sum(rest)) // CHARS_PER_TOKEN, _OUTPUT_TOKENS * len(self.batches)

    def biggest_files(self, count: int) -> list[tuple[str, int]]:
        sizes: Counter[str] = Counter()
        for _, section in (entry for batch in self.batches for entry in batch.numbered):
            if section.path != WHOLE_CHANGE:
                sizes[section.path] += len(section.text) // CHARS_PER_TOKEN
        return sizes.most_common(count)

    def _cut(self, shown: ChangedFile | tuple[ChangedFile, ...]) -> list[Piece]:
        if isinstance(shown, ChangedFile):
            return file_pieces(shown, self._limit)
        return change_pieces(self._subject.change, shown, self._subject.pull, self._limit * _WHOLE_CHANGE_FACTOR)

    def _write_preamble(self, placeholders: tuple[str, ...], note: str) -> str:
        return prompt.joined([prompt.placeholder_data(placeholders, self._subject.pull), prompt.maintainer_note(note)])

    def _digest_question(self, model: str, standard: Standard, preamble: str, salt: str) -> str:
        words = (prompt.INSTRUCTIONS, prompt.WHOLE_CHANGE_NOTE, second_look.INSTRUCTIONS, self.background)
        return digest(stored.FORMAT, model, *words, prompt.standard_block(standard), preamble, salt)

    def _key(self, model: Model, job: Job, piece: Piece) -> bytes:
        question = self._question(model.identity, job.check.standard, job.preamble, job.check.salt)
        return hashlib.sha256((question + piece.digest).encode()).digest()[:20]

    def _recall(self, model: Model) -> None:
        keys = [(self._key(model, job, piece), job, piece) for (piece, _), job in self.waiting.items()]
        known = self._store.read([key for key, _, _ in keys])
        for key, job, piece in keys:
            if key in known and self._holds(answer := stored.decode(known[key], piece, model)):
                self.recalled.append((job, piece, answer))
                del self.waiting[piece, job.check.standard.id]

    def _holds(self, answer: Answer) -> bool:
        """Not if what was looked up has changed, or if a stricter `fail-on` now wants a dropped claim placed."""
        return all(map(self._subject.lookups.still_holds, answer.dependencies)) and all(
            claim.spot or claim.asked_again or not claim.severity.reaches(self._settings.fail_on)
            for claim in answer.claims
        )

    def _pack(self) -> list[Batch]:
        """Checks share requests only if they share a scope and a preamble, which the others must not see."""
        lanes: dict[tuple[str, str], dict[Piece, list[Standard]]] = defaultdict(lambda: defaultdict(list))
        for (piece, _), job in self.waiting.items():
            lanes[job.check.standard.scope, job.preamble][piece].append(job.check.standard)
        batches = []
        for (_, preamble), lane in lanes.items():
            standards = {standard.id: standard for applying in lane.values() for standard in applying}
            tasks = [Task(piece, tuple(sorted(entry.id for entry in applying))) for piece, applying in lane.items()]
            batches += pack(self.background, preamble, standards.values(), tasks, self._limit)
        return batches
