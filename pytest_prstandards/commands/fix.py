"""`pr-standards fix`: repairs findings in the working tree."""

from __future__ import annotations

import argparse
import difflib
import io
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import secrets
from ..domain import WHOLE_CHANGE, Finding, Report, SetupError
from ..engine import Engine
from ..engine.loading import refuse_unread_sources
from ..files import exists, under
from ..fixing import FileRepair, repair
from ..report.entries import rule_id
from ..report.headline import usage_line
from ..report.locations import location
from ..text import decode, for_log, one_line, plural
from . import MODEL_SETTINGS, STANDARDS_SETTINGS, options_from, parser, with_engine

_DESCRIPTION = """\
Repair the findings in the working tree. A model proposes edits. Each edited file is judged again, and an edit stays
only if its finding is gone and no new one came. You see the diff before anything is written."""


def main(argv: list[str]) -> int:
    takes = (*STANDARDS_SETTINGS, *MODEL_SETTINGS, "base", "all", "fail_on", "min_severity", "visibility")
    arguments = parser("fix", _DESCRIPTION, takes=takes)
    arguments.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="Only these files and folders.")
    mode = arguments.add_mutually_exclusive_group()
    mode.add_argument("--yes", action="store_true", help="Write the edits without asking.")
    mode.add_argument("--diff", action="store_true", help="Only print the edits, as a patch.")
    options = arguments.parse_intermixed_args(argv)
    for path in options.paths:
        if not exists(path):
            raise SetupError(f"file or directory not found: {one_line(str(path))}")

    given = replace(options_from(options), values={"walkthrough": False})  # Nobody would read it.
    report, repairs = with_engine(given, partial(_work_out, options.paths))
    for file in repairs:
        print(_patch(file), end="", flush=True)
    ready = sum(len(file.fixed) for file in repairs)
    is_applied = bool(ready) and _is_wanted(options, ready)
    if is_applied:
        for file in repairs:
            file.apply()
    for line in _summary(report, repairs, is_applied):
        print(for_log(line), file=sys.stderr)

    fixed = {finding for file in repairs for finding in file.fixed if is_applied}
    still_blocks = any(finding.blocking and finding not in fixed for file in repairs for finding in file.findings)
    return int(still_blocks or bool(_unjudged(report)))


async def _work_out(paths: Sequence[Path], engine: Engine) -> tuple[Report, list[FileRepair]]:
    project = engine.project
    if project.settings.staged or not project.uncommitted:
        raise SetupError("`fix` edits the working tree, but this run judges something else: run it in your own shell")
    if project.settings.concealed:
        raise SetupError("`fix` shows findings, which `metadata-only` hides: pass --pr-visibility full")
    run = await engine.open_run(within=paths)
    refuse_unread_sources(run.plan.context.loaded, project)  # An edit is verified by every standard.
    is_chosen = under(paths or [project.root], project.root)
    await run.judge([check for check in run.checks if check.path == WHOLE_CHANGE or is_chosen(check.path)])
    report = await run.report()

    def is_wanted(finding: Finding) -> bool:
        is_shown = finding.blocking or finding.severity.reaches(project.settings.min_severity)
        return finding.is_open and is_shown and is_chosen(finding.path)

    repairs = await repair(engine, run, report, list(filter(is_wanted, report.findings)))
    return replace(report, usage=engine.usage), repairs


def _patch(file: FileRepair) -> str:
    if not (file.source and file.kept):
        return ""
    before, after = decode(file.source.data), decode(file.content())
    secrets.learn(f"{before}\n{after}", file.path)
    name = one_line(file.path)
    rows = difflib.unified_diff(_rows(before), _rows(after), f"a/{name}", f"b/{name}")
    lines = (row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n" for row in rows)
    return "\r\n".join(map(for_log, "".join(lines).split("\r\n")))


def _rows(text: str) -> list[str]:
    return io.StringIO(text, newline="\n").readlines()


def _is_wanted(options: argparse.Namespace, count: int) -> bool:
    if options.yes or options.diff:
        return bool(options.yes)
    print(f"Write these edits, which repair {plural(count, 'finding')}? [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer:
        print("\nThere is no one to ask: pass --yes.", file=sys.stderr)
    return answer.strip().lower() in ("y", "yes")


def _unjudged(report: Report) -> list[str]:
    return list(dict.fromkeys(result.error for result in report.results if result.error))


def _summary(report: Report, repairs: Sequence[FileRepair], is_applied: bool) -> Iterator[str]:
    for file in repairs:
        for finding, why in file.left.items():
            yield one_line(f"{location(finding)}: not fixed, as {why} [{rule_id(finding)}]")
    for reason in _unjudged(report):
        yield one_line(f"Some checks could not be judged: {reason}")
    total, fixed = sum(len(file.findings) for file in repairs), sum(len(file.fixed) for file in repairs)
    usage = usage_line(report.usage)
    if not total:
        yield f"There is no finding to fix; {usage}."
    elif is_applied:
        yield f"Fixed {fixed:,} of {plural(total, 'finding')}; {usage}."
    else:
        yield f"Nothing was written. {fixed:,} of {plural(total, 'finding')} can be fixed; {usage}."
