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
    "Set `allow-forks = true` in the settings to allow it."
)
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
        _say(asyncio.run(_rerun(ci, project)))
    return code


async def _vetted(project: Project, http: Http) -> Project | None:
    """None if no run is to follow."""
    forge = project.forge
    if not forge:
        raise SetupError("`respond` must read the comments: set GITHUB_TOKEN, or GITEA_TOKEN on Gitea, in this job")
    try:
        comments = await forge.comments()
        comment = next((each for each in comments if each.id == forge.ci.comment_id), None)
        verdict = await Vetting(forge, project.settings).vet(comment) if comment else Ignored("it has been deleted")
        if isinstance(verdict, Ignored):
            _say(f"Nothing to do: the comment does not count, as {verdict.why}.")
            return None
        if project.settings.allow_forks or not (await forge.pull_request()).from_fork:
            return project
    except HttpError as error:
        raise SetupError(f"cannot tell whether the comment counts: {error}") from None
    _say(FORK_REFUSAL)
    marker = f"{PREFIX}:refusal:{forge.ci.comment_id} -->"
    with suppress(HttpError):  # The log has the reason too.
        said = any(each.body.startswith(marker) for each in await forges.own_comments(forge, comments))
        if not said and project.settings.comment != "none":
            await forge.post(f"{marker}\n{FORK_REFUSAL}")
    return None


async def _rerun(ci: forges.CI, project: Project) -> str:
    by_hand = "If an earlier job of this commit still shows as failed, press Re-run."
    async with Http(_RERUN_SECONDS, project.settings.retries) as http:
        forge, context = forges.connect(ci, http), forges.status_context(project.settings)
        try:
            if forge and project.pull and await forge.rerun_failed_jobs(project.pull.head_sha, context):
                return "Started the failed job of this commit again."
        except HttpError as error:
            return f"Did not rerun the failed job: {error}. {by_hand}"
    return by_hand


def _say(line: str) -> None:
    print(for_log(line))
