"""A git repository and the trees in it."""

from __future__ import annotations

import os
import posixpath
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from ..domain import SetupError
from ..environment import Environment
from ..text import decode, one_line
from .git import Git, GitError, find_git, scratch_folder, split_nul

MAX_FILE_BYTES = 10 * 2**20
SYMLINK, SUBMODULE = "120000", "160000"
READ_AHEAD = 50  # Their ids must fit in the smallest pipe, of 4 KiB, or git and we could wait for each other.
_MAX_LINK_HOPS = 8
_MIN_TIMEOUT = 5  # seconds for local work, which a run that is past its deadline still needs for its report


class Repository:
    """The repository in or above a folder. It is safe to share between threads."""

    def __init__(self, folder: Path, environment: Environment, remaining: Callable[[], float] = lambda: 3600) -> None:
        self.remaining = remaining  # seconds until the run's deadline
        self.git = find_git(folder, environment)
        try:
            top = self.git.run(folder, "rev-parse", "--show-toplevel")
        except GitError as error:
            raise SetupError(f"{folder} is not in a git checkout that can be read. git says: {error}") from None
        self.root = Path(top.decode("utf-8", "surrogateescape").rstrip("\r\n"))
        self._git_with_token: Git | None = None
        self._blob_reader: subprocess.Popen[bytes] | None = None
        self._blob_lock = threading.Lock()
        self._read_ahead: dict[str, bytes | None] = {}
        self._trees: dict[str, GitTree] = {}
        self._scratch = ExitStack()
        self._scratch_variables: dict[str, str] = {}  # They send new objects to a scratch folder.

    def run(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Sequence[int] = (0,)
    ) -> bytes:
        """Run a git command and return its output. Raise GitError for an exit code that is not in `ok`."""
        git = self.git.with_variables({**self._scratch_variables, **(env or {})})
        return git.run(self.root, *args, stdin=stdin, ok=ok, timeout=max(self.remaining(), _MIN_TIMEOUT))

    def line(self, *args: str, ok: Sequence[int] = (0,)) -> str:
        """Run a git command and return its output as text, without the final line end."""
        return self.run(*args, ok=ok).decode("utf-8", "surrogateescape").strip()

    def offer_token(self, server: str, token: str) -> None:
        """Use `token` for `server` if the checkout's own credentials, which may be none, are refused."""
        self._git_with_token = self.git.with_token(server, token)

    def fetch(self, *args: str) -> None:
        """Fetch into the repository itself. git must not see the scratch objects, as it would skip those it finds."""
        self._run_on_remote("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", *args)

    def can_read(self, remote: str) -> bool:
        try:
            self._run_on_remote("ls-remote", remote, "HEAD")
        except GitError:
            return False
        return True

    def commit(self, ref: str) -> str | None:
        """Return the id of the commit that `ref` names, or None."""
        found = self.line("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}", ok=(0, 1, 128))
        return found if found.isalnum() else None

    def tree(self, object_id: str) -> GitTree:
        return self._trees.setdefault(object_id, GitTree(self, object_id))

    def empty_tree(self) -> str:
        return self.line("hash-object", "-t", "tree", "--stdin")

    def git_path(self, name: str) -> Path:
        """Return where a file of the git folder is, such as "index"."""
        return self.root / self.line("rev-parse", "--git-path", name)

    def use_scratch_objects(self) -> None:
        """Until `close`, have git write objects to a scratch folder, and read from there and from the repository."""
        if self._scratch_variables:
            return
        with ExitStack() as stack:
            folder = stack.enter_context(scratch_folder())
            (folder / "info").mkdir()
            (folder / "info" / "alternates").write_bytes(os.fsencode(self.git_path("objects")) + b"\n")
            self._scratch = stack.pop_all()
        with self._blob_lock:
            self._stop_blob_reader()
            self._scratch_variables = {"GIT_OBJECT_DIRECTORY": str(folder)}

    def blob(self, object_id: str) -> bytes | None:
        """Return a file's content, or None if it is over the size limit."""
        with self._blob_lock:
            if object_id in self._read_ahead:
                return self._read_ahead.pop(object_id)
            blobs = self._read_blobs([object_id])
        if not blobs:
            raise GitError(f"git cannot read the object {object_id}: clone again, without --filter")
        return blobs[object_id]

    def read_ahead(self, object_ids: Sequence[str]) -> None:
        """Read up to `READ_AHEAD` files that `blob` is about to be asked for. One at a time, git and we take turns."""
        assert len(object_ids) <= READ_AHEAD
        with self._blob_lock:
            self._read_ahead = self._read_blobs(object_ids)

    def tracks(self, path: Path) -> bool:
        """Tell whether git tracks `path`, anything in it, or a link or submodule on the way to it."""
        inside = [place.relative_to(self.root) for place in {path, path.resolve()} if place.is_relative_to(self.root)]
        if not inside:
            return False
        names = [place.as_posix().lower() + "/" for place in inside]  # The file system may ignore case.
        tracked = (entry.lower() + "/" for entry in split_nul(self.run("ls-files", "-z")))
        return any(
            name == "./" or entry.startswith(name) or name.startswith(entry) for entry in tracked for name in names
        )

    def close(self) -> None:
        self._stop_blob_reader()
        self._scratch_variables = {}
        self._scratch.close()

    def _run_on_remote(self, *args: str) -> None:
        try:
            self.git.run(self.root, *args, timeout=max(0.1, self.remaining()))
        except GitError:
            if self._git_with_token is None or self._git_with_token is self.git:
                raise
            self._git_with_token.run(self.root, *args, timeout=max(0.1, self.remaining()))
            self.git = self._git_with_token  # A partial clone fetches during other commands too.

    def _read_blobs(self, object_ids: Sequence[str]) -> dict[str, bytes | None]:
        """Read these files until one is missing, or together they pass the size limit. One that is over it is None."""
        if self._blob_reader is None:
            git = self.git.with_variables(self._scratch_variables)
            self._blob_reader = git.start(self.root, "cat-file", "--batch")
        requests, replies = self._blob_reader.stdin, self._blob_reader.stdout
        assert requests and replies
        requests.write("".join(f"{object_id}\n" for object_id in object_ids).encode())
        requests.flush()
        blobs: dict[str, bytes | None] = {}
        room = MAX_FILE_BYTES
        for object_id in object_ids:
            size = replies.readline().rpartition(b" ")[2].strip()
            if size.isdigit() and int(size) > MAX_FILE_BYTES:
                blobs[object_id] = None
            if not size.isdigit() or int(size) > room:
                self._stop_blob_reader()
                break
            blobs[object_id] = replies.read(int(size) + 1)[:-1]
            room -= int(size)
        return blobs

    def _stop_blob_reader(self) -> None:
        if reader := self._blob_reader:
            self._blob_reader = None
            reader.kill()
            reader.communicate()


