"""Sets apart a section's rules about titles, descriptions and commits, which no check of one file could judge."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ...domain import Rule, Standard
from ..parsing.markdown import Element, blocks, outline, trimmed
from ..parsing.rules import rules_of

_PULL_REQUEST = r"(?:(?-i:[PM]Rs?)|(?:pull|merge)[ -]requests?)"
_TEXT_PART = r"(?:titles?|descriptions?|bod(?:y|ies)|messages?|summary|subjects?|templates?)"
_PULL_REQUEST_TEXT = (
    rf"\b(?:{_PULL_REQUEST}|commits?)(?:['\u2019]s)?[ -]{_TEXT_PART}\b|\bconventional[ -]commits?\b"
    rf"|\b{_TEXT_PART} of (?:the|a|an|your|each|every) (?:{_PULL_REQUEST}|commit)\b"
    rf"|\b(?:each|every|all) commits?\b|\bcommits (?:must|should)\b|\bsigned-off-by\b|\bco-authored-by\b"
)
_RULE = re.compile(_PULL_REQUEST_TEXT, re.IGNORECASE)
_HEADING = re.compile(
    rf"{_PULL_REQUEST_TEXT}|^\W*(?:(?:git|writing|creating|opening|submitting)(?: a)? )?(?:commits?|{_PULL_REQUEST})"
    rf"(?: (?:and|&) (?:commits?|{_PULL_REQUEST}))?"
    r"(?: (?:creation|format|style|conventions|guidelines|instructions|requirements|rules))*\W*$",
    re.IGNORECASE,
)
_MAY_BE_THERE = re.compile(r"(?i:commit|request|-by\b)|[PM]R")


class _Part(NamedTuple):
    """The lines from one heading to the next."""

    lines: range
    is_about_the_pull_request: bool  # by its heading or one above it


def split_by_scope(standard: Standard, headings: Sequence[str]) -> tuple[Standard, Standard | None]:
    """The standard under its own id and, if its rules are of both kinds, a second one for the pull request.

    `headings` are those above the standard's text.
    """
    if standard.scope == "pull-request" or not _MAY_BE_THERE.search("\n".join([*headings, standard.text])):
        return standard, None
    parts = list(_parts(standard.text, any(map(_is_a_pull_request_heading, headings))))
    by_heading = {line for part in parts if part.is_about_the_pull_request for line in part.lines}
    lists = list(_introduced_lists(standard.text))
    for lead_in, items in lists:
        if _mentions_pull_request_text(lead_in.text) or _is_a_pull_request_heading(lead_in.text):
            by_heading.update(range(items.start, items.end))
    for_files: list[Rule] = []
    for_the_pull_request: list[Rule] = []
    for rule in rules_of(standard):
        if rule.line in by_heading or _mentions_pull_request_text(rule.text):
            for_the_pull_request.append(rule)
        else:
            for_files.append(rule)

    if not for_the_pull_request:
        return standard, None
    if not for_files:
        return replace(standard, scope="pull-request"), None
    second = replace(
        standard,
        id=f"{standard.id}/pull-request",
        text=_text_with(standard.text, parts, lists, kept=for_the_pull_request, removed=for_files),
        scope="pull-request",
    )
    return replace(
        standard, text=_text_with(standard.text, parts, lists, kept=for_files, removed=for_the_pull_request)
    ), second


def _mentions_pull_request_text(text: str) -> bool:
    return _RULE.search(" ".join(text.split())) is not None


def _is_a_pull_request_heading(text: str) -> bool:
    return _HEADING.search(" ".join(text.split())) is not None


def _parts(text: str, is_about_the_pull_request: bool) -> Iterator[_Part]:
    headings = {block.start: block for block in blocks(text) if block.kind == "heading"}
    enclosing = [(0, is_about_the_pull_request)]  # the level of each heading above, and what it is about
    for start, end in pairwise(sorted({0, *headings, text.count("\n") + 1})):
        if heading := headings.get(start):
            enclosing = [each for each in enclosing if each[0] < heading.level]
            enclosing.append((heading.level, enclosing[-1][1] or _is_a_pull_request_heading(heading.text)))
        yield _Part(range(start, end), enclosing[-1][1])


def _introduced_lists(text: str) -> Iterator[tuple[Element, Element]]:
    """Each paragraph that ends in a colon or in bold, with the list below it."""
    for first, second in pairwise(outline(text)):
        if first.kind == "paragraph" and second.kind == "list" and first.text.endswith((":", "**", "__")):
            yield first, second


def _text_with(
    text: str,
    parts: Sequence[_Part],
    lists: Sequence[tuple[Element, Element]],
    kept: Sequence[Rule],
    removed: Sequence[Rule],
) -> str:
    """`text` without the `removed` rules, and without the headings and examples that only they were under."""
    lines = text.split("\n")
    kept_lines, removed_lines = _lines_of(kept), _lines_of(removed)
    for lead_in, items in lists:  # A bullet may mean the opposite without its lead-in.
        lead_in_lines = set(range(lead_in.start, lead_in.end))
        if not kept_lines.isdisjoint(range(items.start, items.end)):
            removed_lines -= lead_in_lines
        elif kept_lines.isdisjoint(lead_in_lines):
            removed_lines |= lead_in_lines
    numbers = []
    is_kept = True
    for part in parts:
        if not kept_lines.isdisjoint(part.lines):
            is_kept = True
        elif not removed_lines.isdisjoint(part.lines):
            is_kept = False
        if is_kept:  # A part without rules, such as an example, goes the way of the part before it.
            numbers += [number for number in part.lines if number not in removed_lines]
        elif part.lines.start == 0 and 0 not in removed_lines and lines[0].startswith("#"):
            numbers.append(0)  # the section's own heading
    return trimmed("\n".join(lines[number] for number in numbers))


def _lines_of(rules: Sequence[Rule]) -> set[int]:
    return {rule.line + offset for rule in rules for offset in range(rule.text.count("\n") + 1)}
