"""`pr-standards respond`: the job for a comment event. The run itself obeys and answers the comment."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress

from .. import forges
from ..domain import SetupError
from ..gate.project import Project
from ..http import Http, HttpError
from ..report.state import PREFIX
from ..rulings.thread import Ignored, Vetting
from ..runner import sealed
from ..text import for_log
from . import parser, with_project

FORK_REFUSAL = (
    "This pull request is from a fork, so a comment starts no run: that would spend this repository's secrets on it. "
    "The command still takes effect in the pull request's next run: press Re-run, or push. "
    "To let a comment start one, set `allow-forks = true` in the settings."
)
OTHER_SETUP = (
    "This comment's job judged nothing, as it found no report made with its own account, stage, title and settings. "
    "For commands to work at once, move the flags, variables and inputs of the pull request's job into "
    "`pr-standards.toml`, and give both jobs the same token, stage and base."
)
_BY_HAND = "If an earlier job of this commit still shows as failed, press Re-run."
_RERUN_SECONDS = 60


def main(argv: list[str]) -> int:
    options = parser("respond", "Obey the pull request comment that started this job.").parse_args(argv)
    ci = forges.detect()
    if not (ci and ci.comment_id):
        if os.environ.get("GITHUB_EVENT_NAME") != "issue_comment":
            raise SetupError(
                "`respond` is for the `issue_comment` event of GitHub or Gitea Actions. "
                "Elsewhere, run `pr-standards`: each run obeys the comments."
            )
        _say("Nothing to do: this is no new comment on a pull request.")
        return 0
    project = with_project(options, _vetted)
    if project is None:
        return 0
    code = sealed.run(argv)
    if code == 0:
        asyncio.run(_rerun_after_run(ci, project))
    return code


async def _vetted(project: Project, http: Http) -> Project | None:
    """None if no run is to follow."""
    forge, settings = project.forge, project.settings
    if not forge:
        raise SetupError("`respond` must read the comments: set GITHUB_TOKEN, or GITEA_TOKEN on Gitea, in this job")
    try:
        comments = await forge.comments()
        comment = next((each for each in comments if each.id == forge.ci.comment_id), None)
        verdict = await Vetting(forge, settings).vet(comment) if comment else Ignored("it has been deleted")
        if isinstance(verdict, Ignored):
            _say(f"Nothing to do: the comment does not count, as {verdict.why}.")
            return None
        pull = await forge.pull_request()
        gates = await forge.gates(pull.head_sha)
        is_same = await forges.is_same_gate(forge, comments, gates, settings)
    except HttpError as error:
        raise SetupError(f"cannot tell whether the comment counts: {error}") from None
    if pull.from_fork and not settings.allow_forks:
        refusal = FORK_REFUSAL
        _say(refusal)
    elif is_same:
        return project
    else:
        _say(OTHER_SETUP)
        context = forges.status_context(settings)
        if await _rerun(forge, pull.head_sha, [context] if context in gates else [*gates]):
            return None
        refusal = (
            f"{OTHER_SETUP}\n\nPress Re-run on the pull request's job, or push: each of its runs obeys the commands."
        )
    if settings.comment != "none":
        await _refuse(forge, comments, refusal)
    return None


async def _refuse(forge: forges.Forge, comments: list[forges.Comment], why: str) -> None:
    marker = f"{PREFIX}:refusal:{forge.ci.comment_id} -->"
    with suppress(HttpError):  # The log has the reason too.
        if not any(each.body.startswith(marker) for each in await forges.own_comments(forge, comments)):
            await forge.post(f"{marker}\n{why}")


async def _rerun_after_run(ci: forges.CI, project: Project) -> None:
    async with Http(_RERUN_SECONDS, project.settings.retries) as http:
        if (forge := forges.connect(ci, http)) and project.pull:
            await _rerun(forge, project.pull.head_sha, [forges.status_context(project.settings)])


async def _rerun(forge: forges.Forge, head: str, contexts: list[str]) -> bool:
    """Whether the job of each of these statuses is running again."""
    try:
        started = [await forge.rerun_failed_jobs(head, context) for context in contexts]
    except HttpError as error:
        _say(f"Did not rerun the failed job: {error}.")
        started = []
    done = bool(started) and all(started)
    _say("Started the failed job of this commit again." if done else _BY_HAND)
    return done


def _say(line: str) -> None:
    print(for_log(line))
