"""Secrets are read here, so that every output can be cleared of them."""

import os

_known: set[str] = set()
_SHORTEST = 8  # Hiding a placeholder such as "x" would garble every message.


def read(variable: str) -> str | None:
    """The variable's value without the line end that a pasted secret often has; None if it is unset or empty."""
    value = os.environ.get(variable, "").strip()
    return remember(value) if value else None


def remember(secret: str) -> str:
    if len(secret) >= _SHORTEST:
        _known.add(secret)
    return secret


def scrub(text: str) -> str:
    for secret in tuple(_known):
        text = text.replace(secret, "***")
    return text
