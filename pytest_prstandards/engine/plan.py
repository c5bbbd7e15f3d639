"""Reads the change and the standards, and lists the checks."""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from .. import settings_file, standards
from ..change import Exclusions, GitTree, read_change
from ..change.diff import changed_paths, read_changed_files
from ..change.staged import base_of_staged_changes
from ..change.target import CommitRange
from ..change.working_tree import WorkingTreeSnapshot
from ..domain import Change, ChangedFile, Check, LoadedStandards, PullRequest, SetupError, Verdict
from ..review.evaluator import Deliver, ReviewContext
from ..review.reviewer import Reviewer
from ..settings import Settings
from ..text import some
from . import checks, configuration, own_files
from .description import describe, without_description
from .loading import load_standards, refuse_broken, refuse_no_standards, refuse_unread_sources
from .project import Project
from .proposed_packs import ProposedPacks, read_proposed_packs

_ADOPTED = "The base has no standards yet, so this change is judged by its own."
_NO_CHANGE = "Nothing has changed since the base. If that is wrong, pass --pr-base."
_REPAIR = "This change only touches the gate's configuration, which does not load on the base."


@dataclass(frozen=True)
class Plan:
    """The checks of a run, and what they are judged in."""

    context: ReviewContext
    checks: Sequence[Check]
    notices: tuple[str, ...]
    is_of_a_change: bool = True  # False for examples, to which no waiver applies

    async def review(self, reviewer: Reviewer, selected: Sequence[Check], deliver: Deliver) -> None:
        await reviewer.review(self.context, selected, deliver)


class _ChangeAndHead(NamedTuple):
    change: Change
    head: GitTree


async def plan_change(project: Project, written: Collection[str]) -> Plan:
    """Plan the project's own change. `written` are the paths that this run writes."""
    reading = asyncio.ensure_future(asyncio.to_thread(_read_change, project, written))
    try:
        loaded = await load_standards(project)
    finally:
        change, head = await reading
    notices = list(head.notices()) if isinstance(head, WorkingTreeSnapshot) else []
    proposed = ProposedPacks(project.packs)
    if _edits_the_settings(change, project):
        proposed = await asyncio.to_thread(read_proposed_packs, project, head)
        notices += [reading.error for reading in proposed.unreached if reading.error]

    is_adoption = _base_has_no_standards(loaded, project)
    if is_adoption:
        loaded = _adopt_the_heads_standards(loaded, head, project, proposed)
        notices.append(_ADOPTED)

    broken = _broken_on_the_base(loaded, project)
    if _replaces_an_unreadable_source(loaded, change, head, project):
        # Otherwise a mistyped or archived fragment would block its own removal.
        broken |= dict.fromkeys((file.path for file in change.files), "a source that it names cannot be read")
        loaded = replace(loaded, readings=())
    touched = configuration.touched(project, change.files, head, loaded)
    broken_after = configuration.problems(head, project, proposed) if touched else broken
    if project.trusted_commit and _is_a_repair(change, touched, broken, broken_after):
        notices.append(_REPAIR)
    else:
        refuse_broken(broken, project)
    if is_adoption and len(touched) < len(change.files):  # The other files wait for the standards of these packs.
        loaded = replace(loaded, readings=(*loaded.readings, *proposed.unreached))
    adopts_an_unread_pack = is_adoption and (proposed.unreached or proposed.problems)
    if not (broken or adopts_an_unread_pack):
        refuse_no_standards(loaded, project)
    if not change.files and change.kind != "staged":
        notices.append(_NO_CHANGE)
    notices += _own_configuration_notice(project, change, head, loaded, touched)

    exclusions = Exclusions(project.trusted, project.settings.exclude).for_change(change, head)
    paired = checks.pair(loaded.standards, change, head, exclusions)
    if change.kind == "staged":
        paired = checks.without_pull_request(paired)
    if broken and not broken.keys().isdisjoint(settings_file.files_in(project.trusted)):
        # Broken settings may name a private model, so no other one gets the code.
        paired = [replace(check, preset_verdict=Verdict(skip="the base's settings do not load")) for check in paired]
    pull, why_undescribed = await describe(project, loaded)
    if why_undescribed:
        paired = without_description(paired, why_undescribed)
    built_in = [*checks.grounding_checks(loaded), *configuration.config_checks(touched, broken_after, broken)]
    context = checks.review_context(change, head, pull, loaded, exclusions, paired)
    return Plan(context, [*built_in, *paired], (*notices, *loaded.notices))


async def load_standards_in_force(project: Project) -> LoadedStandards:
    """Load the standards that would judge the uncommitted work. Raise SetupError unless all of them load."""
    assert project.uncommitted
    loaded = await load_standards(project)
    if _base_has_no_standards(loaded, project):
        proposed = await asyncio.to_thread(read_proposed_packs, project, project.uncommitted)
        if proposed.problems:
            raise SetupError(" ".join(proposed.problems))
        loaded = _adopt_the_heads_standards(loaded, project.uncommitted, project, proposed)
        loaded = replace(loaded, readings=(*loaded.readings, *proposed.unreached))
    refuse_broken(_broken_on_the_base(loaded, project), project)
    refuse_unread_sources(loaded, project)
    refuse_no_standards(loaded, project)
    return loaded


