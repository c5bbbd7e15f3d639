"""Reads the list of real cases. cases.yaml says what its fields mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

CASES_FILE = Path(__file__).with_name("cases.yaml")


@dataclass(frozen=True)
class Label:
    """The breach that a later commit fixed."""

    rule_file: str
    rule_line: int
    path: str | None
    lines: Sequence[int]
    arguable: bool

    def covers(self, finding: dict) -> bool:
        """Tell whether a finding is at this breach's place, whatever its rule."""
        if self.path and finding["path"] != self.path:
            return False
        return not self.lines or (finding["side"] == "new" and finding["line"] in self.lines)


@dataclass(frozen=True)
class Case:
    id: str
    base: str
    head: str
    label: Label | None = None  # None for a merged change
    pull: int | None = None


@dataclass(frozen=True)
class Repository:
    name: str  # OWNER/NAME on GitHub
    split: str
    calibrate_up_to: str
    cases: Sequence[Case]

    @property
    def url(self) -> str:
        return f"https://github.com/{self.name}.git"

    @property
    def slug(self) -> str:
        return _slug(self.name)


def load(file: Path) -> list[Repository]:
    repositories = []
    for entry in yaml.safe_load(file.read_text(encoding="utf-8")):
        slug = _slug(entry["repository"])
        cases = [_breach(slug, breach) for breach in entry["breaches"]]
        cases += [Case(f"{slug}-merged-{each['head'][:7]}", each["base"], each["head"]) for each in entry["merged"]]
        repositories.append(Repository(entry["repository"], entry["split"], entry["calibrate_up_to"], cases))
    return repositories


def _breach(slug: str, entry: dict) -> Case:
    rule_file, rule_line = entry["rule"]
    label = Label(rule_file, rule_line, entry.get("path"), entry.get("lines", ()), entry.get("arguable", False))
    return Case(f"{slug}-breach-{entry['head'][:7]}", entry["base"], entry["head"], label, entry["pull"])


def _slug(name: str) -> str:
    return name.replace("/", "-").lower()
