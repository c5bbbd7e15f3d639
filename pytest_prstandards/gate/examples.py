"""A standard's good and bad examples, as checks of the standard itself."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..change import whole_text
from ..domain import Change, ChangedFile, Check, Example, Finding, Library, Severity, Standard, Verdict
from ..review.lookups import Lookups
from ..review.reviewer import Deliver, Reviewer
from ..review.work import Subject
from .plan import Plan


def plan_examples(library: Library) -> Plan:
    checks = [_check(standard, example) for standard in library.standards for example in standard.examples]
    bare = [standard.id for standard in library.standards if not standard.examples]
    notices = (f"These standards have no examples: {', '.join(bare)}.",) if bare else ()
    return Plan(_subject(library, ()), checks, notices)


async def review_examples(
    checks: Sequence[Check], library: Library, reviewer: Callable[[Subject], Reviewer], deliver: Deliver
) -> None:
    """Each example is a change of its own, so that no other one gives the answer away."""

    async def review(check: Check) -> None:
        assert check.file
        judged = replace(check, file=None, files=(check.file,)) if check.standard.scope == "pull-request" else check
        subject = _subject(library, (check.file,))
        await reviewer(subject).review([judged], lambda _, verdict: deliver(check, _graded(check, verdict)))

    await asyncio.gather(*map(review, checks))


def _check(standard: Standard, example: Example) -> Check:
    file = ChangedFile(example.path, "added", whole_text(example.code, "+"))
    return Check(replace(standard, text=example.standard_text, paths=(), examples=(example,)), example.name, file)


def _subject(library: Library, files: tuple[ChangedFile, ...]) -> Subject:
    change = Change("", None, files)
    return Subject(change, files, None, library, Lookups(None, change, bool))


def _graded(check: Check, verdict: Verdict) -> Verdict:
    (example,) = check.standard.examples
    flagged = [finding for finding in verdict.findings if finding.dismissed is None]
    if verdict.error or verdict.skip or example.good != bool(flagged):
        return replace(verdict, findings=())
    if example.good:
        fix = "Reword the standard so that it allows this, or correct the example."
        wrong = [replace(found, message=f"The good example was flagged: {found.message}") for found in flagged]
    else:
        fix = "Say more plainly in the standard what is wrong here, or correct the example."
        dismissed = next((f" The second look said: {found.dismissed}" for found in verdict.findings), "")
        message = f"The bad example was not flagged.{dismissed}"
        wrong = [Finding(check.standard.id, check.path, None, Severity.CRITICAL, example.code.strip(), message)]
    findings = (replace(found, path=check.path, fix=fix, replacement=None, blocking=True) for found in wrong)
    return replace(verdict, findings=tuple(findings))
