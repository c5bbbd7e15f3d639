"""GitLab's Code Quality report."""

import json

from ..domain import Report, Severity
from ..settings import Settings
from ..text import printable
from .problems import problems
from .selection import standing

_SEVERITIES = {Severity.CRITICAL: "critical", Severity.IMPORTANT: "major", Severity.SUGGESTION: "minor"}


def render(report: Report, settings: Settings) -> str:
    entries = [
        {
            "description": f"{problem.title}: {problem.message}",
            "check_name": problem.rule,
            "fingerprint": problem.fingerprint,
            "severity": _SEVERITIES[problem.severity],
            "location": {"path": printable(problem.path), "lines": {"begin": problem.line or 1}},
        }
        for problem in problems(report, standing(report))
        if not problem.waived
    ]
    return json.dumps(entries, indent=1) + "\n"
