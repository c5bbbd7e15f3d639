"""Adds entries to an agent's JSON or TOML configuration file, and keeps every byte that it has."""

from __future__ import annotations

import codecs
import json
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit

from ..files import real_path, write_bytes_whole
from . import json_edit


class CannotMerge(Exception):
    """The file stays as it is. The message says why."""


class ConfigFile:
    """One file in the repository, which need not exist yet. Edits are in memory until `save`."""

    def __init__(self, root: Path, path: str) -> None:
        self._target = real_path(root / path)
        self._is_toml = path.endswith(".toml")
        if not self._target.is_relative_to(root) or ".git" in self._target.relative_to(root).parts:
            raise CannotMerge("a symlink leads out of the repository's files")
        try:
            self._original = self._target.read_bytes()
        except FileNotFoundError:
            self._original = b""
        except OSError as error:
            raise CannotMerge(f"it cannot be read ({error.strerror})") from None
        try:
            text = self._original.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise CannotMerge("it is not UTF-8") from None

        self._has_crlf = "\n" in text and text.count("\n") == text.count("\r\n")
        self._text = text.replace("\r\n", "\n") if self._has_crlf else text
        if not self._is_toml and not text.strip():
            self._text = "{}\n"

    def get(self, keys: Sequence[str]) -> Any:
        """Return the value that `keys` lead to, or None."""
        depth, value = self._follow(keys)
        return value if depth == len(keys) else None

    def set_default(self, keys: Sequence[str], value: Any) -> None:
        """Add `value` under `keys`, with the tables on the way, unless something is there."""
        depth, _ = self._follow(keys)
        if depth == len(keys):
            return
        for key in reversed(keys[depth + 1 :]):
            value = {key: value}
        if self._is_toml:
            self._text = self._toml_with(keys[:depth], keys[depth], value)
        else:
            self._text = json_edit.add_member(self._text, keys[:depth], keys[depth], value)

    def append(self, keys: Sequence[str], item: Any) -> None:
        """Add `item` to the list under `keys` in a JSON file."""
        self.set_default(keys, [])
        if not isinstance(self.get(keys), list):
            raise CannotMerge(f"`{'.'.join(keys)}` is not a list")
        self._text = json_edit.add_item(self._text, keys, item)

    def save(self) -> bool:
        """Write the file whole or not at all, and tell whether it changed."""
        text = self._text.replace("\n", "\r\n") if self._has_crlf else self._text
        data = text.encode("utf-8-sig" if self._original.startswith(codecs.BOM_UTF8) else "utf-8")
        if data == self._original:
            return False
        try:
            self._target.parent.mkdir(parents=True, exist_ok=True)
            mode = self._target.stat().st_mode if self._target.exists() else None
            write_bytes_whole(self._target, data, mode)
        except OSError as error:
            raise CannotMerge(f"it cannot be written ({error.strerror})") from None
        return True

    def _follow(self, keys: Sequence[str]) -> tuple[int, Any]:
        """Follow `keys` as far as they exist. Return how many do, and the value that they lead to."""
        value = self._parse(self._text)
        for depth, key in enumerate(keys):
            if not isinstance(value, dict):
                raise CannotMerge(f"`{'.'.join(keys[:depth]) or 'the top level'}` does not hold keys and values")
            if key not in value:
                return depth, value
            value = value[key]
        return len(keys), value

    def _parse(self, text: str) -> Any:
        try:
            return tomllib.loads(text) if self._is_toml else json.loads(text)
        except (ValueError, RecursionError) as error:
            kind = "valid TOML" if self._is_toml else "plain JSON, without comments or trailing commas"
            raise CannotMerge(f"it is not {kind} ({error})") from None

    def _toml_with(self, parents: Sequence[str], key: str, value: Any) -> str:
        document, expected = tomlkit.parse(self._text), self._parse(self._text)
        table: Any = document
        expected_table = expected
        for parent in parents:
            table, expected_table = table[parent], expected_table[parent]
        table[key] = expected_table[key] = value
        text = tomlkit.dumps(document)
        if self._parse(text) != expected:  # A new table among dotted keys would take over the keys after it.
            raise CannotMerge("a new table would change what its other keys mean")
        return text
