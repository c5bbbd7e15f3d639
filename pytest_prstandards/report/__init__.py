"""A Report as text: one format a file, and pure functions."""

from collections.abc import Callable

from ..domain import Report
from ..settings import Settings
from . import code_quality, comment, json_report, page, sarif

# By the name of the setting that holds the file's path.
FORMATS: dict[str, Callable[[Report, Settings], str]] = {
    "json": json_report.render,
    "markdown": comment.render,
    "sarif": sarif.render,
    "code_quality": code_quality.render,
    "html": page.render,
}
