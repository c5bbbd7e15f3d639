"""Reads the packs that the settings name, from the cache or from their repositories."""

from __future__ import annotations

import os
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..change import Repository
from ..domain import LoadedStandards, SetupError, SourceStatus
from ..files import passes_through
from ..settings import LEVELS, PackSource, Settings
from ..settings_file import Values
from ..standards.source import combined
from ..text import one_line
from .cache import PackCache
from .content import Pack, parse_pack, reading_name
from .remote import JobToken, RemoteRepository, Unreachable, is_commit_id

_STRICTEST_FIRST = (*reversed(LEVELS), "never")


@dataclass(frozen=True)
class Packs:
    """What several packs give together."""

    by_name: Mapping[str, Pack] = field(default_factory=dict)  # those that were read
    loaded: LoadedStandards = field(default_factory=LoadedStandards)
    settings: Values = field(default_factory=dict)

    @classmethod
    def of(cls, packs: Sequence[Pack], failed: Sequence[SourceStatus] = (), notices: Sequence[str] = ()) -> Packs:
        """The first pack that sets a setting wins, except that the strictest `fail-on` does, which suits every lock."""
        settings: Values = {}
        for pack in reversed(packs):
            settings |= pack.settings
        if "fail_on" in settings:
            levels = [pack.settings["fail_on"] for pack in packs if "fail_on" in pack.settings]
            levels += [standard.lock.fail_on for pack in packs for standard in pack.locked if standard.lock]
            settings["fail_on"] = min(levels, key=_STRICTEST_FIRST.index)
        rest = LoadedStandards(readings=tuple(failed), notices=tuple(notices))
        return cls({pack.name: pack for pack in packs}, combined([*(pack.loaded for pack in packs), rest]), settings)


def failed_reading(name: str, source: PackSource, why: object) -> SourceStatus:
    return SourceStatus(reading_name(name), error=one_line(f"Pack {name} ({source.git} at {source.rev}): {why}"))


@dataclass(frozen=True, repr=False)  # It holds a token.
class PackReader:
    repository: Repository  # the one that uses the packs
    cache_folder: Path | None
    trusted_addresses: Collection[str]  # Only these are fetched with credentials.
    token: JobToken | None

    def read_all(self, settings: Settings) -> Packs:
        """Read every pack. One that cannot be read is a failed reading, which makes the run incomplete."""
        packs, failed, notices = [], [], []
        for name, source in settings.all_packs.items():
            if settings.pack.get(name, source) != source:
                notices.append(f"The table [pack.{name}] is ignored, because this job imposes a pack of that name.")
            try:
                packs.append(self.read(name, source))
            except SetupError as error:
                failed.append(failed_reading(name, source, error))
        return Packs.of(packs, failed, notices)

    def read(self, name: str, source: PackSource) -> Pack:
        """Raise Unreachable if the pack's repository cannot be asked, and SetupError if the pack is at fault."""
        remote = self._remote(source)
        cache = PackCache(self.cache_folder, self._location(source), has_credentials=self.trusts(source))
        try:
            commit = remote.commit_of(source.rev)
            files = cache.load(commit)
            if files is None:
                files = remote.download(commit, is_a_tip=not is_commit_id(source.rev))
                cache.save(commit, files)
        except Unreachable as error:
            raise Unreachable(f"{error} {self.advice(source)}") from None
        return parse_pack(name, source, commit, files)

    def is_later_version(self, pack: Pack, than: Pack) -> bool:
        return self._remote(pack.source).descends_from(pack.commit, than.commit)

    def trusts(self, source: PackSource) -> bool:
        return source.git.rstrip("/") in self.trusted_addresses

    def advice(self, source: PackSource) -> str:
        """Say what to do about a pack that was not reached."""
        if not self.trusts(source):
            option = f"--pr-trust={shlex.quote(source.git)}"
            return f"It gets no credentials, as the base does not name this address. If you trust it, pass `{option}`."
        advice = "Check the address, and that git's credentials or the job's token may read it."
        if is_commit_id(source.rev):
            return advice
        return f"{advice} To work offline, set `rev` to a commit id."

    def _remote(self, source: PackSource) -> RemoteRepository:
        git, remaining = self.repository.git, self.repository.remaining
        location = self._location(source)
        return RemoteRepository(location, git, remaining, has_credentials=self.trusts(source), token=self.token)

    def _location(self, source: PackSource) -> str:
        """Return the address for git. A path counts from the checkout's root, and must lie outside it."""
        path = source.git.removeprefix("file://")
        if not (path.startswith(("/", "..")) or path[1] == ":"):
            return source.git
        root = self.repository.root
        folder = Path(os.path.normpath(root / path))
        if passes_through(folder, root):
            raise SetupError("it lies inside the checkout, where a pull request could change it: move it out.")
        return folder.as_uri()
