"""Before any claim is shown, a focused request tries to refute it."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from ..domain import Standard
from ..providers.base import BadReply, Model, ModelError, TooBig
from ..providers.replies import ask_for
from ..settings import Settings
from ..text import one_line
from . import grading, injection, prompt, second_look_prompt, verification
from .assessment import Assessment, Claim, Placement
from .chunks import Chunk
from .exhibits import Exhibits, Shown
from .lookups import Dependency, LookupBudget, Lookups, Query
from .prompt import Block
from .second_look_prompt import Case, SecondLookReply, Verification

# The claims about one file stay together. Files with few share a request, which pays for the instructions once. More
# claims would make it slow, as a reply is written one verdict after the other.
_CLAIMS_OF_SEVERAL_FILES, _CLAIMS_A_REQUEST = 3, 25
_ROUNDS = 3

Share = Mapping[tuple[Chunk, Standard], Assessment]  # assessments that are reviewed together
_Ask = Callable[[Sequence[Block | str]], Awaitable[SecondLookReply]]


class _Outcome(NamedTuple):
    claim: Claim
    dependencies: Sequence[Dependency] = ()
    failure: str = ""  # why there was no second look


class SecondLook:
    def __init__(self, lookups: Lookups, background: str, settings: Settings) -> None:
        self._lookups, self._background, self._settings = lookups, background, settings
        self._exhibits, self._dependency = Exhibits(lookups), cache(lookups.dependency)

    def due(self, standard: Standard, assessment: Assessment) -> list[Claim]:
        """List the claims that need a look: all that would be shown, and those on old code that could matter."""
        return [claim for claim in assessment.claims if self._is_due(standard, claim)]

    def _is_due(self, standard: Standard, claim: Claim) -> bool:
        if claim.verified or claim.doubt or grading.is_off(standard, claim):
            return False
        if claim.placement == Placement.NEW or claim.is_on_moved_code:
            return True
        return grading.may_block(standard, claim, self._settings.fail_on)

    def shares(self, assessments: Mapping[tuple[Chunk, Standard], Assessment]) -> list[Share]:
        """Divide assessments that have due claims into those that are reviewed together."""
        by_chunk: dict[Chunk, dict[tuple[Chunk, Standard], Assessment]] = defaultdict(dict)
        for (chunk, standard), assessment in assessments.items():
            by_chunk[chunk][chunk, standard] = assessment
        alike: dict[object, list[Share]] = defaultdict(list)
        for own in by_chunk.values():
            shares = alike[self._setting(self._cases(own))]
            if shares and len(self._cases({**shares[-1], **own})) <= _CLAIMS_OF_SEVERAL_FILES:
                shares[-1] = {**shares[-1], **own}
            else:
                shares.append(own)
        return [share for shares in alike.values() for share in shares]

    def _setting(self, cases: Sequence[Case]) -> object:
        """Return all that one file's request would hold besides its code. Files share a request only if that is equal.

        Otherwise an exception that is meant for one file could excuse another.
        """
        chunk = cases[0].chunk
        has_text_that_may_sway = chunk.overview or any(case.assessment.steering for case in cases)
        if has_text_that_may_sway or len(cases) >= _CLAIMS_OF_SEVERAL_FILES:
            return chunk
        standards = frozenset(case.standard for case in cases)
        return standards, *self._competing_rules(cases), self._exhibits.changed_paths(chunk.path)

    async def review(self, preamble: Sequence[Block], assessments: Share) -> Share:
        """Verify the due claims of one share. An assessment gets an error if its look fails or leaves doubt."""
        groups = list(self._groups(assessments))
        looks = await asyncio.gather(*(self._look(preamble, group) for group in groups))
        outcomes: dict[tuple[Chunk, Standard, Claim], _Outcome] = {}
        for group, look in zip(groups, looks, strict=True):
            for case, outcome in zip(group, look, strict=True):
                outcomes[case.chunk, case.standard, case.claim] = outcome
        reviewed = {}
        for (chunk, standard), assessment in assessments.items():
            ours = [outcomes.get((chunk, standard, claim), _Outcome(claim)) for claim in assessment.claims]
            reviewed[chunk, standard] = self._updated(standard, assessment, ours)
        return reviewed

    def _cases(self, share: Share) -> list[Case]:
        return [
            Case(chunk, standard, claim, assessment)
            for (chunk, standard), assessment in share.items()
            for claim in self.due(standard, assessment)
        ]

    def _groups(self, share: Share) -> Iterator[list[Case]]:
        """Group the due claims by the model that made them, so that claims on neighbouring lines share a request."""
        by_model: dict[Model | None, list[Case]] = defaultdict(list)
        for case in sorted(self._cases(share), key=_order):
            by_model[case.assessment.model].append(case)
        for cases in by_model.values():
            for start in range(0, len(cases), _CLAIMS_A_REQUEST):
                yield cases[start : start + _CLAIMS_A_REQUEST]

    def _updated(self, standard: Standard, assessment: Assessment, outcomes: Sequence[_Outcome]) -> Assessment:
        dependencies = [*assessment.dependencies, *(each for outcome in outcomes for each in outcome.dependencies)]
        taken = {(claim.location, claim.rule) for claim in assessment.claims if claim.placement == Placement.NEW}
        claims, error = [], assessment.error
        for before, (claim, _, failure) in zip(assessment.claims, outcomes, strict=True):
            is_a_repeat = before.placement != claim.placement and (claim.location, claim.rule) in taken
            if not is_a_repeat:
                claims.append(claim)
            if failure:
                error = error or f"the model reported a breach, but its second look failed: {failure}"
        updated = replace(assessment, claims=tuple(claims), dependencies=tuple(dict.fromkeys(dependencies)))
        if not error and (doubted := grading.unresolved(standard, updated, self._settings.fail_on)):
            error = f"the model reported a breach ({one_line(doubted.message, 200)}), but {doubted.doubt}"
        return replace(updated, error=error)

    async def _look(self, preamble: Sequence[Block], cases: Sequence[Case], *, brief: bool = False) -> list[_Outcome]:
        """Verify these claims. If that is too much for the model, verify fewer at a time, then with less code."""
        try:
            return await self._verify(preamble, cases, brief)
        except ModelError as error:
            if len(files := _by_chunk(cases)) > 1:  # One file must not sink the claims about another.
                parts: list[Sequence[Case]] = list(files.values())
            elif brief or not isinstance(error, TooBig):
                return [_Outcome(case.claim, failure=str(error)) for case in cases]
            elif len(cases) == 1:
                return await self._look(preamble, cases, brief=True)
            else:
                parts = [cases[: len(cases) // 2], cases[len(cases) // 2 :]]
        looks = await asyncio.gather(*(self._look(preamble, part) for part in parts))
        outcomes = dict(zip(chain(*parts), chain(*looks), strict=True))
        return [outcomes[case] for case in cases]

    async def _verify(self, preamble: Sequence[Block], cases: Sequence[Case], brief: bool) -> list[_Outcome]:
        exhibits = {
            chunk: self._exhibits.for_claims(chunk, [case.claim for case in own], brief=brief)
            for chunk, own in _by_chunk(cases).items()
        }
        settings = self._settings
        budget = LookupBudget(self._lookups, settings.max_reads * len(exhibits), settings.max_searches * len(exhibits))
        for query in dict.fromkeys(query for case in cases for query, _ in case.assessment.dependencies):
            if query.is_lookup:
                budget.add(query)
        evidence = [*preamble, *self._competing_rules(cases), *self._code(exhibits)]
        claims = [second_look_prompt.claim_block(number, case) for number, case in enumerate(cases, 1)]
        ask = self._asker(cases, shows_moved_code=any(shown.has_moved_rows for shown in exhibits.values()))
        reply = await _converse(ask, evidence, claims, budget)
        swayed = await _swayed(ask, [*evidence, *budget.blocks.values(), *claims], reply)

        outcomes: list[_Outcome] = []
        for case, answer in zip(cases, _in_order(reply), strict=True):
            rests_on = [*exhibits[case.chunk].diffs, *_rule_queries(case)]
            if reply.hangs_on_paths:
                rests_on.append(Query("change"))
            if answer.verdict == "upheld":
                claim = verification.upheld(case, answer)
                earlier = [outcome.claim for outcome in outcomes]
                claim = replace(claim, same_as=verification.same_as(answer, claim, cases, earlier))
            else:
                # A dismissal ends with any of the code that was shown.
                rests_on += (query for shown in exhibits.values() for query in (*shown.diffs, *shown.surroundings))
                if answer.claim in swayed or case.assessment.steering:
                    claim = verification.refuted_under_influence(case.claim)
                else:
                    claim = verification.refuted(case.claim, answer)
            outcomes.append(_Outcome(claim, [*budget.dependencies, *map(self._dependency, rests_on)]))
        return outcomes

    def _asker(self, cases: Sequence[Case], *, shows_moved_code: bool) -> _Ask:
        # This request has no control, so only the model that passed one for these claims may take them back.
        model = cases[0].assessment.model
        assert model
        questions = second_look_prompt.questions_for(cases)
        standards = sorted({case.standard for case in cases}, key=lambda standard: standard.id)
        instructions = second_look_prompt.instructions(questions, self._settings)
        system = prompt.joined([instructions, self._background, *map(prompt.standard_text, standards)])
        note = second_look_prompt.MOVED_NOTE if shows_moved_code else ""
        shape, accept = second_look_prompt.reply_shape(questions), partial(_require_complete, cases)
        return lambda parts: ask_for(model, system, prompt.joined([note, *parts]), shape, accept)

    def _code(self, exhibits: Mapping[Chunk, Shown]) -> Iterator[Block]:
        first = next(iter(exhibits))
        if not first.overview:  # That has the paths itself.
            yield self._exhibits.changed_paths(first.path)
        yield from dict.fromkeys(block for shown in exhibits.values() for block in shown.blocks)

    def _competing_rules(self, cases: Sequence[Case]) -> list[Block]:
        """Return the rules of other standards that may bear on these claims."""
        shown = {rule.id for case in cases for rule in prompt.numbered_rules(case.standard)}
        claimed = dict.fromkeys(
            (rule.id, case.chunk.path) for case in cases if (rule := grading.rule_of(case.standard, case.claim))
        )
        others = {rule.id: rule for name, path in claimed for rule in self._lookups.competing_rules.of(name, path)}
        texts = [f"{rule.id}:\n{rule.text}" for rule in others.values() if rule.id not in shown]
        if not texts:
            return []
        return [Block("rules", "\n\n".join(texts), lead="The team's other rules on the same subjects:")]


def _by_chunk(cases: Sequence[Case]) -> dict[Chunk, list[Case]]:
    by_chunk = defaultdict(list)
    for case in cases:
        by_chunk[case.chunk].append(case)
    return by_chunk


def _rule_queries(case: Case) -> list[Query]:
    """Return the query that found the competitors of this claim's rule."""
    rule = grading.rule_of(case.standard, case.claim)
    return [Query("rules", f"{rule.id} {case.chunk.path}")] if rule else []


