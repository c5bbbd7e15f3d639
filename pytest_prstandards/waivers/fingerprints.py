"""Recognises the finding that a waiver names by its fingerprint, also after its line has moved."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cache, cached_property

from ..domain import PATH_DIGITS, Change, Finding, SetupError, Tree, digest, without_path
from ..text import lines_of


def parse_fingerprint(value: object) -> str:
    """Return a fingerprint as a person copied it, or raise a ValueError that says what was expected."""
    fingerprint = str(value).strip().lower()
    if not re.fullmatch(r"[0-9a-f]{24}", fingerprint):
        raise ValueError("a finding's fingerprint of 24 characters, as the report gives it")
    return fingerprint


def is_in_file(fingerprint: str, path: str) -> bool:
    """Tell whether a fingerprint was made for a finding in this file."""
    return fingerprint.startswith(digest(path, PATH_DIGITS))


class FindingMatcher:
    """Compares the findings of one change with fingerprints from earlier runs.

    A fingerprint stands for a file, a standard and the text of a line. It has no line number and none of the model's
    words, so only a move to another file needs work here.
    """

    def __init__(self, change: Change, head: Tree | None) -> None:
        self._files = {file.path: file for file in change.files}
        self._head = head
        self._added_lines = cache(self._read_added_lines)

    def matches_in_pull_request(self, finding: Finding, fingerprints: Collection[str]) -> bool:
        """Tell whether a finding is one of those that an earlier push of this pull request had."""
        if finding.fingerprint in fingerprints:
            return True
        alike = [each for each in fingerprints if without_path(each) == without_path(finding.fingerprint)]
        if not alike:
            return False
        if any(self._is_in_same_file(finding, each) for each in alike):
            return True
        # If another file adds the line too, it was copied and not moved.
        text = self._added_text(finding)
        return text is not None and self._paths_by_text[text] == {finding.path}

    def matches_lasting(self, finding: Finding, fingerprint: str) -> bool:
        """Tell whether a finding is the one that a lasting waiver names. Once that line is merged, a copy is not."""
        if without_path(fingerprint) != without_path(finding.fingerprint):
            return False
        return self._is_in_same_file(finding, fingerprint) and not self._repeats_an_old_line(finding)

    def _is_in_same_file(self, finding: Finding, fingerprint: str) -> bool:
        file = self._files.get(finding.path)
        if file and file.old_path and is_in_file(fingerprint, file.old_path):
            return True
        return is_in_file(fingerprint, finding.path)

    def _repeats_an_old_line(self, finding: Finding) -> bool:
        text = self._added_text(finding)
        if text is None or self._head is None:
            return False
        try:
            content = self._head.read(finding.path) or ""
        except SetupError:  # The file is too large to tell.
            return True
        in_file = sum(line.strip() == text for line in lines_of(content))
        added = sum(line == text for line in self._added_lines(finding.path).values())
        return in_file > added

    def _added_text(self, finding: Finding) -> str | None:
        """Return the text of the finding's line, or None if that is no line which the change adds."""
        if finding.side != "new" or finding.line is None or finding.path not in self._files:
            return None
        return self._added_lines(finding.path).get(finding.line)

    def _read_added_lines(self, path: str) -> dict[int, str]:
        return {line.number: line.text.strip() for line in self._files[path].lines() if line.mark == "+"}

    @cached_property
    def _paths_by_text(self) -> dict[str, set[str]]:
        """For the text of each added line, the files that add it."""
        paths = defaultdict(set)
        for path in self._files:
            for text in self._added_lines(path).values():
                paths[text].add(path)
        return paths
