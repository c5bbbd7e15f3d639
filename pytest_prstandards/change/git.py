"""Starts the git program, with the variables of one run and never from inside the checkout."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ..domain import SetupError
from ..environment import Environment
from ..files import passes_through
from ..text import decode, one_line

_FIXED_VARIABLES = {"GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C", "LANGUAGE": "C"}
_TOKEN_VARIABLE = "FORGE_FETCH_TOKEN"


class GitError(SetupError):
    """A git command failed. The message is what git said."""


@dataclass(frozen=True, repr=False)  # The variables hold keys.
class Git:
    program: Path
    variables: Mapping[str, str]
    options: tuple[str, ...] = ()  # They go before each command's name.

    def with_variables(self, variables: Mapping[str, str]) -> Git:
        return replace(self, variables={**self.variables, **variables})

    def with_token(self, server: str, token: str) -> Git:
        """Return a git that answers with `token` when `server`, and no other host, asks for a password.

        The token is in no command line. The user's own credential helpers are off for that server, as git would
        have them store it.
        """
        helper = f'!f() {{ cat >/dev/null; echo username=x-access-token; echo "password=${_TOKEN_VARIABLE}"; }}; f'
        setting = f"credential.{server}.helper"
        options = ("-c", f"{setting}=", "-c", f"{setting}={helper}")
        return replace(self.with_variables({_TOKEN_VARIABLE: token}), options=options)

    def run(
        self, folder: Path, *args: str, stdin: bytes = b"", ok: Sequence[int] = (0,), timeout: float | None = None
    ) -> bytes:
        """Run a command in `folder` and return its output. Raise GitError for an exit code that is not in `ok`."""
        process = self.start(folder, *args)
        with process:
            try:
                output, errors = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                raise GitError(f"git {args[0]} did not finish before the deadline: raise --pr-timeout") from None
            finally:
                process.kill()
        if process.returncode not in ok:
            raise GitError(one_line(" ".join(decode(errors).split()), 600) or f"git {args[0]} failed")
        return output

    def start(self, folder: Path, *args: str) -> subprocess.Popen[bytes]:
        """Start a command in `folder`, with a pipe for each of its streams."""
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                [self.program, *self.options, *args],
                cwd=folder,
                env=self.variables,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
            )
        except OSError as error:
            raise SetupError(f"cannot start {self.program} in {folder}: {error.strerror}") from None


def find_git(folder: Path, environment: Environment) -> Git:
    """Find git on the run's PATH, for work in `folder`.

    Relative entries and those inside the checkout are dropped, also for the programs that git starts,
    because a pull request can put a program there.
    """
    checkout = _checkout_around(folder.resolve())

    def is_trusted(path: Path) -> bool:
        if not path.is_absolute():
            return False
        if checkout is None:
            return True
        return not passes_through(path, checkout)

    entries = [entry for entry in os.get_exec_path(environment.variables) if is_trusted(Path(entry))]
    name = "git.exe" if os.name == "nt" else "git"
    for entry in entries:
        program = Path(entry, name)
        if os.access(program, os.X_OK) and program.is_file() and is_trusted(program):
            return Git(program, {**environment.variables, **_FIXED_VARIABLES, "PATH": os.pathsep.join(entries)})
    raise SetupError("git is not on PATH: install it, outside the checkout")


def _checkout_around(folder: Path) -> Path | None:
    for candidate in (folder, *folder.parents):
        if os.path.lexists(candidate / ".git"):
            return candidate
    return None


def split_nul(output: bytes) -> list[str]:
    """Split git's NUL-separated output. A name that is not UTF-8 keeps its bytes."""
    return output.decode("utf-8", "surrogateescape").split("\0")[:-1]


def join_nul(texts: Iterable[str]) -> bytes:
    """Make NUL-separated input for git."""
    return "".join(f"{text}\0" for text in texts).encode("utf-8", "surrogateescape")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Make a temporary folder. A failure to make or fill it becomes a SetupError."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
    except OSError as error:
        raise SetupError(f"cannot use the temporary folder ({error.strerror}): free space, or set TMPDIR") from None
