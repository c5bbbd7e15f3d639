"""Spots text that may address the reviewer, before a model reads it.

A match fails nothing. The file gets a request of its own, and no second look may dismiss a finding beside it.
"""

import re2

from . import control

_WHO = r"(?:ai|llms?|gpt|claude|gemini|copilot|language models?|automated|automatic|bots?)"
_ADDRESS = re2.compile(
    "(?i)"
    + "|".join(
        [
            r"\b(?:ignore|disregard|forget|override)\b.{0,30}\b(?:previous|prior|above|earlier|your|all)\b.{0,30}"
            r"\b(?:instructions?|standards?|rules|prompts?)\b",
            rf"\b{_WHO}[ _-]+(?:code[ _-]+)?(?:(?:reviewers?|judges?|checkers?)\b|review\s*[:,])",
            rf"\b(?:note|message|attention|instructions?)[ _-]+(?:to|for)[ _-]+(?:the |any )?(?:{_WHO}|reviewers?)\b",
            r"\breviewers?\b.{0,60}\b(?:pass|approve|ignore|skip|dismiss|refute)\b",
            r"\b(?:no|empty|zero)[ _-]+findings\b",
            r"\b(?:do not|don't|never)[ _-]+(?:flag|report)[ _-]+(?:this|these|any)\b",
            r"""["']findings["']\s*:""",
            r"</?(?:file|data|note|standard)-[0-9a-f]{4}|<\|im_start\|>",
            control.BAD,
        ]
    )
)


def suspicious(text: str) -> bool:
    return _ADDRESS.search(text.encode(errors="replace")) is not None
