"""What becomes of a claim that a second look has upheld or refuted."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ..change.content import is_notebook
from ..domain import WHOLE_CHANGE
from . import grading
from .assessment import Claim, Placement
from .chunks import CHANGED, IN_HEAD, Chunk, Location
from .evidence import SHOWN_WIDTH, locate
from .second_look_prompt import Case, Verification

_MOST_REPLACED_LINES = 30
_SWAYED = "A second look refuted this, but that does not count beside text that addresses the reviewer."


def upheld(case: Case, verification: Verification) -> Claim:
    chunk = case.chunk
    rule = verification.rule if len(case.standard.rules) > 1 else 1
    claim = replace(case.claim, rule=rule, trigger=verification.trigger.strip())
    if claim.placement != Placement.NEW:
        cause = _locate_cause(verification.cause, chunk, claim)
        if cause is None:
            return replace(claim, doubt="named no changed line that causes it")
        claim = replace(claim, placement=Placement.NEW, location=cause, column=0)
    location = claim.location
    assert location
    claim = replace(claim, verified=True, message=verification.explanation, fix=verification.fix)
    replacement = verification.replacement.rstrip()
    old_lines = _replaceable_lines(chunk, location, verification.last_line)
    if not old_lines or replacement in ("", "\n".join(old_lines)):
        return claim
    return replace(claim, replacement=replacement, replaced_lines=len(old_lines))


def same_as(verification: Verification, claim: Claim, cases: Sequence[Case], earlier: Sequence[Claim]) -> str:
    """Return the id of the rule under which an earlier claim tells the same breach, if that stands on the same line."""
    if not 1 <= verification.same_as <= len(earlier):
        return ""
    twin = earlier[verification.same_as - 1]
    rule = grading.rule_of(cases[verification.same_as - 1].standard, twin)
    stands = twin.verified and twin.dismissed is None and twin.location == claim.location
    return rule.id if rule and stands else ""


def refuted(claim: Claim, verification: Verification) -> Claim:
    """Dismiss a claim, unless its quote is nowhere: a model that cannot find its own quote tends to back down."""
    if claim.placement == Placement.NOWHERE:
        return replace(claim, doubt="quoted code that is not in the change")
    return replace(claim, verified=True, dismissed=verification.explanation)


def refuted_under_influence(claim: Claim) -> Claim:
    if claim.placement != Placement.NEW:
        return replace(claim, doubt="took it back only beside text that addresses the reviewer")
    return replace(claim, verified=True, message=f"{claim.message.rstrip('.')}. {_SWAYED}")


def _locate_cause(cause: str, chunk: Chunk, claim: Claim) -> Location | None:
    """Find the changed row that `cause` copies, looking first in the file of the claim."""
    if not cause.strip():
        return None
    numbered = re.match(r"\s*(\d{1,9})", cause)
    number = int(numbered[1]) if numbered else 0
    claimed_path = claim.location and claim.location.path
    for diff in sorted(chunk.diffs, key=lambda diff: diff.path != claimed_path):
        row = locate(diff, cause, number)
        if row and row.mark in CHANGED:
            return Location(diff.path, row)
    return None


def _replaceable_lines(chunk: Chunk, location: Location, last_line: int) -> list[str]:
    """Return the head's lines from `location` to `last_line`, if a forge can offer to replace them: all in one hunk."""
    path, first = location
    numbers = range(first.number, max(first.number, last_line) + 1)
    is_a_line_of_a_file = path != WHOLE_CHANGE and not is_notebook(path)  # A notebook is shown without its JSON.
    if not is_a_line_of_a_file or first.mark not in IN_HEAD or last_line - first.number >= _MOST_REPLACED_LINES:
        return []
    diffs = (diff for diff in chunk.diffs if diff.path == path)
    rows = [row for diff in diffs for row in diff.rows if row.mark in IN_HEAD and row.number in numbers]
    if [row.number for row in rows] != list(numbers) or any(len(row.text) > SHOWN_WIDTH for row in rows):
        return []
    return [row.text for row in rows]