async def _converse(
    ask: _Ask, evidence: Sequence[Block], claims: Sequence[Block], budget: LookupBudget
) -> SecondLookReply:
    """Ask, serving lookups, until the model gives its verdicts. Raise ModelError if it lacks what it asked for."""
    for rounds_left in reversed(range(_ROUNDS)):
        closing = "" if rounds_left else prompt.NO_MORE_LOOKUPS
        reply = await ask([*evidence, *budget.blocks.values(), *claims, closing])
        if not reply.lookups:
            return reply
        budget.serve(reply.lookups)
        if budget.refusal:
            raise ModelError(budget.refusal)
    raise ModelError(f"it still asked for more context after {_ROUNDS - 1} rounds of lookups")


async def _swayed(ask: _Ask, shown: Sequence[Block], reply: SecondLookReply) -> set[int]:
    """Return the claims that the model refutes only while it sees text that may address it."""
    refuted = {each.claim for each in reply.verdicts if each.verdict == "refuted"}
    if not refuted:
        return set()
    without = [block if block.kind == "rules" else injection.withhold(block) for block in shown]
    if without == list(shown):
        return set()
    again = await ask([*without, second_look_prompt.WITHHELD_NOTE, prompt.NO_MORE_LOOKUPS])
    if again.lookups:
        return refuted
    return refuted - {each.claim for each in again.verdicts if each.verdict == "refuted"}


def _require_complete(cases: Sequence[Case], reply: SecondLookReply) -> SecondLookReply:
    if reply.lookups:
        return reply
    if [each.claim for each in _in_order(reply)] != list(range(1, len(cases) + 1)):
        raise BadReply("it did not give one verdict for each claim")
    if not all(each.explanation.strip() for each in reply.verdicts):
        raise BadReply("it gave no reason")
    for case, answer in zip(cases, _in_order(reply), strict=True):
        names_a_rule = grading.rule_of(case.standard, replace(case.claim, rule=answer.rule))
        if answer.verdict == "upheld" and not names_a_rule:
            raise BadReply("it upheld a claim under a rule that the standard does not have")
    return reply


def _in_order(reply: SecondLookReply) -> list[Verification]:
    return sorted(reply.verdicts, key=lambda answer: answer.claim)


def _order(case: Case) -> tuple[str, int, str]:
    if location := case.claim.location:
        return location.path, location.row.number, case.standard.id
    return case.chunk.path, 0, case.standard.id
