"""GitHub workflow commands, which put a message beside a line of the diff."""

from ..domain import WHOLE_CHANGE, Report
from ..settings import Settings
from ..text import for_log
from .inline import wanted
from .problems import Problem, problems

_MOST = 50  # A job shows no more.
_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = _IN_MESSAGE | {":": "%3A", ",": "%2C"}


def render(report: Report, settings: Settings) -> str:
    if settings.inline == "none" or report.concealed:
        return ""
    return "".join(_command(problem) for problem in problems(report, wanted(report, settings))[:_MOST])


def _command(problem: Problem) -> str:
    place = {} if problem.path == WHOLE_CHANGE else {"file": problem.path, "line": problem.line}
    values = {**place, "title": problem.title}
    properties = ",".join(f"{name}={_escaped(str(value), _IN_PROPERTY)}" for name, value in values.items() if value)
    return f"::{_COMMANDS[problem.level]} {properties}::{_escaped(problem.message, _IN_MESSAGE)}\n"


def _escaped(value: str, escapes: dict[str, str]) -> str:
    return for_log(value).translate(str.maketrans(escapes))
