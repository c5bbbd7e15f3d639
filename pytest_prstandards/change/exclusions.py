"""Decides which changed files are skipped on purpose. Only the trusted commit or a file's own content can excuse it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from copy import copy
from pathlib import Path

import bracex

from .. import globs
from ..domain import Change, SkipReason, Standard
from . import machine_made
from .git import join_nul, scratch_folder, split_nul
from .repository import GitTree

_ATTRIBUTES = {"linguist-generated": SkipReason.GENERATED, "linguist-vendored": SkipReason.VENDORED}
# A standard's bad example breaks that standard by design.
_STANDARD_FILE = re.compile(r"(?ais)(^|/)\.standards/.*\.(md|markdown|(good|bad)[^/]*\.[^/]*)\Z")
# Common ones that `identify` does not know. An unknown name with a NUL byte may be code, and stays an error.
_BINARY_EXTENSIONS = (
    # Archives and packages
    "7z aab aar apk br cab deb dmg egg ipa iso lz4 lzma msi nupkg rar rpm tbz2 txz vsix xz zst "
    # Compiled code
    "a bin class dex dll dylib lib lockb mo node o pdb pyc pyd pyo rlib wasm "
    # Sound and video
    "3gp aac aif aiff amr avi caf flac flv m4a m4v mid midi mkv mov mp3 mp4 mpeg mpg oga ogg ogv opus pcm webm wma "
    "wmv "
    # Images, fonts and models
    "ai blend cur dds exr fbx fig glb heic heif icns jxl psd sketch stl tga tif ttc usdz xcf "
    # Documents
    "doc docx epub odp ods odt ppt pptx xls xlsb xlsm xlsx "
    # Data
    "arrow avro ckpt dat db dbf ds_store duckdb feather gguf h5 hdf5 joblib mat mmdb npy npz onnx orc parquet pb "
    "pcap pcapng pickle pkl pt pth rds safetensors shp sqlite sqlite3 tflite "
    # Keys
    "der jks keystore p12 pfx "
)
_BINARY_ENDINGS = tuple(f".{extension}" for extension in _BINARY_EXTENSIONS.split())


def is_named_as_binary(path: str) -> bool:
    from identify import identify

    return "binary" in identify.tags_from_filename(path) or path.lower().endswith(_BINARY_ENDINGS)


class Exclusions:
    """Decides which files are skipped: by the settings, by `.gitattributes`, or by name and content together."""

    def __init__(self, trusted: GitTree, excluded: tuple[str, ...]) -> None:
        self._trusted = self._head = trusted
        self._excluded = excluded
        self._deleted: dict[str, str] = {}  # path -> blob
        self._attributes: dict[str, dict[SkipReason, str | None]] = {}  # path -> kind -> its value in `.gitattributes`
        self._kinds: dict[str, SkipReason | None] = {}

    def for_change(self, change: Change, head: GitTree) -> Exclusions:
        """Return the same rules, applied to the content that the files have in this change."""
        self._load_attributes(path for file in change.files for path in (file.path, file.old_path) if path)
        bound = copy(self)
        bound._head, bound._kinds = head, {}
        deleted = (file for file in change.files if file.status == "deleted")
        bound._deleted = {file.path: file.blob for file in deleted if file.skip is not SkipReason.SUBMODULE}
        return bound

    def reason(self, path: str, standard: Standard | None = None) -> SkipReason | None:
        """Say why `standard` does not judge `path`; without a standard, why no model may read it."""
        lock = standard.lock if standard else None
        is_excluded = _matches(self._excluded, path)
        if lock:  # Only its own pack can exclude a file from a locked standard.
            is_excluded = is_excluded and _matches(lock.exclude, path)
        if is_excluded:
            return SkipReason.EXCLUDED
        kind = self._kind(path)
        if lock and kind in _ATTRIBUTES.values():  # It takes evidence: `.gitattributes` is the repository's own word.
            kind = self._detected_kind(path)
        if not (kind and standard):
            return kind
        patterns_still_apply = bool(standard.patterns) and kind is not SkipReason.STANDARD
        if patterns_still_apply or self._asks_for_such_files(standard, path):
            return None
        return kind

    def _kind(self, path: str) -> SkipReason | None:
        if path not in self._kinds:
            self._kinds[path] = self._declared_kind(path) or self._detected_kind(path)
        return self._kinds[path]

    def _declared_kind(self, path: str) -> SkipReason | None:
        """Return the kind that `.gitattributes`, or a place in a `.standards/` folder, gives the file."""
        self._load_attributes([path])
        for kind, value in self._attributes[path].items():
            if value in ("set", "true"):
                return kind
        return SkipReason.STANDARD if _STANDARD_FILE.search(path) else None

    def _detected_kind(self, path: str) -> SkipReason | None:
        """Return the kind that both the file's name and the evidence for it show."""
        for kind in machine_made.kinds_by_name(path):
            is_denied = self._attributes[path].get(kind) in ("unset", "false")
            if not is_denied and machine_made.is_of_kind(kind, path, self._blob(path), self._trusted, self._head):
                return kind
        return None

    def _blob(self, path: str) -> str | None:
        if path in self._deleted:
            return self._deleted[path]
        entry = self._head.entries.get(path) or self._trusted.entries.get(path)
        return entry.split()[2] if entry else None

    def _asks_for_such_files(self, standard: Standard, path: str) -> bool:
        """Tell whether a glob is meant for skipped files: `vendor/**` and `*.lock` are, `**/*.js` is not."""
        wanted = (glob for entry in standard.paths if not entry.startswith("!") for glob in bracex.expand(entry))
        samples = (_sample(glob, path) for glob in wanted if globs.matcher((glob,))(path))
        return any(self._declared_kind(sample) or machine_made.kinds_by_name(sample) for sample in samples)

    def _load_attributes(self, paths: Iterable[str]) -> None:
        """Ask git about many paths at once."""
        unknown = [path for path in dict.fromkeys(paths) if path not in self._attributes]
        if not unknown:
            return
        answers = self._check_attributes(unknown)
        for path in unknown:
            self._attributes[path] = {kind: answers.get((path, name)) for name, kind in _ATTRIBUTES.items()}

    def _check_attributes(self, paths: list[str]) -> dict[tuple[str, str], str]:
        folders = {path[: slash.end()] for path in paths for slash in re.finditer("^|/", path)}
        files = [name for folder in folders if (name := f"{folder}.gitattributes") in self._trusted.entries]
        if not any("linguist-" in (self._trusted.read(name) or "") for name in files):
            return {}
        run = self._trusted.repository.run
        with scratch_folder() as folder:
            env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            listing = (f"{self._trusted.entries[name]}\t{name}" for name in files)
            run("update-index", "-z", "--index-info", stdin=join_nul(listing), env=env)
            answer = split_nul(
                run("check-attr", "--cached", "-z", "--stdin", *_ATTRIBUTES, stdin=join_nul(paths), env=env)
            )
        return dict(zip(zip(answer[::3], answer[1::3], strict=True), answer[2::3], strict=True))


def _matches(excluded: tuple[str, ...], path: str) -> bool:
    return bool(excluded) and globs.matcher(excluded)(path)


def _sample(glob: str, path: str) -> str:
    """Make the most ordinary path that `glob` matches."""
    sample = glob.removeprefix("./").strip("/").replace("**/", "")
    if "*" not in sample and not path.endswith(sample):  # a folder
        sample += "/*"
    return re.sub(r"\*+|\?", "x", sample).replace("../", "")
