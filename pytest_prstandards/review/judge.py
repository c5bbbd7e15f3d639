"""Gets one batch judged: follow-up questions, smaller requests where one fails, and the fallback model."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from ..providers.base import BadReply, CutOff, Model, ModelError, Refused, TooBig
from ..providers.replies import ask_for
from ..settings import Settings
from . import prompt, reading
from .answers import Answer, Claim
from .batching import Batch, Task
from .control import ControlMissed
from .inquiry import Inquiry
from .lookups import Consultation, Lookups
from .pieces import Piece

Answers = dict[tuple[Piece, str], Answer]  # by piece and standard id


class Judge:
    def __init__(self, models: Sequence[Model], lookups: Lookups, settings: Settings) -> None:
        self._models, self._lookups, self._settings = models, lookups, settings
        self._proven: set[Model] = set()  # those that have passed a control
        self._trials: dict[Model, asyncio.Future[str | None]] = {}

    async def judge(self, batch: Batch) -> Answers:
        answers: Answers = {}
        for model in self._models:
            for key, answer in (await self._judge(model, batch)).items():
                first = answers.get(key, Answer())
                if first.error and answer.error:
                    answer = replace(answer, error=f"{first.error}; and the fallback: {answer.error}")
                answers[key] = answer + _placed(first.model, first.claims)
            failed = (
                Task(task.piece, tuple(name for name in task.standards if answers[task.piece, name].error))
                for task in batch.tasks
            )
            if not (batch := batch.with_tasks(task for task in failed if task.standards)).tasks:
                break
        return answers

    async def _judge(self, model: Model, batch: Batch) -> Answers:
        if (trial := self._trials.get(model)) and model not in self._proven and (unfit := await trial):
            return _failed(batch.tasks, unfit)
        try:
            said = await self._ask(model, batch)
        except (BadReply, TooBig) as error:
            return await self._in_parts(model, batch, error)
        except ModelError as error:
            return _failed(batch.tasks, str(error))
        if len(batch.tasks) > 1 and any(part.steering for part in said.values()):
            return await self._apart(model, batch, said)
        settled = (self._settle(model, batch, task, said[task.piece]) for task in batch.tasks)
        return _merged(await asyncio.gather(*settled))

    async def _ask(self, model: Model, batch: Batch) -> dict[Piece, reading.Said]:
        said = await ask_for(model, batch.system, batch.user, prompt.Reply, partial(reading.read, batch))
        self._proven.add(model)
        return said

    async def _apart(self, model: Model, batch: Batch, said: dict[Piece, reading.Said]) -> Answers:
        """A file that addresses the reviewer may have swayed the others' verdicts: ask again without it."""
        steering = [task for task in batch.tasks if said[task.piece].steering]
        others = [task for task in batch.tasks if not said[task.piece].steering]
        work = [self._settle(model, batch, task, said[task.piece]) for task in steering]
        if others:
            work.append(self._judge(model, batch.with_tasks(others)))
        answers = _merged(await asyncio.gather(*work))
        for task in others:
            for name in task.standards:
                answers[task.piece, name] += _placed(model, said[task.piece].claims.get(name, ()))
        return answers

    async def _in_parts(self, model: Model, batch: Batch, error: ModelError) -> Answers:
        if model not in self._proven:
            if model not in self._trials:
                self._trials[model] = asyncio.ensure_future(self._trial(model, batch))
            if unfit := await self._trials[model]:
                return _failed(batch.tasks, unfit)
        parts = batch.by_files()
        if isinstance(error, TooBig):
            mostly_standards = len(batch.system) > 2 * len(batch.user)
            parts = (mostly_standards and batch.by_standards()) or parts or batch.by_lines() or batch.by_standards()
        if not parts:
            return _failed(batch.tasks, _unusable(model, error))
        results = await asyncio.gather(*(self._judge(model, part) for part in parts))
        if len(batch.tasks) > 1:
            return _merged(results)
        whole = batch.tasks[0].piece
        return _merged({(whole, name): answer} for result in results for (_, name), answer in result.items())

    async def _trial(self, model: Model, batch: Batch) -> str | None:
        """Why the model can judge nothing, found by a request with the control alone. Splitting would be a waste."""
        try:
            await self._ask(model, Batch("", (), "", ()))
        except ControlMissed as error:
            return f"{model.name} is too weak to judge: {error}. Choose a stronger model with --pr-model"
        except Refused as error:
            return str(error)
        except (BadReply, CutOff) as error:
            return f"{model.name} is too weak to judge, or does not answer in the schema: {error}. Try another model"
        except ModelError as error:
            return str(error)
        return None

    async def _settle(self, model: Model, batch: Batch, task: Task, said: reading.Said) -> Answers:
        inquiry = Inquiry(model, batch, task, Consultation(self._lookups, self._settings), self._settings.fail_on)
        while follow_up := inquiry.take(said):
            try:
                said = (await self._ask(model, follow_up))[task.piece]
            except ModelError as error:
                inquiry.give_up(_unusable(model, error))
                break
        return {(task.piece, name): answer for name, answer in inquiry.answers.items()}


def _unusable(model: Model, error: ModelError) -> str:
    if isinstance(error, ControlMissed):
        return f"{model.name} did not judge this: {error}. The model is too weak, or the change talks it into silence"
    return f"{model.name} gave no usable reply: {error}" if isinstance(error, BadReply) else str(error)


def _placed(model: Model | None, claims: Iterable[Claim]) -> Answer:
    """What an earlier reply found is not lost when the question is put again."""
    return Answer(model, tuple(claim for claim in claims if claim.spot))


def _failed(tasks: Iterable[Task], cause: str) -> Answers:
    answer = Answer(error=cause)
    return {(task.piece, name): answer for task in tasks for name in task.standards}


def _merged(parts: Iterable[Answers]) -> Answers:
    merged: Answers = {}
    for part in parts:
        for key, answer in part.items():
            merged[key] = merged[key] + answer if key in merged else answer
    return merged
