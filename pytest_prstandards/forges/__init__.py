"""Forges and CI systems."""

from .base import CI, Comment, Forge
from .publishing import is_same_gate, last_state, own_comments, publish, status_context
from .registry import connect, token_advice
from .systems import detect

__all__ = [
    "CI",
    "Comment",
    "Forge",
    "connect",
    "detect",
    "is_same_gate",
    "last_state",
    "own_comments",
    "publish",
    "status_context",
    "token_advice",
]
