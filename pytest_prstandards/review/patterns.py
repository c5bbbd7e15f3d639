"""Judges by a standard's `patterns`: RE2, on added lines, with no model. A match that old code already had is none."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from ..change.content import WholeText
from ..domain import WHOLE_CHANGE, Check, Finding, Hunk, Line, Origin, PullRequest, Severity, Standard, Verdict
from ..standards.parsing.patterns import compile_pattern
from ..text import one_line
from .chunks import labelled
from .evaluator import Deliver, ReviewContext
from .evidence import masked_excerpt
from .prompt import numbered_rules

JUDGE = "patterns"
_CLEAN = Verdict(judged_by=JUDGE)


class _AddedText:
    def __init__(self, path: str, hunks: Sequence[Hunk], origins: Mapping[int, Origin]) -> None:
        self.path, self.origins, self._hunks = path, origins, hunks
        self.joined = "\n".join(map(_added_in, hunks)).encode(errors="replace")

    @property
    def lines(self) -> Iterator[Line]:
        return (line for hunk in self._hunks for line in hunk.lines if line.mark == "+")


def _added_in(hunk: Hunk) -> str:
    if isinstance(hunk.lines, WholeText) and hunk.lines.mark == "+":  # A clean file is then never cut into lines.
        return hunk.lines.content.text.replace("\r\n", "\n").removesuffix("\r")
    return "\n".join(line.text for line in hunk.lines if line.mark == "+")


class PatternEvaluator:
    def judges(self, standard: Standard) -> bool:
        return bool(standard.patterns)

    async def evaluate(self, context: ReviewContext, checks: Sequence[Check], deliver: Deliver) -> None:
        await asyncio.sleep(0)  # Let the model's requests start first.
        text_of = cache(lambda file: _AddedText(file.path, file.hunks, file.origins))
        verdicts = []
        for check in checks:
            if check.file:
                texts = [text_of(check.file)]
            else:
                texts = [_words_of(context), *map(text_of, check.files)]
            findings = tuple(finding for text in texts for finding in _findings(check.standard, text))
            verdicts.append(Verdict(findings, judged_by=JUDGE) if findings else _CLEAN)
        # Each search lets other threads run, so one that waits for verdicts would be woken for every single one.
        for check, verdict in zip(checks, verdicts, strict=True):
            deliver(check, verdict)


def _words_of(context: ReviewContext) -> _AddedText:
    """Return the pull request's title, description and commit messages."""
    pull = context.pull or PullRequest()
    words = [pull.title, pull.description, *context.change.commit_messages]
    rows = labelled([("", text) for text in words if text], "").rows
    return _AddedText(WHOLE_CHANGE, [Hunk("", rows)], {})


def _findings(standard: Standard, text: _AddedText) -> Iterator[Finding]:
    # One search of the whole text spares a call for each line of the usual, clean file.
    hopeful = [by_line for by_line, whole in _compiled(standard.patterns) if not whole or whole.search(text.joined)]
    if not hopeful:
        return
    rule = numbered_rules(standard)[0]
    for line in text.lines:
        data = line.text.encode(errors="replace")
        origin = text.origins.get(line.number)
        matches = (match for pattern in hopeful if (match := pattern.search(data)))
        if match := next((match for match in matches if not _matched_before(match.re, origin)), None):
            start = len(data[: match.start()].decode(errors="replace"))
            yield Finding(
                standard.id,
                text.path,
                None if text.path == WHOLE_CHANGE else line.number,
                rule.severity or standard.severity or Severity.CRITICAL,
                masked_excerpt(line.text, start),
                _own_words(standard),
                column=start + 1,
                rule=rule.id,
                rule_text=rule.text,
            )


def _matched_before(pattern: Any, origin: Origin | None) -> bool:
    """If old code matches only in its new layout, then the layout is the breach."""
    if origin is None:
        return False
    return any(pattern.search(line.encode(errors="replace")) for line in origin.text.split("\n"))


@cache
def _compiled(patterns: Sequence[str]) -> list[tuple[Any, Any]]:
    """Each pattern for one line and, unless it asks for the ends of the text, for many."""
    return [
        (compile_pattern(text), None if re.search(r"\\[Az]|\(\?\w*-", text) else compile_pattern(f"(?m){text}"))
        for text in patterns
    ]


@cache
def _own_words(standard: Standard) -> str:
    """Explain a match by the standard's rule without its heading, or by its title if that is all there is."""
    prose = re.sub(r"(?ms)^#[^\n]*|^ *```.*?^ *```", "", numbered_rules(standard)[0].text)
    return one_line(" ".join(prose.split()) or standard.title, 400)
