"""Gives each check its verdict: from patterns, the cache or the model."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from ..domain import WHOLE_CHANGE, Check, Verdict
from ..globs import matcher
from ..providers import Budget
from ..providers.base import CHARS_PER_TOKEN, Model, ModelError, Prompt
from ..providers.prices import Tokens
from ..providers.replies import schema_of
from ..settings import Settings
from ..text import one_line, plural
from . import patterns, prompt
from .answers import Answer
from .batching import Batch
from .cache import Cache
from .judge import Judge
from .pieces import Piece, labelled
from .second_look import SecondLook
from .work import Job, Subject, Work

Deliver = Callable[[Check, Verdict], None]
NO_MODEL = "no model was asked (--pr-model none)"
# One small request first fills the provider's cache. That costs a second, and pays from three requests on.
_PRIME_FROM_REQUESTS, _PRIME_FROM_TOKENS, _PRIMING_OUTPUT = 3, 1024, 16


class Reviewer:
    def __init__(
        self, subject: Subject, models: Sequence[Model], budget: Budget, store: Cache, settings: Settings
    ) -> None:
        self._subject, self._settings = subject, settings
        self._models, self._budget, self._store = models, budget, store
        self._judge = Judge(models, subject.lookups, settings)
        self._second_look = SecondLook(subject.change, subject.lookups, settings)
        self._added = cache(lambda file: patterns.AddedText(file.path, file.lines()))

    def estimate(self, checks: Sequence[Check]) -> str:
        work = self._work(checks)
        if not work.batches:
            return "Estimate: no model requests."
        cost = self._models[0].prices.of(Tokens(*work.tokens))
        price = "cost unknown" if cost is None else f"about ${cost:.2f}" if cost >= 0.01 else "under $0.01"
        size = (
            f"{plural(len(work.batches), 'request')} to {self._models[0].name}, about {work.tokens[0]:,} input tokens"
        )
        return f"Estimate: {size}, {price}, without lookups and second looks. {self._refusal(work) or ''}".rstrip()

    def tokens(self, checks: Sequence[Check]) -> tuple[int, int]:
        """Estimated input and output for what the cache does not hold."""
        return self._work(checks).tokens

    async def review(self, checks: Sequence[Check], deliver: Deliver) -> None:
        """Call `deliver` once for each check, as soon as its verdict is known."""
        work = self._work(checks)
        async with asyncio.TaskGroup() as group:
            if refusal := self._refusal(work):
                refused = Answer(error=refusal)
                self._conclude(
                    [(job, piece, refused) for (piece, _), job in work.waiting.items()], work, group, deliver
                )
            else:
                sharing: dict[str, list[Batch]] = defaultdict(list)
                for batch in work.batches:
                    sharing[batch.system].append(batch)
                for batches in sharing.values():
                    group.create_task(self._send(batches, work, group, deliver))
            self._conclude(work.recalled, work, group, deliver)
            for check in checks:
                if check.settled:
                    deliver(check, check.settled)
                elif check.standard.patterns:
                    deliver(check, patterns.judge(check.standard, self._texts(check)))
                elif not self._models:
                    deliver(check, Verdict(skip=NO_MODEL))

    def _work(self, checks: Sequence[Check]) -> Work:
        asked = (check for check in checks if self._models and not check.settled and not check.standard.patterns)
        return Work(asked, self._subject, self._models, self._store, self._settings)

    def _refusal(self, work: Work) -> str | None:
        refusal = self._budget.refusal(self._models[0], *work.tokens) if work.batches else None
        if not refusal:
            return None
        if self._settings.concealed:
            return f"{refusal}, or exclude files."
        biggest = ", ".join(f"{one_line(path)} ({tokens:,} tokens)" for path, tokens in work.biggest_files(3))
        return f"{refusal}, or exclude files. The biggest: {biggest}"

    async def _send(self, batches: list[Batch], work: Work, group: asyncio.TaskGroup, deliver: Deliver) -> None:
        """`batches` share their prefix."""
        model, prefix = self._models[0], batches[0].system
        pays = len(batches) >= _PRIME_FROM_REQUESTS and len(prefix) >= _PRIME_FROM_TOKENS * CHARS_PER_TOKEN
        if pays and model.caches_prefix:
            with suppress(ModelError):  # The real requests meet a lasting fault again, and report it.
                await model.ask(Prompt(prefix, prompt.PRIMING, schema_of(prompt.Reply), _PRIMING_OUTPUT))

        async def judge(batch: Batch) -> None:
            answers = await self._judge.judge(batch)
            answered = [(work.waiting[key], key[0], answer) for key, answer in answers.items()]
            for job, _, _ in answered:
                job.cached = False
            work.keep(answered)
            self._conclude(answered, work, group, deliver)

        for batch in batches:
            group.create_task(judge(batch))

    def _conclude(
        self, answered: list[tuple[Job, Piece, Answer]], work: Work, group: asyncio.TaskGroup, deliver: Deliver
    ) -> None:
        def note(job: Job, piece: Piece, answer: Answer) -> None:
            job.answers[piece] = answer
            if len(job.answers) == len(job.pieces):
                deliver(job.check, _verdict(job))

        async def look_again(job: Job, piece: Piece, answer: Answer) -> None:
            answer = await self._second_look.review(answer, piece, job.check.standard, work.background, job.preamble)
            work.keep([(job, piece, answer)])
            note(job, piece, answer)

        for job, piece, answer in answered:
            if answer.claims and self._second_look.due(answer):
                group.create_task(look_again(job, piece, answer))
            else:
                note(job, piece, answer)

    def _texts(self, check: Check) -> list[patterns.AddedText]:
        if check.file:
            return [self._added(check.file)]
        change, pull = self._subject.change, self._subject.pull
        words = [*((pull.title, pull.description) if pull else ()), *change.commit_messages]
        about = patterns.AddedText(WHOLE_CHANGE, labelled([("", text) for text in words if text], "").rows)
        files = [file for file in check.files if matcher(check.standard.paths)(file.path)]
        return [about, *map(self._added, files)]


def _verdict(job: Job) -> Verdict:
    first, *rest = (job.answers[piece] for piece in job.pieces)
    answer = sum(rest, first)
    placed = [claim.finding(job.check.standard.id, claim.spot) for claim in answer.claims if claim.spot]
    notices = []
    if spot := answer.steering:
        where = spot.path if spot.path == WHOLE_CHANGE else f"{spot.path}:{spot.row.number}"
        notices.append(f"{one_line(where)} seems to address the reviewer: {one_line(spot.row.text.strip(), 120)}")
    if answer.wanted_more:
        notices.append(f"The model judged {one_line(job.check.path)} with less context than it asked for.")
    return Verdict(
        tuple(sorted(placed, key=lambda finding: (finding.path, finding.line or 0))),
        error=answer.error,
        judged_by=answer.model.name if answer.model else None,
        cached=job.cached and not answer.error,
        dropped=sum(not claim.spot and not (claim.asked_again and placed) for claim in answer.claims),
        notices=tuple(notices),
    )
