"""Finds the rules that will judge some paths, and what a breach of each does."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .. import globs
from ..change import Exclusions, Links
from ..domain import Rule, SetupError, Severity, Standard
from ..engine.plan import load_standards_in_force
from ..engine.project import Project
from ..files import real_path
from ..text import one_line

Effect = Literal["blocks", "may block", "advises"]
_CONCEALED = "`metadata-only` hides the standards. Someone who may share them can pass --pr-visibility full"


@dataclass(frozen=True)
class GoverningRules:
    base: str  # the commit whose standards and settings these are
    fail_on: str
    paths: Sequence[str]  # from the repository's root; a folder ends in a slash
    standards: Sequence[tuple[Standard, Sequence[str]]]  # each with those of the paths that it governs

    def effect(self, standard: Standard, rule: Rule) -> Effect:
        if severity := severity_of(standard, rule):
            return "blocks" if severity.reaches(self.fail_on) else "advises"
        if standard.from_rule_file or self.fail_on == "never":
            return "advises"
        return "may block"


def severity_of(standard: Standard, rule: Rule) -> Severity | None:
    """Return the rule's grade, or None if each finding is graded by itself."""
    graded = rule.severity or standard.severity
    if graded is None and standard.patterns:
        return Severity.CRITICAL
    return graded


async def governing_rules(project: Project, typed_paths: Sequence[str], relative_to: Path) -> GoverningRules:
    """Find the standards for these files and folders, which need not exist. Raises SetupError."""
    if project.settings.concealed and not project.settings_problem:
        raise SetupError(_CONCEALED)
    paths = list(dict.fromkeys(_repository_path(typed, relative_to, project.root) for typed in typed_paths))
    loaded = await load_standards_in_force(project)
    scope = _Scope(project)
    found = []
    for standard in loaded.standards:
        if governed := [path for path in paths if scope.governs(standard, path)]:
            found.append((standard, governed))
    assert project.trusted_commit
    return GoverningRules(project.trusted_commit, project.settings.fail_on, paths, found)


def _repository_path(typed: str, relative_to: Path, root: Path) -> str:
    typed = typed.replace("\\", "/")
    if not typed or "\0" in typed:
        raise SetupError(f"{typed!r} is no path: name a file or a folder")
    target = Path(os.path.normpath(relative_to / typed))
    is_folder = typed.endswith("/") or os.path.isdir(target)  # noqa: PTH112 (`Path.is_dir` raises for a long name)
    if not target.is_relative_to(root):  # The checkout itself may be reached through a link.
        target = real_path(target)
    if not target.is_relative_to(root):
        raise SetupError(f"{one_line(typed, 200)} is outside the repository: give a path inside {root}")
    path = target.relative_to(root).as_posix()
    return f"{path}/" if is_folder else path


class _Scope:
    """Tells which standards a run would apply to a path."""

    def __init__(self, project: Project) -> None:
        assert project.uncommitted
        self._working_tree = project.uncommitted
        self._excluded_globs = project.settings.exclude
        self._exclusions = Exclusions(project.trusted, project.settings.exclude)
        self._links = Links(project.uncommitted, changed=())

    def governs(self, standard: Standard, path: str) -> bool:
        if path.endswith("/"):
            return self._may_match_in(standard, path.removesuffix("/"))
        # An edit through a link changes the file behind it, which is judged under all its names.
        file = self._working_tree.resolve(path) or path
        names = [path, file, *self._links.names_of(file)]
        return any(map(globs.matcher(standard.paths), names)) and not self._exclusions.reason(file, standard)

    def _may_match_in(self, standard: Standard, folder: str) -> bool:
        """Files that are yet to be written count too, so only the globs can tell."""
        if folder == ".":
            return True
        wanted, negated = globs.split(standard.paths)
        unwanted, needed = globs.split(negated)
        is_excluded = globs.cover_folder(self._excluded_globs, folder)
        if standard.lock:
            is_excluded = is_excluded and globs.cover_folder(standard.lock.exclude, folder)
        if is_excluded or globs.cover_folder(unwanted, folder):
            return False
        return all(globs.limited_to(folder, patterns) for patterns in (wanted, needed) if patterns)
