"""Puts a finished report in its files and on the forge."""

from __future__ import annotations

import asyncio
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from .. import forges
from ..domain import Report, SetupError
from ..http import Http, HttpError
from ..report import FORMATS, comment
from ..secrets import scrub
from ..settings import SPECS, Settings, flag, variable
from .project import Project

_FILES = (*FORMATS, "defer_publishing")


@dataclass(frozen=True)
class _Deferred:
    report: Report
    settings: Settings


def destinations(options: object) -> dict[str, Path]:
    """Flag -> report file. They are read apart from the other settings, any of which may be wrong."""
    named = {name: getattr(options, f"pr_{name}") or os.environ.get(variable(name), "") for name in _FILES}
    return {flag(name): Path(SPECS[name].parse(path)) for name, path in named.items() if path.strip()}


def clear(destinations: Mapping[str, Path]) -> None:
    """Find a path that cannot be written before any money is spent, and leave no old report to pass for this run's."""
    for option, path in destinations.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(f"{option}: cannot create the folder of {path}: {error.strerror}") from None
        if path.is_dir() or not os.access(path if _is_device(path) else path.parent, os.W_OK):
            raise SetupError(f"{option}: cannot write {path}: name a file in a folder that you may write to")
        if not _is_device(path):
            path.unlink(missing_ok=True)


def write_files(report: Report, settings: Settings) -> tuple[list[str], bool]:
    """Lines for the terminal, and whether every file was written."""
    lines, complete = [], True
    for name, render in FORMATS.items():
        if chosen := getattr(settings, name):
            try:
                _write(Path(chosen), render(report, settings))
                lines.append(f"Wrote {chosen}")
            except OSError as error:
                lines.append(f"Could not write {chosen}: {error.strerror}")
                complete = False
    return lines, complete


def write_job_summary(report: Report, settings: Settings) -> list[str]:
    try:
        if path := os.environ.get("GITHUB_STEP_SUMMARY"):
            with Path(path).open("a", encoding="utf-8", errors="backslashreplace") as summary:
                summary.write(scrub(comment.render(report, settings)) + "\n")
    except OSError as error:
        return [f"Could not write the job summary: {error.strerror}"]
    return []


async def post(ci: forges.CI | None, forge: forges.Forge | None, report: Report, settings: Settings) -> list[str]:
    if report.left_out:
        return ["Nothing was posted, because not every check ran."] if forge else []
    if settings.defer_publishing:
        try:
            _write(Path(settings.defer_publishing), json.dumps(asdict(_Deferred(report, settings))))
        except OSError as error:
            return [f"Nothing will be posted, as {settings.defer_publishing} could not be written: {error.strerror}"]
        return []
    if forge:
        return await forges.publish(forge, report, settings)
    return [advice] if settings.comment != "none" and (advice := forges.token_advice(ci)) else []


async def post_refusal(project: Project) -> None:
    """Without a status, a run that could not start would leave the pull request waiting under an old green."""
    if project.forge and project.pull and project.pull.head_sha:
        context = forges.status_context(project.settings)
        with suppress(HttpError):
            await project.forge.set_status(
                project.pull.head_sha, context, "error", "Could not start: see the job's log"
            )


def publish_deferred(path: str) -> list[str]:
    """Post what a run with --pr-defer-publishing left at `path`, if it got that far."""
    from pydantic import TypeAdapter

    if not Path(path).exists():
        return []
    deferred = TypeAdapter(_Deferred).validate_python(json.loads(Path(path).read_bytes()))
    settings = replace(deferred.settings, defer_publishing=None)

    async def publish() -> list[str]:
        async with Http(settings.timeout, settings.retries) as http:
            ci = forges.detect()
            return await post(ci, forges.connect(ci, http), deferred.report, settings)

    return asyncio.run(publish())


def _write(path: Path, text: str) -> None:
    """All or nothing, so that a killed run leaves no half of a report."""
    draft = path if _is_device(path) else path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(scrub(text).encode("utf-8", "backslashreplace"))
        if draft != path:
            draft.replace(path)
    except OSError:
        if draft != path:
            draft.unlink(missing_ok=True)
        raise


def _is_device(path: Path) -> bool:
    return path.parent in (Path("/dev"), Path("/dev/fd"))
