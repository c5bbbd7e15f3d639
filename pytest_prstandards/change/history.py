"""Finds commits and the merge base, and fetches what a CI checkout lacks."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cached_property

from ..domain import PullRequest, SetupError
from ..text import decode, one_line
from .repository import GitError, Repository

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_DEEPENINGS = ("--deepen=50", "--deepen=1000", "--unshallow")
_ADVICE = "Check out the whole history (`fetch-depth: 0` on GitHub and Gitea, `GIT_DEPTH: 0` on GitLab)."


class History:
    def __init__(self, repository: Repository, advice: str = "") -> None:
        self._repository, self._advice = repository, advice or _ADVICE
        self._fetch_problem = ""

    def find(self, ref: str) -> str:
        """The commit that a user means by `ref`."""
        remote_name = ref.removeprefix(f"{self._remote}/")
        found = self._first(ref, f"refs/remotes/{self._remote}/{ref}") or self._fetch_commit(remote_name)
        return found or self._give_up(f"cannot find the commit, branch or tag {one_line(ref)!r}: check the name")

    def default_branch(self) -> str:
        remote = [f"refs/remotes/{self._remote}/{name}" for name in ("HEAD", *_USUAL_DEFAULTS)] if self._remote else []
        found = self._first(*remote, *(f"refs/heads/{name}" for name in _USUAL_DEFAULTS)) or self._fetch_commit("HEAD")
        if not found:
            raise SetupError("cannot tell which branch is the default one, or it has no commit: pass --pr-base BRANCH")
        return found

    def head_of(self, pull: PullRequest, pull_ref: str) -> str:
        if not pull.head_sha:
            return self.find("HEAD")
        found = self._first(pull.head_sha) or self._fetch_commit(pull.head_sha)
        if not found and pull_ref:
            self._fetch_commit(pull_ref)
        return found or self._first(pull.head_sha) or self._give_up(f"cannot find the head commit {pull.head_sha}")

    def target_of(self, pull: PullRequest, repository_name: str) -> str:
        """The current tip of the branch that `pull` goes into."""
        branch, tip = pull.base_branch, None
        if not branch and not pull.base_sha:
            return self.default_branch()
        # In a checkout of the fork, the remote's branch of that name is the author's own.
        if branch and not (pull.from_fork and pull.base_sha and not self._remote_is(repository_name)):
            tip = self._fetch_commit(f"refs/heads/{branch}") or self._last_known_tip(pull)
        if not tip and pull.base_sha:
            tip = self._first(pull.base_sha) or self._fetch_commit(pull.base_sha)
        return tip or self._give_up(f"cannot find the target branch {one_line(branch or pull.base_sha)!r}")

    def merge_base(self, base: str, head: str | None) -> str:
        """Without `head`, that of the working tree, which in the middle of a merge has two parents."""
        heads = [head] if head else list(filter(None, map(self._repository.commit, ("HEAD", "MERGE_HEAD"))))
        if not heads:
            raise SetupError("this branch has no commit yet, so there is no change to judge: commit first")
        head = heads[0]
        for deepening in (*_DEEPENINGS, None):
            found, cut = self._repository.line("merge-base", base, *heads, ok=(0, 1)), self._shallow_commits()
            # A cut inside the compared range can hide a newer merge base.
            if found and not (cut and cut & set(self._repository.line("rev-list", base, head, f"^{found}").split())):
                return found
            if not cut:
                raise SetupError(f"{base[:12]} and {head[:12]} share no history: pass the right --pr-base")
            if not deepening or not any(self._fetch(deepening, *tips) for tips in ((base, head), (base,), ())):
                break
        return self._give_up("this shallow clone lacks the commit where the change starts")

    def parents(self, commit: str) -> list[str]:
        return self.parents_and_message(commit)[0]

    def parents_and_message(self, commit: str) -> tuple[list[str], str]:
        """From the raw object, as `git log` shows no parent where a shallow clone is cut."""
        header, _, message = decode(self._repository.run("cat-file", "commit", commit)).partition("\n\n")
        return re.findall(r"(?m)^parent (\w+)$", header), message.strip()

    def repository_name(self) -> str:
        """As "owner/name" where the remote is on a forge."""
        hosted = re.fullmatch(r"(?:(?:https?|ssh)://[^/]+/|[^/@]+@[^/:]+:)(.+)", self._remote_url)
        return hosted[1] if hosted else self._repository.root.name

    def _last_known_tip(self, pull: PullRequest) -> str | None:
        """The branch as last fetched, unless the CI has told of a newer commit."""
        local = () if pull.from_fork else (f"refs/heads/{pull.base_branch}",)  # A fork's own branch may have its name.
        tracked = self._first(f"refs/remotes/{self._remote or 'origin'}/{pull.base_branch}", *local)
        told = pull.base_sha
        if tracked and told and self._first(told):
            return None if self._repository.line("merge-base", tracked, told, ok=(0, 1)) == tracked else tracked
        return tracked

    def _first(self, *refs: str) -> str | None:
        return next(filter(None, map(self._repository.commit, refs)), None)

    @cached_property
    def _remote(self) -> str | None:
        remotes = self._repository.line("remote").split()
        return "origin" if "origin" in remotes else next(iter(remotes), None)

    @cached_property
    def _remote_url(self) -> str:
        url = self._repository.line("config", f"remote.{self._remote}.url", ok=(0, 1)) if self._remote else ""
        return url.rstrip("/").removesuffix(".git")

    def _remote_is(self, repository_name: str) -> bool:
        return self._remote_url.replace(":", "/").lower().endswith(f"/{repository_name.lower()}")

    def _shallow_commits(self) -> set[str]:
        listing = self._repository.git_path("shallow")
        return set(listing.read_text(encoding="ascii").split()) if listing.exists() else set()

    def _fetch_commit(self, name: str) -> str | None:
        scratch = f"refs/pr-standards/{os.getpid()}"  # FETCH_HEAD is shared with other runs.
        if not self._remote or not self._fetch("--depth=50" if self._shallow_commits() else "-q", f"+{name}:{scratch}"):
            return None
        found = self._repository.commit(scratch)
        with suppress(GitError):
            self._repository.run("update-ref", "-d", scratch)
        return found

    def _fetch(self, option: str, *refspecs: str) -> bool:
        if not self._remote:
            return False
        command = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", option, self._remote)
        try:
            self._repository.run(*command, *refspecs, timeout=max(0.1, self._repository.remaining()))
        except GitError as error:
            self._fetch_problem = f" Fetching failed: {error}"
            return False
        return True

    def _give_up(self, problem: str) -> str:
        raise SetupError(f"{problem}. {self._advice}{self._fetch_problem}")
