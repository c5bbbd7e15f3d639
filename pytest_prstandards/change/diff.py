"""Reads a change exactly.

Names come from NUL-separated plumbing and contents from blobs. The decoded texts are then compared under
numbered names, so that no path, attribute, encoding or git setting can hide a line from the patch parser.
"""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from unidiff import patch as unidiff

from ..domain import Change, ChangedFile, Hunk, Line, SetupError, SkipReason
from ..globs import matcher
from ..text import decode
from .content import MAX_FILE_LINES, NOTHING, Content, WholeText, is_notebook, read_content
from .exclusions import is_named_as_binary
from .git import Git, scratch_folder, split_nul
from .old_code import with_origins
from .renames import pair_renames
from .repository import MAX_FILE_BYTES, READ_AHEAD, SUBMODULE, SYMLINK, GitTree, Repository
from .signature import enclosing_signature

MAX_FILES = 30_000
MAX_CHANGED_LINES = 2_000_000
MAX_TREE_BYTES = 200 * 2**20
_LFS_POINTER = re.compile(r"version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:\w{64}\r?\nsize \d+\s*")
_NO_CONFIGURATION = {
    "GIT_DIR": os.devnull,
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_DIFF_OPTS": "",
}
_STATUSES: dict[str, Literal["added", "modified", "deleted", "renamed"]] = {
    "A": "added",
    "D": "deleted",
    "R": "renamed",
}
_TOO_BIG = "split the change, or check that --pr-base is where it starts"


class _Entry(NamedTuple):
    old_mode: str
    new_mode: str
    old_id: str
    new_id: str
    status: str
    old_path: str
    path: str


def read_change(
    repository: Repository, base: str, head: GitTree, head_commit: str | None, exclude: tuple[str, ...] = ()
) -> Change:
    """Read what changed from `base` to `head`, except the content of the files in `exclude`.

    Without `head_commit`, `head` is the working tree.
    """
    files = read_changed_files(repository, base, head, exclude)
    span = f"{base}..{head_commit or 'HEAD'}"
    log = repository.run("log", "-z", "--no-merges", "--no-show-signature", "--reverse", "--format=%B", span, "--")
    return Change(base, head_commit, files, tuple(decode(entry).strip() for entry in log.split(b"\0")[:-1]))


def changed_paths(repository: Repository, base: str, head: GitTree) -> list[str]:
    """List the paths that differ, without reading them."""
    return split_nul(repository.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, head.id, "--"))


def read_changed_files(
    repository: Repository, base: str, head: GitTree, exclude: tuple[str, ...]
) -> tuple[ChangedFile, ...]:
    entries = list(_entries(repository, base, head.id))
    if len(entries) > MAX_FILES:
        raise SetupError(f"{len(entries):,} changed files are over the limit of {MAX_FILES:,}: {_TOO_BIG}")
    if repository.run("config", "--get-regexp", r"^remote\..*\.promisor$", ok=(0, 1)):
        repository.run("diff-tree", "-r", "--shortstat", base, head.id, "--")  # A partial clone fetches all at once.
    entries = sorted(_with_edited_renames(repository, entries), key=lambda entry: entry.path)
    files, to_compare, lines = [], {}, 0
    for index, (file, old, new) in enumerate(_read_each(repository, entries, exclude)):
        if old.text and new.text:
            to_compare[index] = old, new
        elif old.text or new.text:
            content, mark = (old, "-") if old.text else (new, "+")
            lines += content.text.count("\n")
            _check_size(lines)
            file = replace(file, hunks=_whole(content, mark))
        files.append(file)
    for index, hunks in _compare(repository.git, to_compare):
        files[index] = replace(files[index], hunks=hunks)
    return tuple(with_origins(files))


def read_whole_tree(tree: GitTree, paths: Sequence[str], exclude: tuple[str, ...]) -> tuple[ChangedFile, ...]:
    """Read these files and submodules of `tree` as if each were added."""
    advice = "name some folders at a time after --pr-all"
    if len(paths) > MAX_FILES:
        raise SetupError(f"{len(paths):,} files are over the limit of {MAX_FILES:,}: {advice}")
    entries = []
    for path in paths:
        mode, _, blob = tree.entries.get(path, f"{SUBMODULE} commit 0").split()
        entries.append(_Entry("0", mode, "", blob, "A", path, path))
    files, size = [], 0
    for file, _, content in _read_each(tree.repository, entries, exclude):
        size += len(content.text)
        if size > MAX_TREE_BYTES:
            raise SetupError(f"these files are over the limit of {MAX_TREE_BYTES >> 20} MiB of text: {advice}")
        files.append(replace(file, hunks=_whole(content, "+")) if content.text else file)
    return tuple(files)


