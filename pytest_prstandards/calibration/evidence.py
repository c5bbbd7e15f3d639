"""Counts, for each rule, what happened in the merged changes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..domain import WHOLE_CHANGE, Finding, Result, Rule, Standard
from .classification import Classification, Kind
from .merged_changes import MergedChange


class Breach(NamedTuple):
    """An open finding on a change that was merged all the same."""

    commit: str
    title: str
    finding: Finding


@dataclass
class Evidence:
    """What history says of one rule. Each count is of changes."""

    standard: Standard
    rule: Rule
    classification: Classification | None  # None if the model could not be asked
    checked: int = 0  # The rule was judged on every file that it covers, or had a finding.
    in_play: int = 0  # of those: one of its keywords is in the added lines or paths, or it had a finding
    merged_over: int = 0  # of those: it had a finding that no waiver covers
    not_judged: int = 0  # A check of it had an error and none a finding, so the change is in no other count.
    breaches: list[Breach] = field(default_factory=list)


def gather_evidence(
    standards: Sequence[Standard], classifications: Mapping[str, Classification], changes: Sequence[MergedChange]
) -> list[Evidence]:
    """Return the evidence for every rule, in the order of the standards."""
    by_standard = {
        standard.id: [Evidence(standard, rule, classifications.get(rule.id)) for rule in standard.rules]
        for standard in standards
    }
    for change in changes:
        added = _added_text(change)
        results: dict[str, list[Result]] = defaultdict(list)
        for result in change.results:
            if result.outcome != "skipped":
                results[result.standard].append(result)
        for standard, of_standard in results.items():
            texts = [added.get(result.path, "") for result in of_standard]
            for evidence in by_standard[standard]:
                if not evidence.rule.is_off:
                    _count(evidence, change, of_standard, texts)
    return [evidence for of_standard in by_standard.values() for evidence in of_standard]


def _count(evidence: Evidence, change: MergedChange, results: Sequence[Result], added: Sequence[str]) -> None:
    """Add one change to a rule's counts. `results` are its standard's, and `added` is the new text that they cover."""
    reported = (finding for result in results for finding in result.findings if finding.dismissed is None)
    findings = [finding for finding in reported if finding.rule == evidence.rule.id]
    if not findings and any(result.error for result in results):
        evidence.not_judged += 1
        return
    evidence.checked += 1
    if findings or _concerns(evidence.classification, added):
        evidence.in_play += 1
    if open_findings := [finding for finding in findings if finding.is_open]:
        evidence.merged_over += 1
        evidence.breaches += [Breach(change.commit, change.pull.title, finding) for finding in open_findings]


def _concerns(classification: Classification | None, added: Sequence[str]) -> bool:
    """Tell whether a rule bears on this new text, as far as its keywords can show that."""
    if classification is None or classification.kind is Kind.NOT_CODE:
        return False
    keywords = classification.keywords
    return not keywords or any(keyword in text for keyword in keywords for text in added)


def _added_text(change: MergedChange) -> dict[str, str]:
    """Return, by a check's path, the path and the added lines in lower case."""
    if not change.run:
        return {}
    texts = {}
    for file in change.run.plan.context.files:
        lines = [line.text for line in file.lines() if line.mark == "+"]
        texts[file.path] = "\n".join([file.path, *lines]).lower()
    texts[WHOLE_CHANGE] = "\n".join([change.pull.title.lower(), change.pull.description.lower(), *texts.values()])
    return texts
