"""Works out what is left to ask for a set of checks, once the cache has given what it holds."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from ..domain import WHOLE_CHANGE, ChangedFile, Check, Standard
from ..globs import matcher
from ..providers.base import CHARS_PER_TOKEN, Model
from ..settings import Settings
from . import batching, grading, injection, prompt, second_look_prompt
from . import cache as stored
from .assessment import Assessment
from .batching import Batch, Task
from .chunks import Chunk, change_chunks, content_hash, file_chunks, file_diff
from .evaluator import ReviewContext
from .prompt import Block
from .related import RelatedFiles

_WHOLE_CHANGE_FACTOR = 4  # A standard about the whole change is better served by one long request than by parts.
_NOTES = (
    prompt.WHOLE_CHANGE_NOTE,
    prompt.MOVED_NOTE,
    prompt.CONTEXT_NOTE,
    prompt.NO_OTHER_FILES,
    prompt.OTHER_FILES,
    *second_look_prompt.WORDS,
)


@dataclass(eq=False, slots=True)
class PendingCheck:
    """A check that has its verdict when each of its chunks is assessed."""

    check: Check
    chunks: Sequence[Chunk]
    preamble: tuple[Block, ...]
    assessments: dict[Chunk, Assessment] = field(default_factory=dict)
    cached: bool = True


Assessed = tuple[PendingCheck, Chunk, Assessment]


class Workload:
    def __init__(
        self,
        checks: Iterable[Check],
        context: ReviewContext,
        models: Sequence[Model],
        store: stored.VerdictCache,
        settings: Settings,
    ) -> None:
        self._context, self._store, self._settings = context, store, settings
        self._prefix = prompt.joined([prompt.instructions(settings), prompt.background(context.loaded)])
        self._limit = settings.batch_tokens * CHARS_PER_TOKEN
        # A run can have 100,000 checks, which share a few files and standards.
        self._diff, self._chunks = cache(file_diff), cache(self._cut)
        self._preamble = cache(lambda names, note: prompt.preamble(names, context.pull, note))
        self._question_hash, self._code_hash = cache(self._hash_question), cache(self._hash_code)

        self.waiting: dict[tuple[Chunk, str], PendingCheck] = {}  # by chunk and standard id
        for check in checks:
            preamble = self._preamble(check.standard.placeholders, check.note)
            pending = PendingCheck(check, self._chunks(check.file or check.files), preamble)
            for chunk in pending.chunks:
                self.waiting[chunk, check.standard.id] = pending
        self.recalled: list[Assessed] = []
        for model in models:
            self._recall(model)
        self.batches = self._pack()

    @cached_property
    def related(self) -> RelatedFiles:
        """The relations among all the files that a model judges, so that `-k` does not change what it is shown."""
        standards = self._context.loaded.standards
        globs = {standard.paths for standard in standards if standard.scope == "file" and not standard.patterns}
        judged = (file for file in self._context.files if any(matcher(paths)(file.path) for paths in globs))
        diffs = [diff for diff in map(self._diff, judged) if not injection.is_suspicious_diff(diff)]
        return RelatedFiles(diffs, self._context.lookups.whole_text, self._limit, self._context.forms)

    def keep(self, assessed: Iterable[Assessed]) -> None:
        """Cache the assessments that are free of errors and of doubt."""
        self._store.write(
            (self._key(assessment.model, pending, chunk), stored.encode(assessment, chunk))
            for pending, chunk, assessment in assessed
            if assessment.model and not assessment.error and not self._is_in_doubt(pending, assessment)
        )

    def biggest_files(self, count: int) -> list[tuple[str, int]]:
        """Return the paths that take the most tokens, with their tokens."""
        sizes: Counter[str] = Counter()
        for diff in (diff for batch in self.batches for task in batch.tasks for diff in task.chunk.diffs):
            if diff.path != WHOLE_CHANGE:
                sizes[diff.path] += len(diff.text) // CHARS_PER_TOKEN
        return sizes.most_common(count)

    def _is_in_doubt(self, pending: PendingCheck, assessment: Assessment) -> bool:
        return grading.unresolved(pending.check.standard, assessment, self._settings.fail_on) is not None

    def _cut(self, shown: ChangedFile | tuple[ChangedFile, ...]) -> list[Chunk]:
        if isinstance(shown, ChangedFile):
            return file_chunks(self._diff(shown), self._limit)
        limit = self._limit * _WHOLE_CHANGE_FACTOR
        return change_chunks(self._context.change, map(self._diff, shown), self._context.pull, limit)

    def _hash_question(self, model: str, standard: Standard, preamble: tuple[Block, ...], salt: str) -> str:
        return content_hash(
            stored.FORMAT, model, self._prefix, *_NOTES, prompt.standard_text(standard), *preamble, salt
        )

    def _hash_code(self, chunk: Chunk) -> str:
        return content_hash(chunk.hash, *(diff.hash for diff in self.related.shown_with(chunk.path)))

    def _key(self, model: Model, pending: PendingCheck, chunk: Chunk) -> bytes:
        check = pending.check
        question = self._question_hash(model.identity, check.standard, pending.preamble, check.salt)
        return hashlib.sha256((question + self._code_hash(chunk)).encode()).digest()[:20]

    def _recall(self, model: Model) -> None:
        keys = [(self._key(model, pending, chunk), pending, chunk) for (chunk, _), pending in self.waiting.items()]
        known = self._store.read([key for key, _, _ in keys])
        still_holds = cache(self._context.lookups.still_holds)
        for key, pending, chunk in keys:
            if key not in known:
                continue
            assessment = stored.decode(known[key], chunk, model)
            # A stricter grade or `fail-on` can put a claim in doubt that was harmless when it was cached.
            if all(map(still_holds, assessment.dependencies)) and not self._is_in_doubt(pending, assessment):
                self.recalled.append((pending, chunk, assessment))
                del self.waiting[chunk, pending.check.standard.id]

    def _pack(self) -> list[Batch]:
        """Pack what is waiting. Checks share a request only if they share a preamble, which others must not see."""
        lanes: dict[tuple[str, tuple[Block, ...]], dict[Chunk, list[Standard]]] = defaultdict(lambda: defaultdict(list))
        for (chunk, _), pending in self.waiting.items():
            standard = pending.check.standard
            lanes[standard.scope, pending.preamble][chunk].append(standard)
        batches = []
        for (_, preamble), lane in lanes.items():
            standards = {standard.id: standard for applying in lane.values() for standard in applying}
            tasks = [self._task(chunk, applying) for chunk, applying in lane.items()]
            batches += batching.pack(self._prefix, preamble, standards.values(), tasks, self._limit)
        changed_files = len(self._context.change.files) if self._context.change.base else 0  # An example has no base.
        return [replace(batch, changed_files=changed_files) for batch in batches]

    def _task(self, chunk: Chunk, standards: Iterable[Standard]) -> Task:
        names = tuple(sorted(standard.id for standard in standards))
        if related := self.related.shown_with(chunk.path):
            return Task(chunk, names, related, self.related.group(chunk.path))
        return Task(chunk, names)
