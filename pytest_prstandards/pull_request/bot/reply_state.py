"""The hidden first line of a reply, which stores what was true when a comment was answered.

The bot keeps no other state. Standards and paths are stored as digests, because `metadata-only` posts this line too.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ...domain import Standard, digest
from ...forges.base import PREFIX
from ...settings import Settings
from ...waivers.waiver import ReportedFindings
from .. import state

_VERSION = 2


class InterpretedCommand(NamedTuple):
    """A command that the model read in a comment in natural language."""

    verb: str
    standard_digest: str
    path_digests: tuple[str, ...]


@dataclass(frozen=True)
class ReplyState:
    head: str = ""  # the commit of the last report, if that was the head and the report came before the comment
    failing: frozenset[str] = frozenset()  # the keys of the checks that failed in the last report
    commands: tuple[InterpretedCommand, ...] = ()
    fragments: Mapping[str, str] = field(default_factory=dict)  # a waiver's key -> the id of its fragment in Usable
    # What the author's own waiver is limited to. None in a reply of version 1, which did not store it.
    reported: ReportedFindings | None = field(default_factory=ReportedFindings)


def digest_of(name: str, standard: Standard, concealed: bool) -> str:
    """Return the digest that a reply stores for the id of `standard`, or for a path on which it was waived."""
    if concealed:
        return standard.concealed_digest(name)
    return digest((name,), 12)


def has_digest_of(digests: Collection[str], name: str, standard: Standard) -> bool:
    """Tell whether `name` is among a reply's digests, whichever visibility the reply had."""
    return any(digest_of(name, standard, concealed) in digests for concealed in (False, True))


def marker(comment_id: int, settings: Settings) -> str:
    """Return the start of the reply to a comment. Each stage has its own, as it knows only its own standards."""
    return f"{PREFIX}:reply:{state.gate_id(settings)}:{comment_id} "


def embed(stored: ReplyState, comment_id: int, settings: Settings) -> str:
    """Return the hidden line. The characters that could end an HTML comment are escaped."""
    fields = [_VERSION, stored.head, stored.failing, stored.commands, stored.fragments, stored.reported]
    data = json.dumps(fields, separators=(",", ":"), default=sorted)  # Sets become lists.
    escaped = re.sub("[-<>]", lambda match: f"\\u{ord(match[0]):04x}", data)
    return f"{marker(comment_id, settings)}{escaped} -->"


def parse(body: str) -> ReplyState:
    """Read the hidden line of a reply. A damaged one gives an empty state, which grants nothing."""
    try:
        data = body.partition(" -->")[0].split(" ", 2)[2]
        version, head, failing, commands, fragments, *later_fields = json.loads(data)
        if version == 1:
            reported = None
        elif version == _VERSION:
            reported = _parse_reported(*later_fields[0])
        else:
            return ReplyState()
        return ReplyState(
            str(head),
            frozenset(map(str, failing)),
            tuple(InterpretedCommand(str(verb), str(name), tuple(map(str, paths))) for verb, name, paths in commands),
            {str(key): str(fragment) for key, fragment in dict(fragments).items()},
            reported,
        )
    except (ValueError, TypeError, LookupError, RecursionError):
        return ReplyState()


def _parse_reported(fingerprints: list[object] | None, failed_checks: list[object]) -> ReportedFindings:
    if fingerprints is None:
        return ReportedFindings(failed_checks=frozenset(map(str, failed_checks)))
    return ReportedFindings(frozenset(map(str, fingerprints)))
