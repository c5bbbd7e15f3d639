"""Applies the settings' `use` and `[standard.<id>]`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from ..domain import Severity, Standard
from ..settings import Settings
from ..text import did_you_mean, one_line
from .front_matter import glob_list


def is_under(identifier: str, name: str) -> bool:
    """An id also names all below it: the sections of a document, or the standards in a folder."""
    return f"{identifier.lower()}/".startswith(f"{name.lower().rstrip('/')}/")


def matches(entry: str, identifier: str, uuid: str | None = None) -> bool:
    entry, identifier = entry.lower().rstrip("/"), identifier.lower()
    if "*" not in entry:
        return entry == uuid or is_under(identifier, entry)
    return fnmatchcase(identifier, entry) or fnmatchcase(identifier, f"{entry}/*")


def is_excluded(settings: Settings, identifier: str, uuid: str | None = None) -> bool:
    return any(matches(entry[1:], identifier, uuid) for entry in settings.use if entry.startswith("!"))


def chosen(standards: Sequence[Standard], settings: Settings) -> Iterator[Standard]:
    wanted = [entry for entry in settings.use if not entry.startswith("!")] or ["*"]
    for standard in standards:
        names = (standard.id, standard.uuid)
        if any(matches(entry, *names) for entry in wanted) and not is_excluded(settings, *names):
            yield _adjusted(standard, settings)


def unmatched(standards: Sequence[Standard], settings: Settings) -> Iterator[tuple[str, str]]:
    """Each name in the settings that names no standard, and what to say about it."""
    places = {entry: f"`use` has {entry!r}, which" for entry in settings.use}
    for entry, place in (places | {name: f"[standard.{name}]" for name in settings.standard}).items():
        name = entry.removeprefix("!")
        if not any(matches(name, standard.id, standard.uuid) for standard in standards):
            hint = did_you_mean(name, [standard.id for standard in standards]) or " See `pr-standards list`."
            yield entry, one_line(f"{place} matches no standard.{hint}", 400)


def _adjusted(standard: Standard, settings: Settings) -> Standard:
    names = [name for name in settings.standard if matches(name, standard.id, standard.uuid)]
    for name in sorted(names, key=lambda name: (standard.is_named(name), len(name))):  # The most exact is last.
        adjustment = settings.standard[name]
        if adjustment.paths is not None:
            standard = replace(standard, paths=glob_list(adjustment.paths))
        if adjustment.severity:
            standard = replace(standard, severity=Severity(adjustment.severity))
    return standard