def plan_past_change(
    project: Project, loaded: LoadedStandards, exclusions: Exclusions, commits: CommitRange, pull: PullRequest
) -> Plan:
    """Plan a change between two commits, whose own configuration has no say and gets no check."""
    assert commits.base
    head = project.repository.tree(commits.head)
    change = read_change(project.repository, commits.base, head, commits.head, project.unread_globs)
    exclusions = exclusions.for_change(change, head)
    paired = checks.pair(loaded.standards, change, head, exclusions)
    return Plan(checks.review_context(change, head, pull, loaded, exclusions, paired), paired, loaded.notices)


def _read_change(project: Project, written: Collection[str]) -> _ChangeAndHead:
    if project.settings.staged:
        return _read_staged_change(project)
    repository, target, exclude = project.repository, project.target(), project.unread_globs
    assert target.base
    if isinstance(target, CommitRange):
        head = repository.tree(target.head)
        return _ChangeAndHead(read_change(repository, target.base, head, target.head, exclude), head)

    snapshot = project.uncommitted
    assert isinstance(snapshot, WorkingTreeSnapshot)
    change = snapshot.with_skips(read_change(repository, target.base, snapshot, None, exclude))
    ours = {*written, *own_files.left_by_earlier_runs(repository)}
    files = tuple(file for file in change.files if file.path not in ours)
    return _ChangeAndHead(replace(change, files=files), snapshot)


def _read_staged_change(project: Project) -> _ChangeAndHead:
    repository, index = project.repository, project.uncommitted
    assert index
    base = project.target().base if project.settings.base else base_of_staged_changes(repository)
    assert base
    files = read_changed_files(repository, base, index, project.unread_globs)
    return _ChangeAndHead(Change(base, None, files, kind="staged"), index)


def _own_configuration_notice(
    project: Project, change: Change, head: GitTree, loaded: LoadedStandards, touched: list[str]
) -> list[str]:
    """Say that CI will not obey the branch's edits to the standards, settings and waivers, if this run does."""
    if project.trusted_commit:
        return []
    if change.kind == "staged":  # The branch's earlier commits count too.
        with suppress(SetupError):
            paths = changed_paths(project.repository, project.history.start_of_checkout(), head)
            touched = configuration.touched(project, [ChangedFile(path, "modified") for path in paths], head, loaded)
    if not touched:
        return []
    return [
        f"This run obeys the branch's own edits to {some(touched)}. "
        "CI takes standards, settings and waivers from the target branch, so it may judge otherwise."
    ]


def _base_has_no_standards(loaded: LoadedStandards, project: Project) -> bool:
    """Tell whether this change may be the one that brings the first standards."""
    base, settings = project.trusted, project.settings
    if not project.trusted_commit or project.settings_problem:
        return False
    if loaded.standards or loaded.readings or any(map(base.resolve, loaded.load_errors)):
        return False
    searches_usable = settings.workspace and settings_file.files_in(base)  # It may find some tomorrow.
    if searches_usable:
        return False
    return not standards.load_repository_standards(base, Settings(rule_files=settings.rule_files)).standards


def _edits_the_settings(change: Change, project: Project) -> bool:
    """Tell whether the change edits a file that may hold the settings, or that such a file links to."""
    names = [settings_file.OWN_FILE, settings_file.PYPROJECT]
    paths = {*names, *filter(None, map(project.trusted.resolve, names))}
    return any(file.path in paths or file.old_path in paths for file in change.files)


def _adopt_the_heads_standards(
    loaded: LoadedStandards, head: GitTree, project: Project, proposed: ProposedPacks
) -> LoadedStandards:
    settings = replace(project.settings, pack=proposed.sources)
    packs = proposed.packs.loaded  # Their locks bind the head's settings, which the `config` check compares.
    unlocked = replace(packs, standards=tuple(replace(standard, lock=None) for standard in packs.standards))
    adopted = standards.load_repository_standards(head, settings, unlocked)
    if not adopted.standards:
        refuse_broken(adopted.load_errors, project, in_the_change=True)
    return replace(
        loaded, standards=adopted.standards, readings=adopted.readings, context=adopted.context, load_errors={}
    )


def _broken_on_the_base(loaded: LoadedStandards, project: Project) -> dict[str, str]:
    """Return the trusted files that do not load, each with why."""
    if project.settings_problem:
        return dict.fromkeys(settings_file.files_in(project.trusted), project.settings_problem)
    return {**loaded.load_errors, **configuration.waiver_problems(project.trusted)}


def _replaces_an_unreadable_source(loaded: LoadedStandards, change: Change, head: GitTree, project: Project) -> bool:
    if project.settings_problem or loaded.grounding != "incomplete":
        return False
    return configuration.only_changes_sources(project, change, head)


def _is_a_repair(change: Change, touched: list[str], before: Mapping[str, str], after: Mapping[str, str]) -> bool:
    """Tell whether the change touches only configuration, and edits or mends a file that is broken on the base."""
    only_configuration = len(touched) == len(change.files)
    return only_configuration and any(path in touched or path not in after for path in before)
