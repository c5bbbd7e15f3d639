"""Which CI system this is, and what it says of the pull request. Nothing here uses the network."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..domain import PullRequest
from .actions import actions
from .base import CI, env
from .registry import by_pull_url, by_remote, on_forge, token_for

GITLAB_FORK_ADVICE = "A fork's pipeline gets none of this project's variables: run the pipeline in this project."


def detect() -> CI | None:
    return next((read() for sign, read in SYSTEMS.items() if env(sign).lower() not in ("", "false")), None)


def _gitlab() -> CI:
    def request(name: str) -> str:
        return env(f"CI_MERGE_REQUEST_{name}")

    repository = request("PROJECT_PATH") or env("CI_PROJECT_PATH") or request("PROJECT_ID")
    server = env("CI_SERVER_URL").rstrip("/") or env("CI_API_V4_URL").removesuffix("/api/v4")
    pull = _pull(
        request("IID"),
        title=request("TITLE"),
        description=request("DESCRIPTION"),
        url=f"{server}/{repository}/-/merge_requests/{request('IID')}",
        labels=tuple(filter(None, request("LABELS").split(","))),
        base_branch=request("TARGET_BRANCH_NAME"),
        head_branch=request("SOURCE_BRANCH_NAME"),
        base_sha=request("DIFF_BASE_SHA"),
        head_sha=request("SOURCE_BRANCH_SHA") or env("CI_COMMIT_SHA"),  # With merged results the latter is a merge.
        from_fork=request("SOURCE_PROJECT_ID") not in ("", request("PROJECT_ID")),
    )
    in_fork = pull and pull.from_fork and env("CI_PROJECT_ID") != request("PROJECT_ID")
    ci = CI(
        "GitLab CI",
        pull,
        api_url=env("CI_API_V4_URL").rstrip("/"),
        history_advice="set the variable `GIT_DEPTH: 0` on the job",
        key_advice=GITLAB_FORK_ADVICE if in_fork else "",
        job_url=env("CI_JOB_URL"),
        native=True,
    )
    return on_forge(ci, "gitlab", server, repository) if server and repository else ci


def _jenkins() -> CI:
    pull = _pull(
        env("CHANGE_ID") or env("ghprbPullId"),
        title=env("CHANGE_TITLE") or env("ghprbPullTitle"),
        author=env("CHANGE_AUTHOR") or env("ghprbPullAuthorLogin"),
        base_branch=env("CHANGE_TARGET") or env("ghprbTargetBranch"),
        head_branch=env("CHANGE_BRANCH") or env("ghprbSourceBranch"),
        head_sha=env("ghprbActualCommit"),
        from_fork=bool(env("CHANGE_FORK")),
    )
    advice = "turn off the shallow clone, and fetch the target branch"
    ci = CI("Jenkins", pull, history_advice=advice, job_url=env("BUILD_URL"))
    ci = by_pull_url(ci, env("CHANGE_URL") or env("ghprbPullLink"))
    # GIT_COMMIT may be a merge that exists on this machine only, so the forge is asked where it can be.
    if ci.pull and not ci.pull.head_sha and not token_for(ci):
        return replace(ci, pull=replace(ci.pull, head_sha=_commit(env("GIT_COMMIT"))))
    return ci


def _buildkite() -> CI:
    pull = _pull(
        env("BUILDKITE_PULL_REQUEST"),
        labels=tuple(filter(None, env("BUILDKITE_PULL_REQUEST_LABELS").split(","))),
        base_branch=env("BUILDKITE_PULL_REQUEST_BASE_BRANCH"),
        head_branch=env("BUILDKITE_BRANCH"),
        head_sha=_commit(env("BUILDKITE_COMMIT")),
    )
    advice = "take `--depth` out of BUILDKITE_GIT_CLONE_FLAGS and BUILDKITE_GIT_FETCH_FLAGS"
    ci = CI("Buildkite", pull, history_advice=advice, job_url=env("BUILDKITE_BUILD_URL"))
    return by_remote(ci, env("BUILDKITE_REPO"), env("BUILDKITE_PIPELINE_PROVIDER"))


def _azure() -> CI:
    def request(name: str) -> str:
        return env(f"SYSTEM_PULLREQUEST_{name}")

    pull = _pull(
        request("PULLREQUESTNUMBER") or request("PULLREQUESTID"),
        base_branch=request("TARGETBRANCH").removeprefix("refs/heads/"),
        head_branch=request("SOURCEBRANCH").removeprefix("refs/heads/"),
        head_sha=_commit(request("SOURCECOMMITID")),
        from_fork=request("ISFORK").lower() == "true",
    )
    advice = "set `fetchDepth: 0` and `persistCredentials: true` on the checkout step"
    ci = CI("Azure Pipelines", pull, history_advice=advice)
    return by_remote(ci, env("BUILD_REPOSITORY_URI"), env("BUILD_REPOSITORY_PROVIDER"))


def _bitbucket() -> CI:
    pull = _pull(
        env("BITBUCKET_PR_ID"),
        base_branch=env("BITBUCKET_PR_DESTINATION_BRANCH"),
        head_branch=env("BITBUCKET_BRANCH"),
        head_sha=_commit(env("BITBUCKET_COMMIT")),
    )
    advice = "set `depth: full` under `clone`"
    return CI("Bitbucket Pipelines", pull, repository=env("BITBUCKET_REPO_FULL_NAME"), history_advice=advice)


def _circleci() -> CI:
    url = env("CIRCLE_PULL_REQUEST")
    pull = _pull(
        env("CIRCLE_PR_NUMBER") or url.rstrip("/").rpartition("/")[2],
        head_branch=env("CIRCLE_BRANCH"),
        head_sha=_commit(env("CIRCLE_SHA1")),
        from_fork=bool(env("CIRCLE_PR_NUMBER")),  # Only a fork's build has it.
    )
    advice = "set `method: full` on the checkout step"
    return by_pull_url(CI("CircleCI", pull, history_advice=advice, job_url=env("CIRCLE_BUILD_URL")), url)


def _pull(number: str, **facts: Any) -> PullRequest | None:
    return PullRequest(int(number), **facts) if re.fullmatch(r"[0-9]{1,18}", number) else None


def _commit(text: str) -> str:
    """A build that was started by hand may say `HEAD`."""
    return text if re.fullmatch(r"[0-9a-f]{7,64}", text) else ""


SYSTEMS: dict[str, Callable[[], CI]] = {  # by the variable that gives each away
    "GITEA_ACTIONS": actions,
    "FORGEJO_ACTIONS": actions,
    "GITHUB_ACTIONS": actions,
    "GITLAB_CI": _gitlab,
    "JENKINS_URL": _jenkins,
    "BUILDKITE": _buildkite,
    "BUILD_BUILDURI": _azure,
    "BITBUCKET_BUILD_NUMBER": _bitbucket,
    "CIRCLECI": _circleci,
}
