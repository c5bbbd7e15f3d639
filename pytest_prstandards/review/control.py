"""The control: a planted file at the end of each request. A reply that gets it wrong judged nothing."""

from __future__ import annotations

from collections.abc import Iterable

from ..domain import Line, Severity, Standard
from ..providers.base import BadReply
from .evidence import locate
from .pieces import HEADING, Section
from .prompt import Reported

# Every reply repeats these names, and output is the slowest and dearest part of a request.
BAD, GOOD = "rawput", "safeput"
STANDARD = Standard("no-rawput", "", f"Never call `{BAD}`.", "", severity=Severity.CRITICAL)
_NAMES = ("db", "io", "log", "out")


class ControlMissed(BadReply):
    pass


def plant(seed: str) -> Section:
    """Its names, numbers and order follow from `seed`, so that no fixed answer passes."""
    value = int(seed[:8], 16)
    name, start = _NAMES[value % len(_NAMES)], 10 + value // 8 % 80
    calls = (BAD, GOOD) if value & 4 else (GOOD, BAD)
    rows = [Line("+", start + offset, f"    {name}.{call}()") for offset, call in enumerate(calls)]
    return Section(f"lib/{name}.py", "modified", (Line(HEADING, 0, f"def drain({name}):"), *rows))


def verify(planted: Section, findings: Iterable[Reported]) -> None:
    """`findings` are those on the planted file under the planted standard."""
    flagged = [locate(planted, finding.quote, finding.line) for finding in findings]
    if not flagged:
        raise ControlMissed("it missed a plain violation that was planted as a control")
    if not all(row and BAD in row.text for row in flagged):
        raise ControlMissed("it blamed the wrong line of a file that was planted as a control")
