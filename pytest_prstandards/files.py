"""Writes a file whole or not at all, and follows the paths that a user names."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path


def write_whole(path: Path, text: str) -> None:
    """Write all of the text or none, so that a killed run leaves no half of a report."""
    write_bytes_whole(path, text.encode("utf-8", "backslashreplace"))


def write_bytes_whole(path: Path, data: bytes, mode: int | None = None) -> None:
    if is_device(path):
        path.write_bytes(data)
        return
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        if mode is not None:
            draft.touch(0o600)  # A private file must not be readable while it is written.
        draft.write_bytes(data)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def is_device(path: Path) -> bool:
    return path.parent in (Path("/dev"), Path("/dev/fd"))


def real_path(path: Path) -> Path:
    """Follow the links in `path`. Unlike `Path.resolve`, this does not raise for links that form a loop."""
    return Path(os.path.realpath(path))


def passes_through(path: Path, folder: Path) -> bool:
    """Tell whether any step of `path` lies in `folder`. A link there can point anywhere, so its end does not tell."""
    return any(real_path(step).is_relative_to(folder) for step in (path, *path.parents))


def exists(path: Path) -> bool:
    """Unlike `Path.exists`, this does not raise for a name that is too long, or in a folder that is closed to us."""
    return os.path.exists(path)  # noqa: PTH110


def under(places: Iterable[Path], root: Path) -> Callable[[str], bool]:
    """Return a test of whether a path, counted from `root`, is one of these files or lies in one of these folders."""
    real = [real_path(place) for place in places]
    if any(map(root.is_relative_to, real)):
        return lambda path: True
    prefixes = tuple(f"{place.relative_to(root).as_posix()}/" for place in real if place.is_relative_to(root))
    return lambda path: f"{path}/".startswith(prefixes)