def as_added(file: ChangedFile, head: GitTree) -> ChangedFile:
    """Return the file as if all of it were added. A link gets its target's content."""
    target = head.resolve(file.path)
    if target is None:  # a submodule, or a link that leads to no file of the repository
        return file
    mode, _, blob = head.entries[target].split()
    added, _, content = _read(head.repository, _Entry("0", mode, "", blob, "A", file.path, file.path))
    if not content.text:
        return added
    return replace(added, hunks=_whole(content, "+"))


def whole_text(text: str, mark: str) -> tuple[Hunk, ...]:
    return _whole(Content(text), mark)


def _whole(content: Content, mark: str) -> tuple[Hunk, ...]:
    return (Hunk("", WholeText(content, mark)),)


def _check_size(lines: int) -> None:
    if lines > MAX_CHANGED_LINES:
        raise SetupError(f"the change is over the limit of {MAX_CHANGED_LINES:,} lines: {_TOO_BIG}")


def _entries(repository: Repository, base: str, head: str) -> Iterator[_Entry]:
    """List the changed files. Only those that kept their content are paired as renames here."""
    options = ("-r", "-z", "--raw", "--no-abbrev", "-M100%", "-l0", "--ignore-submodules=none")
    parts = iter(split_nul(repository.run("diff-tree", *options, base, head, "--")))
    for summary in parts:
        old_mode, new_mode, old_id, new_id, status = summary[1:].split()
        path = old_path = next(parts)
        if status.startswith("R"):
            path = next(parts)
        yield _Entry(old_mode, new_mode, old_id, new_id, status[0], old_path, path)


def _with_edited_renames(repository: Repository, entries: list[_Entry]) -> Iterator[_Entry]:
    deleted = {entry.path: entry for entry in entries if entry.status == "D" and entry.old_mode.startswith("100")}
    added = {entry.path: entry.new_id for entry in entries if entry.status == "A" and entry.new_mode.startswith("100")}
    renames = pair_renames(repository, {path: entry.old_id for path, entry in deleted.items()}, added)
    old_paths = set(renames.values())
    for entry in entries:
        if entry.path in renames:
            old = deleted[renames[entry.path]]
            yield entry._replace(status="R", old_mode=old.old_mode, old_id=old.old_id, old_path=old.path)
        elif entry.path not in old_paths:
            yield entry


def _read_each(
    repository: Repository, entries: Sequence[_Entry], exclude: tuple[str, ...]
) -> Iterator[tuple[ChangedFile, Content, Content]]:
    at_a_time = READ_AHEAD // 2  # Each has two sides.
    for start in range(0, len(entries), at_a_time):
        some = {entry: bool(exclude) and matcher(exclude)(entry.path) for entry in entries[start : start + at_a_time]}
        wanted = (entry for entry, is_excluded in some.items() if not is_excluded and entry.old_id != entry.new_id)
        sides = (side for entry in wanted for side in ((entry.new_mode, entry.new_id), (entry.old_mode, entry.old_id)))
        repository.read_ahead([blob for mode, blob in sides if mode.startswith("100")])
        for entry, is_excluded in some.items():
            yield _read(repository, entry, is_excluded)


