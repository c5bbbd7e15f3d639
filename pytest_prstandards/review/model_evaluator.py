"""Judges checks with the model: from the cache where it can, otherwise in batches, and then with a second look."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..domain import WHOLE_CHANGE, Cause, Check, Edit, Estimate, Finding, Rule, Standard, Verdict
from ..providers import Budget
from ..providers.base import Model, ModelError, Prompt
from ..providers.replies import schema_of
from ..settings import Settings
from ..text import lines_of, one_line
from . import grading, prompt
from .assessment import Assessment, Claim, Placement
from .batching import Batch
from .cache import VerdictCache
from .chunks import IN_HEAD, Chunk, Location
from .evaluator import Deliver, ReviewContext
from .evidence import masked_excerpt
from .exam import Examiner
from .judge import Judge
from .masking import masked
from .prompt import Block
from .second_look import SecondLook, Share
from .workload import Assessed, PendingCheck, Workload

# One small request first fills the provider's cache. That costs a second, and pays from three requests on.
_PRIME_FROM_REQUESTS, _PRIMING_OUTPUT = 3, 16
_OUTPUT_TOKENS = 300  # a guess for one reply, without the thinking
_NO_MODEL = Verdict(skip="no model was asked (--pr-model none)", cause=Cause.NO_MODEL)


class ModelEvaluator:
    def __init__(self, models: Sequence[Model], budget: Budget, store: VerdictCache, settings: Settings) -> None:
        self._models, self._budget, self._store, self._settings = models, budget, store, settings
        self._examiner = Examiner(store)

    def judges(self, standard: Standard) -> bool:
        return not standard.patterns

    def estimate(self, context: ReviewContext, checks: Sequence[Check]) -> Estimate:
        if not self._models:
            return Estimate()
        return self._estimate(Workload(checks, context, self._models, self._store, self._settings))

    async def evaluate(self, context: ReviewContext, checks: Sequence[Check], deliver: Deliver) -> None:
        if not self._models:
            for check in checks:
                deliver(check, _NO_MODEL)
            return
        work = Workload(checks, context, self._models, self._store, self._settings)
        second_look = SecondLook(context.lookups, prompt.background(context.loaded), self._settings)
        async with asyncio.TaskGroup() as tasks:
            collector = _Collector(work, second_look, tasks, deliver)
            if refusal := self._estimate(work).refusal:
                refused = Assessment(error=refusal)
                collector.take([(pending, chunk, refused) for (chunk, _), pending in work.waiting.items()])
            elif work.batches:
                self._examiner.start(self._models[0])
                judge = Judge(self._models, self._examiner, context.lookups, work.related, self._settings)
                for batches in _by_prefix(work.batches):
                    tasks.create_task(self._send(batches, judge, work, collector))
            collector.take(work.recalled, is_cached=True)

    async def _send(self, batches: Sequence[Batch], judge: Judge, work: Workload, collector: _Collector) -> None:
        """Judge batches that share their prefix."""
        model, prefix = self._models[0], batches[0].system.text
        if len(batches) >= _PRIME_FROM_REQUESTS and model.profile.caches(prefix):
            primer = Prompt(prefix, prompt.PRIMING, schema_of(prompt.Reply), _PRIMING_OUTPUT)
            with suppress(ModelError):  # The real requests meet a lasting fault again, and report it.
                await model.ask(primer)

        async def judge_one(batch: Batch) -> None:
            assessed = []
            for (chunk, standard), assessment in (await judge.judge(batch)).items():
                pending = work.waiting[chunk, standard]
                pending.cached = False
                assessed.append((pending, chunk, assessment))
            collector.take(assessed)

        await asyncio.gather(*map(judge_one, batches))

    def _estimate(self, work: Workload) -> Estimate:
        batches = list(work.batches)
        if not batches:
            return Estimate()
        if self._examiner.is_due(self._models[0]):
            batches.append(self._examiner.batch)
        profile = self._models[0].profile
        sent = profile.tokens_in(sum(batch.size for batch in batches))
        written = (_OUTPUT_TOKENS + profile.thinking_tokens) * len(batches)
        # An audit goes as far as the money does, and the next one resumes from the cache.
        refusal = None if self._settings.all else self._budget.refusal(self._models[0], sent, written)
        if refusal:
            refusal += ", or exclude files."
        if refusal and not self._settings.concealed:
            biggest = (f"{one_line(path)} ({tokens:,} tokens)" for path, tokens in work.biggest_files(3))
            refusal += f" The biggest: {', '.join(biggest)}"
        return Estimate(self._models[0].name, len(batches), sent, written, refusal)


class _Collector:
    """Gets assessments their second look as they come, masks and caches them, and delivers each complete check."""

    def __init__(self, work: Workload, second_look: SecondLook, tasks: asyncio.TaskGroup, deliver: Deliver) -> None:
        self._work, self._second_look, self._tasks, self._deliver = work, second_look, tasks, deliver
        self._awaiting: dict[tuple[Chunk, Standard], PendingCheck] = {}  # a second look
        self._masking = asyncio.Lock()  # Waiting threads would hold up those that look up the provider's address.

    def take(self, assessed: Sequence[Assessed], *, is_cached: bool = False) -> None:
        due: dict[tuple[Block, ...], dict[tuple[Chunk, Standard], Assessment]] = defaultdict(dict)  # by preamble
        settled = []
        for pending, chunk, assessment in assessed:
            standard = pending.check.standard
            if self._second_look.due(standard, assessment):
                due[pending.preamble][chunk, standard] = assessment
                self._awaiting[chunk, standard] = pending
            else:
                settled.append((pending, chunk, masked(assessment, chunk)))
        for preamble, assessments in due.items():
            for share in self._second_look.shares(assessments):
                self._tasks.create_task(self._verify(preamble, share))
        if not is_cached:
            self._work.keep(settled)
        for entry in settled:
            self._complete(*entry)

    async def _verify(self, preamble: Sequence[Block], share: Share) -> None:
        # The claims are cached meanwhile, so that if their second look fails, only that is asked again.
        reviewed, _ = await asyncio.gather(self._second_look.review(preamble, share), self._mask_and_keep(share))
        for entry in await self._mask_and_keep(reviewed):
            self._complete(*entry)

    async def _mask_and_keep(self, share: Share) -> list[Assessed]:
        """Mask in a thread, as the first time can take seconds, during which the second look goes on."""

        def mask() -> list[Assessed]:
            return [(self._awaiting[key], key[0], masked(assessment, key[0])) for key, assessment in share.items()]

        async with self._masking:
            assessed = await asyncio.to_thread(mask)
        self._work.keep(assessed)
        return assessed

    def _complete(self, pending: PendingCheck, chunk: Chunk, assessment: Assessment) -> None:
        pending.assessments[chunk] = assessment
        if len(pending.assessments) == len(pending.chunks):
            self._deliver(pending.check, _verdict(pending))


def _by_prefix(batches: Sequence[Batch]) -> Iterator[list[Batch]]:
    sharing: dict[object, list[Batch]] = defaultdict(list)
    for batch in batches:
        sharing[batch.standards].append(batch)
    yield from sharing.values()


def _verdict(pending: PendingCheck) -> Verdict:
    first, *rest = (pending.assessments[chunk] for chunk in pending.chunks)
    assessment = sum(rest, first)
    standard, findings, dropped = pending.check.standard, [], 0
    for claim in assessment.claims:
        if grading.is_off(standard, claim):
            continue
        if claim.placement == Placement.NEW and claim.location and claim.verified:
            findings.append(_finding(standard, claim, claim.location))
        elif not assessment.error:
            dropped += 1
    notices = []
    if assessment.steering:
        notices.append(_steering_notice(assessment.steering))
    return Verdict(
        tuple(sorted(findings, key=lambda finding: (finding.path, finding.line or 0))),
        error=assessment.error,
        judged_by=assessment.model.name if assessment.model else None,
        cached=pending.cached and not assessment.error,
        dropped=dropped,
        notices=tuple(notices),
    )


def _finding(standard: Standard, claim: Claim, location: Location) -> Finding:
    path, row = location
    severity, is_advisory = grading.grade(standard, claim)
    rule = grading.rule_of(standard, claim) or Rule(standard.id, standard.text, 0)
    return Finding(
        standard.id,
        path,
        line=None if path == WHOLE_CHANGE else row.number,
        severity=severity,
        quote=masked_excerpt(row.text, claim.column),
        message=f"{claim.message} {claim.trigger}".strip(),
        side="new" if row.mark in IN_HEAD else "old",
        column=max(claim.column, 0) + 1,
        fix=claim.fix,
        edit=_edit(claim, row.number),
        dismissed=claim.dismissed,
        rule=rule.id,
        rule_text=rule.text,
        advisory=is_advisory,
        same_as=claim.same_as,
    )


def _edit(claim: Claim, line: int) -> Edit | None:
    if not claim.replacement:
        return None
    return Edit(line, line + claim.replaced_lines - 1, tuple(lines_of(claim.replacement)))


def _steering_notice(location: Location) -> str:
    where = location.path
    if where != WHOLE_CHANGE:
        where += f":{location.row.number}"
    return f"{one_line(where)} seems to address the reviewer: {one_line(location.row.text.strip(), 120)}"