class GitTree:
    """A `domain.Tree` for a commit or tree object."""

    def __init__(self, repository: Repository, object_id: str) -> None:
        self.repository, self.id = repository, object_id

    @cached_property
    def _listing(self) -> tuple[dict[str, str], list[str]]:
        files, submodules = {}, []
        for entry in split_nul(self.repository.run("ls-tree", "-r", "-z", "--full-tree", self.id)):
            about, _, path = entry.partition("\t")
            if about.startswith(SUBMODULE):
                submodules.append(path)
            else:
                files[path] = about
        return files, submodules

    @cached_property
    def entries(self) -> dict[str, str]:
        """Map each file's path to "mode type id"."""
        return self._listing[0]

    def submodules(self) -> Sequence[str]:
        return self._listing[1]

    def paths(self) -> Sequence[str]:
        return self._sorted_paths

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self.entries)

    def resolve(self, path: str) -> str | None:
        """Follow the symlinks in `path`, and return the file that it leads to, or None."""
        for _ in range(_MAX_LINK_HOPS):
            path = posixpath.normpath(path)
            parts = path.split("/")
            on_the_way = ("/".join(parts[: depth + 1]) for depth in range(len(parts)))
            if (entry := next((name for name in on_the_way if name in self.entries), None)) is None:
                return None
            if not self.entries[entry].startswith(SYMLINK):
                return path if entry == path else None
            path = posixpath.join(posixpath.dirname(entry), self._text(entry)) + path.removeprefix(entry)
        return None

    def read(self, path: str) -> str | None:
        target = self.resolve(path)
        return None if target is None else self._text(target)

    def containing(self, text: str) -> list[str]:
        """List the files that hold `text`, whatever `.gitattributes` calls binary."""
        needle = text.encode(errors="replace")
        options = ("--no-color", "--no-recurse-submodules", "--full-name", "-lzaF", "-f", "-")
        found = split_nul(self.repository.run("grep", *options, self.id, "--", stdin=needle, ok=(0, 1)))
        return [name.removeprefix(f"{self.id}:") for name in found]

    def _text(self, path: str) -> str:
        data = self.repository.blob(self.entries[path].split()[2])
        if data is None:
            raise SetupError(f"{one_line(path)} is over the limit of {MAX_FILE_BYTES >> 20} MiB: make it smaller")
        return decode(data)