def _read(repository: Repository, entry: _Entry, excluded: bool = False) -> tuple[ChangedFile, Content, Content]:
    """Return the file without its hunks, and the old and new texts. Both are empty if there is nothing to judge."""
    status = _STATUSES.get(entry.status, "modified")
    mode, blob = entry.new_mode, entry.new_id
    if status == "deleted":
        mode, blob = entry.old_mode, entry.old_id
    file = ChangedFile(entry.path, status, old_path=entry.old_path if status == "renamed" else None, blob=blob)

    if skip := _skip_before_reading(entry, mode, excluded):
        return replace(file, skip=skip), NOTHING, NOTHING
    content = read_content(repository, entry.path, blob)
    if content is None or "\0" in content.text:
        return _unreadable(file, too_big=content is None), NOTHING, NOTHING
    if _LFS_POINTER.fullmatch(content.text):
        return replace(file, skip=SkipReason.LFS_POINTER), NOTHING, NOTHING
    old: Content | None = NOTHING
    new = content
    if status == "deleted":
        old, new = content, NOTHING
    elif entry.old_mode.startswith("100"):
        old = read_content(repository, entry.old_path, entry.old_id)
    if old is None:
        return _unreadable(file, too_big=True), NOTHING, NOTHING
    if old.text == new.text:
        return replace(file, skip=_why_unchanged(entry.path, content)), NOTHING, NOTHING
    return file, old, new


def _skip_before_reading(entry: _Entry, mode: str, excluded: bool) -> SkipReason | None:
    if excluded:
        return SkipReason.EXCLUDED
    if mode == SYMLINK:
        return SkipReason.SYMLINK
    if mode == SUBMODULE:
        return SkipReason.SUBMODULE
    if entry.old_id != entry.new_id or entry.old_mode == SYMLINK:
        return None
    if entry.status == "R":
        return SkipReason.ONLY_RENAMED
    return SkipReason.ONLY_MODE


def _why_unchanged(path: str, content: Content) -> SkipReason:
    if not content.text:
        return SkipReason.EMPTY
    if is_notebook(path):
        return SkipReason.NO_CELL_CHANGED
    return SkipReason.ONLY_ENCODING


def _unreadable(file: ChangedFile, too_big: bool) -> ChangedFile:
    if is_named_as_binary(file.path):
        return replace(file, skip=SkipReason.BINARY)
    if file.status == "deleted":  # Otherwise such a file could never be removed.
        return replace(file, skip=SkipReason.DELETED_UNREADABLE)
    advice = "or add it to `exclude` in the settings"
    if too_big:
        limit = f"{MAX_FILE_BYTES >> 20} MiB and {MAX_FILE_LINES:,} lines"
        return replace(file, error=f"is or was over the limit of {limit} a file: split it, {advice}")
    return replace(file, error=f"could not be read as text, as it holds a NUL byte: save it as UTF-8, {advice}")


def _compare(git: Git, texts: Mapping[int, tuple[Content, Content]]) -> Iterator[tuple[int, tuple[Hunk, ...]]]:
    """Compare each pair of texts, all with one git command."""
    if not texts:
        return
    with scratch_folder() as folder:
        for side, name in enumerate("ab"):
            Path(folder, name).mkdir()
            for index, pair in texts.items():
                Path(folder, name, str(index)).write_bytes(pair[side].text.encode())
        command = ["-c", f"core.attributesFile={os.devnull}", "diff", "--no-index", "--text", "--no-renames"]
        command += ["--no-ext-diff", "--no-textconv", "--no-color", "--no-prefix", "-U3", "a", "b"]
        patch = git.with_variables(_NO_CONFIGURATION).run(folder, *command, ok=(0, 1))
    _check_size(patch.count(b"\n"))
    patched_files = unidiff.PatchSet(io.StringIO(patch.decode(), newline="\n"))
    if len(patched_files) != len(texts):  # git also exits 1 on some failures.
        raise SetupError("git could not compare the changed files: check that the temporary folder has space")
    for patched in patched_files:
        old, new = texts[int(patched.path)]
        new_rows = new.text.split("\n")
        yield int(patched.path), tuple(_hunk(hunk, old, new, new_rows) for hunk in patched)


def _hunk(hunk: unidiff.Hunk, old: Content, new: Content, new_rows: list[str]) -> Hunk:
    lines = []
    for line in hunk:
        text = line.value.removesuffix("\n").removesuffix("\r")
        if line.target_line_no:
            lines.append(Line(line.line_type, new.number(line.target_line_no), text))
        elif line.source_line_no:  # What has neither number is "\ No newline at end of file".
            lines.append(Line(line.line_type, old.number(line.source_line_no), text))
    return Hunk(enclosing_signature(lines, new_rows, hunk.target_start), tuple(lines))
