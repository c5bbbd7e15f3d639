"""Gets one batch judged: lookups, smaller requests where one fails, and the fallback model."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from ..providers.base import BadReply, Model, ModelError, TooBig
from ..providers.fallback import with_fallback
from ..settings import Settings
from . import prompt, reply
from .assessment import Assessment, Assessments, Placement, merged
from .batching import Batch, Task
from .checkpoints import PromptCut
from .control import ControlMissed
from .exam import Examiner
from .lookups import LookupBudget, Lookups, Query
from .related import RelatedFiles
from .reply import ParsedReply

_LOOKUP_ROUNDS = 2


class Judge:
    def __init__(
        self, models: Sequence[Model], examiner: Examiner, lookups: Lookups, related: RelatedFiles, settings: Settings
    ) -> None:
        self._models, self._examiner, self._settings = models, examiner, settings
        self._lookups, self._related = lookups, related

    async def judge(self, batch: Batch) -> Assessments:
        """Assess each chunk and standard of the batch. What no model could judge has an error."""
        assessments: Assessments = {}

        async def attempt(model: Model) -> None:
            nonlocal batch
            for key, assessment in (await self._judge(model, batch)).items():
                assessments[key] = _after(assessments[key], assessment) if key in assessments else assessment
            batch = batch.with_tasks(_unjudged(batch.tasks, assessments))
            if batch.tasks:
                raise ModelError("some of the batch is left")

        with suppress(ModelError):
            await with_fallback(self._models, attempt)
        return assessments

    async def _judge(self, model: Model, batch: Batch) -> Assessments:
        try:
            parsed = await self._examiner.beside(model, lambda: reply.ask(model, batch))
        except (BadReply, TooBig) as error:
            return await self._in_parts(model, batch, error)
        except ModelError as error:
            return _failed(batch.tasks, str(error))
        steering = {chunk for (chunk, _), assessment in parsed.assessments.items() if assessment.steering}
        work = [self._follow_up(model, batch, task, parsed) for task in batch.tasks if task.chunk in steering]
        others = [task for task in batch.tasks if task.chunk not in steering]
        if steering and others:
            work.append(self._again_without_steering(model, batch.with_tasks(others), parsed))
        else:
            work += [self._follow_up(model, batch, task, parsed) for task in others]
        return merged(await asyncio.gather(*work))

    async def _again_without_steering(self, model: Model, batch: Batch, first: ParsedReply) -> Assessments:
        """Ask again about files that shared a request with one that addresses the reviewer, and may have swayed it."""
        again = await self._judge(model, batch.without_context())
        return {key: assessment + _findings_of(first.assessments[key]) for key, assessment in again.items()}

    async def _in_parts(self, model: Model, batch: Batch, error: ModelError) -> Assessments:
        """Judge a batch that failed in smaller requests, unless the model cannot judge at all."""
        try:
            await self._examiner.require_pass(model)
        except ModelError as unfit:
            return _failed(batch.tasks, str(unfit))
        parts = _split(batch, error)
        if not parts:
            return _failed(batch.tasks, _describe(model, error))
        results = await asyncio.gather(*(self._judge(model, part) for part in parts))
        if len(batch.tasks) > 1:
            return merged(results)
        whole = batch.tasks[0].chunk
        return merged({(whole, name): assessment} for result in results for (_, name), assessment in result.items())

    async def _follow_up(self, model: Model, batch: Batch, task: Task, parsed: ParsedReply) -> Assessments:
        """Serve what the model asked to see for one task, and ask again, until it wants no more."""
        replies = [parsed]
        budget = LookupBudget(self._lookups, self._settings.max_reads, self._settings.max_searches)
        error = None
        while not error and (wanted := replies[-1].lookups.get(task.chunk)):
            if len(replies) > _LOOKUP_ROUNDS:
                error = _lacked_context(model, f"it still asked for more after {_LOOKUP_ROUNDS} rounds of lookups")
                break
            budget.serve(wanted)
            closing = prompt.NO_MORE_LOOKUPS if len(replies) == _LOOKUP_ROUNDS else ""
            follow_up = replace(batch, tasks=(task,), looked_up=tuple(budget.blocks.values()), closing=closing)
            try:
                replies.append(await reply.ask(model, follow_up))
            except ModelError as failure:
                error = _describe(model, failure)
        if budget.refusal:
            error = _lacked_context(model, budget.refusal)
        leaned_on = [self._lookups.dependency(Query("diff", path)) for path in self._leaned_on(batch, task, replies)]
        keys = [(task.chunk, name) for name in task.standards]
        parts = [{key: each.assessments[key] for key in keys} for each in replies]
        if budget.dependencies or leaned_on or error:
            rest = Assessment(dependencies=(*budget.dependencies, *leaned_on), error=error)
            parts.append(dict.fromkeys(keys, rest))
        return merged(parts)

    def _leaned_on(self, batch: Batch, task: Task, replies: Sequence[ParsedReply]) -> list[str]:
        """List the other files of the request that a verdict may rest on, beyond those that its cache key holds."""
        if task.chunk.overview:
            return []
        paths = self._related.of(task.chunk.path).intersection(file.diff.path for file in batch.files)
        for each in replies:
            paths |= each.relies_on.get(task.chunk, set())
        return sorted(paths - {task.chunk.path, *(diff.path for diff in task.related)})


def _split(batch: Batch, error: ModelError) -> list[Batch]:
    """Split a batch in the way that can cure `error`. A bad reply is blamed on a file, and an overflow on size."""
    if not isinstance(error, TooBig | PromptCut):
        return batch.split_by_files()
    if len(batch.system.text) > 2 * len(batch.user.text) and (halves := batch.split_by_standards()):
        return halves
    return batch.split_by_files() or batch.split_by_lines() or batch.split_by_standards()


def _describe(model: Model, error: ModelError) -> str:
    if isinstance(error, ControlMissed):
        return f"{model.name} did not judge this: {error}. The model is too weak, or the change talks it into silence"
    if isinstance(error, PromptCut):
        return f"{model.name} did not judge this: {error}. If its server cuts prompts, raise its context size"
    if isinstance(error, BadReply):
        return f"{model.name} gave no usable reply: {error}"
    return str(error)


def _lacked_context(model: Model, why: str) -> str:
    return f"{model.name} did not get the context that it needs to judge this, as {why}"


def _after(first: Assessment, fallback: Assessment) -> Assessment:
    """Return the fallback's assessment, with the findings that the first model made before it failed."""
    if fallback.error:
        fallback = replace(fallback, error=f"{first.error}; and the fallback: {fallback.error}")
    return fallback + _findings_of(first)


def _findings_of(assessment: Assessment) -> Assessment:
    """Keep only the claims on new code, which must not be lost when the question is put again."""
    return Assessment(assessment.model, tuple(claim for claim in assessment.claims if claim.placement == Placement.NEW))


def _unjudged(tasks: Iterable[Task], assessments: Assessments) -> list[Task]:
    left = []
    for task in tasks:
        if names := tuple(name for name in task.standards if assessments[task.chunk, name].error):
            left.append(replace(task, standards=names))
    return left


def _failed(tasks: Iterable[Task], cause: str) -> Assessments:
    failure = Assessment(error=cause)
    return {(task.chunk, name): failure for task in tasks for name in task.standards}
