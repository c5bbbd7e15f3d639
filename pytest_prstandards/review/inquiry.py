"""The follow-up questions about one piece: what the model asked to see, and claims that lack a changed line."""

from __future__ import annotations

from dataclasses import replace

from ..providers.base import Model
from ..text import one_line
from . import prompt
from .answers import Answer, Claim
from .batching import Batch, Task
from .lookups import Consultation
from .reading import Said

_LOOKUP_ROUNDS = 2


class Inquiry:
    def __init__(self, model: Model, batch: Batch, task: Task, consultation: Consultation, fail_on: str) -> None:
        self._batch = batch
        self._task = task  # narrowed to the standards that the next follow-up is about
        self.answers = dict.fromkeys(task.standards, Answer(model))
        self._consultation, self._fail_on = consultation, fail_on
        self._corrected: set[str] = set()
        self._rounds = 0

    def take(self, said: Said) -> Batch | None:
        """Note a reply. Returns the follow-up that it calls for."""
        if said.steering:
            self._add(Answer(steering=said.steering))
        claimed = (name for name in self._task.standards if name in said.claims)
        remarks = {name: remark for name in claimed if (remark := self._keep(name, said.claims[name]))}
        wanted = said.lookups if self._rounds < _LOOKUP_ROUNDS else []
        if said.lookups and not wanted:
            self._add(Answer(wanted_more=True))
        if not wanted and not remarks:
            return None
        self._rounds += 1
        self._corrected |= remarks.keys()
        if not wanted:
            self._task = Task(self._task.piece, tuple(remarks))
        self._consultation.serve(wanted)
        self._add(Answer(dependencies=tuple(self._consultation.dependencies)))
        closing = prompt.NO_MORE_LOOKUPS if self._rounds >= _LOOKUP_ROUNDS else ""
        words = prompt.joined([*remarks.values(), closing])
        return replace(
            self._batch, tasks=(self._task,), looked_up=tuple(self._consultation.blocks.values()), remarks=words
        )

    def give_up(self, cause: str) -> None:
        self._add(Answer(error=cause))

    def _add(self, more: Answer) -> None:
        for name in self._task.standards:
            self.answers[name] += more

    def _keep(self, standard: str, claims: list[Claim]) -> str:
        """Add the claims to the standard's answer. Returns what to ask about blocking ones without a changed line."""
        doubtful = [claim for claim in claims if not claim.spot and claim.severity.reaches(self._fail_on)]
        kept = [claim for claim in claims if claim not in doubtful]
        kept += [replace(claim, asked_again=True) for claim in doubtful]
        self.answers[standard] += Answer(claims=tuple(kept))
        if standard not in self._corrected:
            return "\n".join(_remark(standard, claim) for claim in doubtful)
        if invented := next((claim for claim in doubtful if not claim.quotes_old_code), None):
            cause = (
                f"the model twice reported code that is not in the change, saying: {one_line(invented.message, 200)}"
            )
            self.answers[standard] += Answer(error=cause)
        return ""


def _remark(standard: str, claim: Claim) -> str:
    template = prompt.UNCHANGED if claim.quotes_old_code else prompt.NOWHERE
    return template.format(claim=f"a breach of {standard} in the code {prompt.quoted(claim.quote[:100])}")
