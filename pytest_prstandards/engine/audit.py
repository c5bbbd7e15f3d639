"""Plans `--pr-all`, which judges every tracked file as if it were new."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from pathlib import Path

from ..change import Exclusions, GitTree
from ..change.diff import read_whole_tree
from ..change.git import split_nul
from ..domain import Change, SetupError
from ..files import under
from . import checks
from .loading import load_standards, refuse_broken, refuse_no_standards
from .plan import Plan
from .project import Project


async def plan_audit(project: Project, within: Sequence[Path]) -> Plan:
    """Plan the files and folders in `within`, or the whole tree if there are none."""
    if project.settings_problem:
        raise SetupError(project.settings_problem)
    loaded = await load_standards(project)
    refuse_broken(loaded.load_errors, project)
    refuse_no_standards(loaded, project)
    change, head = await asyncio.to_thread(_read_tracked_files, project, within)
    exclusions = Exclusions(project.trusted, project.settings.exclude).for_change(change, head)
    paired = checks.without_pull_request(checks.pair(loaded.standards, change, head, exclusions))
    context = checks.review_context(change, head, None, loaded, exclusions, paired)
    return Plan(context, [*checks.grounding_checks(loaded), *paired], loaded.notices)


def _read_tracked_files(project: Project, within: Sequence[Path]) -> tuple[Change, GitTree]:
    repository, commit = project.repository, project.head_commit()
    head = repository.tree(commit) if commit else project.uncommitted
    assert head
    paths = [*head.paths(), *head.submodules()]
    if not commit:
        tracked = set(split_nul(repository.run("ls-files", "-z")))
        paths = [path for path in paths if path in tracked]
    paths = list(filter(under(within or [project.root], project.root), paths))
    files = read_whole_tree(head, sorted(paths), project.unread_globs)
    return Change(repository.empty_tree(), commit, files, kind="whole tree"), head
