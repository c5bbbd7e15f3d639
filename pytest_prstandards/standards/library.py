"""Gathers the sources into one Library."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from .. import settings_file
from ..domain import Library, SetupError, Standard, Tree
from ..http import Http
from ..settings import Settings
from ..text import some
from . import documents, folder, idle_globs, limits, prompt, rule_files, selection
from .discovery import Discovered
from .formats import recognise
from .fragments import Required, Selected, WorkspacePrompt
from .mcp_source import McpSource
from .parsing import safe_id
from .source import Source, attempt, combined, repository_path
from .usable import Usable


async def load(tree: Tree, settings: Settings, http: Http, repository: str) -> Library:
    """The standards of every source, as the settings select and adjust them."""
    reads = [asyncio.create_task(attempt(source)) for source in _remote(tree, settings, http, repository)]
    try:
        local = await asyncio.to_thread(_local, tree, settings) if reads else _local(tree, settings)
        library = _settled(combined([local, *await asyncio.gather(*reads)]), tree, settings, complete=True)
    finally:
        for read in reads:
            read.cancel()
    own = [standard for standard in library.standards if folder.holds(standard.source)]
    library = replace(library, notices=library.notices + idle_globs.notices(own, tree.paths()))
    return await documents.with_linked_pages(library, http) if settings.allow_web_fetch else library


def load_local(tree: Tree, settings: Settings) -> Library:
    """What the repository itself holds. Nothing is fetched, so `tree` may be a pull request's."""
    return _settled(_local(tree, settings), tree, settings, complete=not _has_remote_standards(settings))


def is_standard_file(path: str, settings: Settings, tree: Tree | None = None) -> bool:
    """Whether a change to `path` can break the standards. Without `tree`, a rule file that may be in use counts."""
    named = [settings.prompt_file or "", *settings.context]
    if folder.holds(path) or path in map(repository_path, named):
        return True
    return recognise(path) is not None and _uses_rule_files(tree, settings)


def _remote(tree: Tree, settings: Settings, http: Http, repository: str) -> Iterator[Source]:
    limits.check_count(len(settings.context), limits.DOCUMENTS, "context documents")
    usable = Usable(settings, http)
    if settings.prompt_fragment:
        yield prompt.PromptFragment(usable, settings.prompt_fragment)
    if settings.fragments:
        yield Required(usable, settings.fragments)
    if settings.fragment_tags or settings.fragment_type:
        yield Selected(usable, settings)
    if settings.workspace:
        yield WorkspacePrompt(usable)
    yield from (documents.ContextUrl(source, http) for source in settings.context if documents.is_url(source))
    yield from (McpSource(label, server, http) for label, server in settings.mcp.items())
    if _discovers(settings):
        yield Discovered(usable, settings, http, repository, tree)


def _local(tree: Tree, settings: Settings) -> Library:
    context = [source for source in settings.context if not documents.is_url(source)]
    parts = [folder.read(tree, {repository_path(path) for path in (settings.prompt_file or "", *context)})]
    parts += [prompt.from_file(tree, settings.prompt_file)] if settings.prompt_file else []
    own = combined([*parts, *(documents.from_repository(tree, path) for path in context)])
    return combined([own, _from_rule_files(tree, settings, own)])


def _from_rule_files(tree: Tree, settings: Settings, own: Library) -> Library:
    if _uses_rule_files(tree, settings):
        return rule_files.read(tree, settings, own.standards)
    taken = {standard.file for standard in own.standards} | {document.name for document in own.context}
    unused = [path for path in rule_files.find(tree) if tree.resolve(path) not in taken]
    advice = "" if settings.rule_files is False else " Set `rule-files = true` to use them."
    return Library(notices=(f"Rule files found but not used: {some(unused)}.{advice}",) if unused else ())


def _discovers(settings: Settings) -> bool:
    if settings.discover is not None:
        return settings.discover
    return bool(settings.workspace) and not (settings.fragments or settings.fragment_tags or settings.fragment_type)


def _has_remote_standards(settings: Settings) -> bool:
    named = (settings.fragments, settings.fragment_tags, settings.fragment_type, settings.prompt_fragment, settings.mcp)
    return any(named) or _discovers(settings)


def _uses_rule_files(tree: Tree | None, settings: Settings) -> bool:
    if settings.rule_files is not None:
        return settings.rule_files
    return not (_has_remote_standards(settings) or settings.prompt_file or (tree and folder.is_used(tree)))


def _settled(library: Library, tree: Tree, settings: Settings, *, complete: bool) -> Library:
    """`complete` says that every source was asked, so that a name which matches nothing is a mistake."""
    standards, clashes = _distinct(library.standards)
    limits.check_count(len(standards), limits.STANDARDS, "standards")
    broken = {**library.broken, **clashes}
    if complete and not broken and library.grounding != "incomplete":
        for entry, why in selection.unmatched(standards, settings):
            # What a search finds changes from day to day, and its absence must not block every pull request.
            if not _discovers(settings) or (entry in settings.use and not entry.startswith("!")):
                broken.setdefault(_settings_file_with(entry, tree, why), why)
    # A file that belongs to another tool may have to stay as it is.
    excluded = [path for path in broken if recognise(path) and selection.is_excluded(settings, safe_id(path))]
    return replace(
        library,
        standards=tuple(sorted(selection.chosen(standards, settings), key=lambda standard: standard.id)),
        broken={path: why for path, why in broken.items() if path not in excluded},
    )


def _distinct(standards: Sequence[Standard]) -> tuple[list[Standard], dict[str, str]]:
    """The standards with one id each, and the files whose id is taken."""
    kept: dict[str, Standard] = {}
    clashes: dict[str, str] = {}
    uuids: set[str | None] = set()
    for standard in standards:
        if standard.uuid and standard.uuid in uuids:
            continue
        uuids.add(standard.uuid)
        if standard.discovered and standard.id.lower() in {*kept, prompt.ID}:
            standard = replace(standard, id=f"{standard.id}-{str(standard.uuid)[:8]}")
        first = kept.setdefault(standard.id.lower(), standard)
        why = f"{first.source} and {standard.source} both have the id {standard.id!r}: set another `id:` in one"
        if first is standard:
            continue
        if standard.id == prompt.ID and standard.uuid and first.file:
            kept[prompt.ID] = prompt.merged(standard, first)
        elif files := [each.source for each in (first, standard) if each.file]:
            clashes |= dict.fromkeys(files, why)
        else:
            raise SetupError(why)
    return list(kept.values()), clashes


def _settings_file_with(entry: str, tree: Tree, why: str) -> str:
    """The file that holds a wrong entry, which a pull request can then repair. A wrong flag is a usage error."""
    with suppress(SetupError):
        pinned, stages = settings_file.read(tree)
        if any(entry in (*table.get("use", ()), *table.get("standard", ())) for table in (pinned, *stages.values())):
            return settings_file.files_in(tree)[0]
    raise SetupError(why)
