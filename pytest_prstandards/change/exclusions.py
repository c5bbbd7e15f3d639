"""Which changed files are left out on purpose. Only the trusted commit has a say."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

import bracex

from .. import globs
from ..domain import Standard
from .repository import GitTree, fields, records, scratch_folder

DEFAULTS = {
    "lock file": (
        *("*.lock", "*.lockb", "*.lockfile", "*.lock.{json,hcl}", "package-lock.json", "pnpm-lock.yaml"),
        *("npm-shrinkwrap.json", "go.sum", "go.work.sum", "Package.resolved", "pylock.toml"),
    ),
    "vendored file": ("/vendor/**", "**/{node_modules,bower_components,third_party,site-packages,.venv}/**"),
    "generated file": ("*.pb.{go,cc,h}", "*_pb2{,_grpc}.{py,pyi}", "*.{js,css}.map", "*.{g,freezed}.dart"),
    "minified file": ("*.min.{js,mjs,css}",),
}
_ATTRIBUTES = {"linguist-generated": "generated file", "linguist-vendored": "vendored file"}
# A standard's bad example breaks that standard by design.
_STANDARDS = "a standard or its example"
_STANDARD_FILES = tuple(
    re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", glob)  # They load in any letter case.
    for glob in (".standards/**/*.{md,markdown}", ".standards/**/*.{good,bad}*.*")
)
EXCLUDED = "excluded by the settings"
# Common ones that `identify` does not know. An unknown name with a NUL byte may be code, and stays an error.
_BINARY_NAME = re.compile(
    r"(?i)\.(7z|a|aac|aar|ai|apk|arrow|avi|avro|bin|br|ckpt|class|dat|db|dex|dll|dmg|docx?|ds_store|dylib|epub|feather"
    r"|flac|gguf|glb|h5|hdf5|heic|icns|iso|jks|joblib|keystore|lib|lz4|m4a|mat|mkv|mmdb|mo|mov|mp4|mpg|msi|nupkg|np[yz]"
    r"|o|od[pst]|onnx|opus|orc|p12|parquet|pb|pcap|pfx|pickle|pkl|pptx?|psd|pth?|rar|rds|rpm|safetensors|sketch"
    r"|sqlite3?|tflite|tif|wasm|webm|xlsx?|xz|zst)\Z"
)


def is_named_as_binary(path: str) -> bool:
    from identify import identify

    return "binary" in identify.tags_from_filename(path) or _BINARY_NAME.search(path) is not None


class Exclusions:
    def __init__(self, trusted: GitTree, excluded: tuple[str, ...]) -> None:
        self._trusted = trusted
        self._by_settings = globs.matcher(excluded) if excluded else lambda path: False
        self._by_name = {
            kind: globs.matcher(rules) for kind, rules in {_STANDARDS: _STANDARD_FILES, **DEFAULTS}.items()
        }
        self._kinds: dict[str, str | None] = {}

    def prepare(self, paths: Iterable[str]) -> None:
        """Ask git about many paths at once."""
        unknown = [path for path in dict.fromkeys(paths) if path not in self._kinds]
        marks = self._attributes(unknown) if unknown else {}
        for path in unknown:
            said = {kind: marks.get((path, name)) for name, kind in _ATTRIBUTES.items()}
            marked = (kind for kind, value in said.items() if value in ("set", "true"))
            named = (
                kind for kind, test in self._by_name.items() if said.get(kind) not in ("unset", "false") and test(path)
            )
            self._kinds[path] = next(marked, None) or next(named, None)

    def reason(self, path: str, standard: Standard | None = None) -> str | None:
        """Why `standard` does not judge `path`; without one, why no model may read it."""
        if self._by_settings(path):
            return EXCLUDED
        kind = self._kind(path)
        if kind and standard and ((standard.patterns and kind != _STANDARDS) or self._names(standard, path)):
            return None
        return kind

    def _kind(self, path: str) -> str | None:
        if path not in self._kinds:
            self.prepare([path])
        return self._kinds[path]

    def _names(self, standard: Standard, path: str) -> bool:
        """Whether a glob asks for such files: `vendor/**` and `*.lock` do, `**/*.js` does not."""
        wanted = (glob for entry in standard.paths if not entry.startswith("!") for glob in bracex.expand(entry))
        return any(globs.matcher((glob,))(path) and self._kind(_sample(glob, path)) for glob in wanted)

    def _attributes(self, paths: list[str]) -> dict[tuple[str, str], str]:
        folders = {path[: slash.end()] for path in paths for slash in re.finditer("^|/", path)}
        files = [name for folder in folders if (name := f"{folder}.gitattributes") in self._trusted.entries]
        if not any("linguist-" in (self._trusted.read(name) or "") for name in files):
            return {}
        run = self._trusted.repository.run
        with scratch_folder() as folder:
            env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            listing = (f"{self._trusted.entries[name]}\t{name}" for name in files)
            run("update-index", "-z", "--index-info", stdin=records(listing), env=env)
            answer = fields(run("check-attr", "--cached", "-z", "--stdin", *_ATTRIBUTES, stdin=records(paths), env=env))
        return dict(zip(zip(answer[::3], answer[1::3], strict=True), answer[2::3], strict=True))


def _sample(glob: str, path: str) -> str:
    """The most ordinary path that `glob` matches."""
    sample = glob.removeprefix("./").strip("/").replace("**/", "")
    if "*" not in sample and not path.endswith(sample):  # a folder
        sample += "/*"
    return re.sub(r"\*+|\?", "x", sample).replace("../", "")
