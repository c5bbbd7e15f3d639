"""The values that every part shares: frozen, and free of I/O."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import Literal, NamedTuple, Protocol

WHOLE_CHANGE = "(pull request)"  # stands for the path where a check or finding is about no single file
GROUNDING, CONFIG = "grounding", "config"  # the ids of the built-in checks, which no standard may take

PATH_DIGITS = 8  # A fingerprint starts with this many for the path, so the rest still matches in a moved file.

Side = Literal["new", "old"]
Scope = Literal["file", "pull-request"]
Outcome = Literal["passed", "failed", "waived", "skipped", "error"]
Status = Literal["passed", "failed", "incomplete", "partial"]
Grounding = Literal["complete", "incomplete", "not-required"]


def digest(value: object, length: int) -> str:
    """A short name for `value`. Comments and fragments keep these, so it must stay the same in every release."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:length]


def id_is_under(identifier: str, name: str) -> bool:
    """Tell whether `identifier` is `name` or lies below it, as a standard's rules and a document's sections do."""
    return f"{identifier.lower()}/".startswith(f"{name.lower().rstrip('/')}/")


@cache
def _salt(*contents: object) -> str:
    return digest(contents, 64)


class SetupError(Exception):
    """The run cannot start. The message names the cause and the way out."""


class Severity(StrEnum):
    CRITICAL = "critical"
    IMPORTANT = "important"
    SUGGESTION = "suggestion"

    def reaches(self, level: str) -> bool:
        """Whether this is at or above `level`. Nothing reaches "never"."""
        order: list[str] = list(Severity)
        return level in order and order.index(self) <= order.index(level)


class Cause(StrEnum):
    """Why a check was not judged, where code must act on that. Messages are for people."""

    NO_MODEL = "no-model"


class Tree(Protocol):
    """The files of one commit. Paths use `/` and start at the repository's root."""

    def paths(self) -> Sequence[str]:
        """Every file and symlink, sorted."""

    def submodules(self) -> Sequence[str]:
        """The path of each submodule. Their files are not in this tree."""

    def resolve(self, path: str) -> str | None:
        """The file that `path` ends at through symlinks; None if it is missing or outside the repository."""

    def read(self, path: str) -> str | None:
        """The text of `resolve(path)`, without a BOM. Raises SetupError past the size limit."""


# Standards


@dataclass(frozen=True)
class Document:
    """Background for the model, which is no rule itself."""

    name: str
    text: str


@dataclass(frozen=True)
class Example:
    name: str  # unique in its standard, such as "bad-1"
    good: bool
    path: str  # a file name to judge it under
    code: str
    standard_text: str  # the standard's text without this example


@dataclass(frozen=True)
class Rule:
    """One bullet or paragraph of a standard. A finding rests on one, and the team can grade each."""

    id: str  # the standard's id, a slash, and a name made from the rule's first words
    text: str  # word for word, as the standard has it
    line: int  # the index of its first line in the standard's text
    severity: Severity | None = None  # as the team graded this rule; None leaves it to the standard
    is_off: bool = False


@dataclass(frozen=True)
class Lock:
    """The settings of the pack that locks a standard. For that standard, a repository cannot be more lenient."""

    fail_on: str
    exclude: tuple[str, ...]


@dataclass(frozen=True)
class Standard:
    id: str
    title: str
    text: str  # as the model gets it: no front matter, LF line ends
    source: str  # for people: a repository path, or a name such as "Usable fragment <uuid>"
    file: str | None = None  # the repository file that holds it
    url: str | None = None
    severity: Severity | None = None  # None: the model grades each finding
    paths: tuple[str, ...] = ()  # for `globs.matcher`; none means every file
    folders: tuple[str, ...] = ("",)  # those that it governs, which no setting can widen; "" is the root
    scope: Scope = "file"
    patterns: tuple[str, ...] = ()
    uuid: str | None = None
    discovered: bool = False
    placeholders: tuple[str, ...] = ()  # names such as "PR_TITLE" that `text` holds as {{PR_TITLE}}
    context: tuple[Document, ...] = ()
    examples: tuple[Example, ...] = ()
    rules: tuple[Rule, ...] = ()
    from_rule_file: bool = False  # It was written to steer an agent, so it only advises until the team grades it.
    waivable: bool = True  # False: no waiver covers its findings
    pack: str = ""  # the name of the pack that it comes from
    lock: Lock | None = None  # set where its pack marks it `locked`

    def is_named(self, name: str) -> bool:
        return name.lower() in (self.id.lower(), self.uuid)

    def concealed_digest(self, value: object) -> str:
        """Make a digest of `value` that only a reader of this standard can make, so it confirms no guessed name."""
        return digest((_salt(self.title, self.text, self.patterns, self.uuid), self.id, value), 12)

    @property
    def needs_description(self) -> bool:
        """Whether its verdict may depend on the pull request's own words."""
        return self.scope == "pull-request" or bool(self.placeholders)


BUILT_IN = {
    GROUNDING: Standard(GROUNDING, "Required standards must be read", text="", source=""),
    CONFIG: Standard(CONFIG, "Settings, standards and waivers must load", text="", source=""),
}


@dataclass(frozen=True)
class SourceStatus:
    """The read of a required fragment or a pack, or of any other source that failed."""

    name: str  # a fragment's id, or a short name for the source
    title: str | None = None
    url: str | None = None
    error: str | None = None
    commit: str | None = None  # of a pack


@dataclass(frozen=True)
class LoadedStandards:
    """All that the sources of standards gave."""

    standards: tuple[Standard, ...] = ()
    readings: tuple[SourceStatus, ...] = ()
    workspace_prompt: str = ""
    context: tuple[Document, ...] = ()
    notices: tuple[str, ...] = ()
    load_errors: Mapping[str, str] = field(default_factory=dict)  # repository path -> why it does not load

    @property
    def grounding(self) -> Grounding:
        if any(reading.error for reading in self.readings):
            return "incomplete"
        return "complete" if self.readings else "not-required"


# The change


class Line(NamedTuple):
    mark: str  # "+", "-" or " "
    number: int  # in the base for a removed line, otherwise in the head
    text: str

    @property
    def side(self) -> Side:
        return "old" if self.mark == "-" else "new"


class Hunk(NamedTuple):
    signature: str  # the enclosing definition, or ""
    lines: Sequence[Line]


class Origin(NamedTuple):
    """Where an added line stood in the base, before it was moved or laid out anew."""

    path: str
    line: int  # the first line that it was made from
    text: str  # those lines, as they read there


class SkipReason(StrEnum):
    """Why a changed file is not judged. Each value is what people are shown."""

    EXCLUDED = "excluded by the settings"
    STANDARD = "a standard or its example"
    LOCK_FILE = "lock file"
    VENDORED = "vendored file"
    GENERATED = "generated file"
    MINIFIED = "minified file"
    SYMLINK = "symlink"
    SUBMODULE = "submodule"
    LFS_POINTER = "Git LFS pointer, whose content is not checked"
    BINARY = "binary file"
    DELETED_UNREADABLE = "deleted file that could not be read as text"
    EMPTY = "empty file"
    ONLY_RENAMED = "renamed without changes"
    ONLY_MODE = "only its mode changed"
    ONLY_ENCODING = "only its encoding changed"
    NO_CELL_CHANGED = "no cell changed, nor the start of a text output"
    NEEDS_A_PULL_REQUEST = "a standard about a whole pull request"
    UNTRACKED_CREDENTIALS = "untracked credential file"
    UNTRACKED_REPOSITORY = "untracked repository with no commit"


@dataclass(frozen=True, eq=False)
class ChangedFile:
    path: str
    status: Literal["added", "modified", "deleted", "renamed"]
    hunks: tuple[Hunk, ...] = ()
    old_path: str | None = None  # set for a rename
    blob: str = ""  # the object id of the head's content, or of the base's for a deletion
    skip: SkipReason | None = None  # why there is nothing to judge
    error: str | None = None  # why it cannot be read
    origins: Mapping[int, Origin] = field(default_factory=dict)  # of the added lines that are old code, by number
    moved_away: frozenset[int] = frozenset()  # the numbers of the removed lines whose code is still in the head

    def lines(self) -> Iterator[Line]:
        return (line for hunk in self.hunks for line in hunk.lines)


@dataclass(frozen=True)
class Change:
    base: str  # the merge base
    head: str | None  # None for what is not committed
    files: tuple[ChangedFile, ...]
    commit_messages: tuple[str, ...] = ()
    kind: Literal["branch", "staged", "whole tree", "examples"] = "branch"

    @property
    def span(self) -> str:
        """Say in a few characters what is judged."""
        head = self.head[:9] if self.head else "working tree"
        if self.kind == "whole tree":
            return f"every tracked file ({head})"
        if self.kind == "staged":
            return "staged changes"
        if self.kind == "examples":
            return "the standards' examples"
        return f"{self.base[:9]}..{head}"


@dataclass(frozen=True)
class PullRequest:
    """What a CI system or a forge says of a pull request. Unknown parts are empty."""

    number: int | None = None
    title: str = ""
    description: str = ""
    author: str = ""
    url: str = ""
    labels: tuple[str, ...] = ()
    base_branch: str = ""
    head_branch: str = ""
    base_sha: str = ""
    head_sha: str = ""
    from_fork: bool = False


# Judging


@dataclass(frozen=True, eq=False)
class Check:
    """One test item: a standard and a changed file, or the whole change."""

    standard: Standard
    path: str
    file: ChangedFile | None = None  # None for the whole change and for built-in checks
    preset_verdict: Verdict | None = None  # known without judging: a skip, an unreadable file, a built-in check
    note: str = ""  # context that a maintainer gave for it
    salt: str = ""  # a new value asks the model afresh
    files: tuple[ChangedFile, ...] = ()  # those whose lines a check of the whole change sees
    content_id: str = ""  # the file's blob, or the head commit for the whole change
    unread: tuple[str, ...] = ()  # the unreadable files for which a check of the whole change is an error

    @property
    def key(self) -> str:
        """Names this check of this content, and gives away neither."""
        return digest((self.standard.id, self.path, self.content_id), 12)

    @property
    def concealed_key(self) -> str:
        """What stands for `key` in a comment under `metadata-only`."""
        return self.standard.concealed_digest((self.path, self.content_id))

    def is_among(self, keys: Collection[str]) -> bool:
        """Tell whether the keys from a comment name this check, whichever visibility that comment had."""
        return bool(keys) and (self.key in keys or self.concealed_key in keys)


@dataclass(frozen=True)
class Edit:
    """Lines to put in place of some lines of the head. In an insertion, `last_line` is before `first_line`."""

    first_line: int
    last_line: int
    lines: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


@dataclass(frozen=True)
class Finding:
    standard: str
    path: str  # WHOLE_CHANGE for a title, description or commit message
    line: int | None  # None for those, and for a changed path
    severity: Severity
    quote: str
    message: str
    side: Side = "new"
    column: int = 1  # where in its line the breach starts
    fix: str = ""
    edit: Edit | None = None  # only where it surely fixes the breach
    dismissed: str | None = None  # why the second look refuted it
    rule: str = ""  # the id of the rule that it rests on; "" for a built-in check
    rule_text: str = ""  # that rule, word for word
    advisory: bool = False  # its rule is an ungraded one from a rule file, and it shows no harm, so it never blocks
    same_as: str = ""  # the id of another rule under which the same breach of this line is reported
    # The engine fills in the rest, once.
    blocking: bool = False  # it fails its check: at or above `fail-on`, and neither dismissed nor waived
    waived: bool = False
    waiver_reason: str = ""
    fingerprint: str = ""
    context: tuple[Line, ...] = ()  # its line in the diff, with the lines around it
    head_line: int | None = None  # `line` or, for a removed line, the head's line before it

    @property
    def edited_lines_below(self) -> int:
        """Count the lines after its own that its edit replaces."""
        return self.edit.last_line - self.edit.first_line if self.edit else 0

    @property
    def is_open(self) -> bool:
        return self.dismissed is None and not self.waived


def fingerprint_of(finding: Finding, identity: str) -> str:
    """Name a finding from push to push. `identity` tells it from the others of its standard in its file."""
    return digest(finding.path, PATH_DIGITS) + digest((finding.standard, finding.side, identity), 16)


def without_path(fingerprint: str) -> str:
    return fingerprint[PATH_DIGITS:]


@dataclass(frozen=True)
class Verdict:
    findings: tuple[Finding, ...] = ()
    skip: str | None = None
    error: str | None = None
    judged_by: str | None = None  # "patterns" or a model's name
    cached: bool = False
    cause: Cause | None = None
    dropped: int = 0  # findings about unchanged code
    notices: tuple[str, ...] = ()


# Reporting


@dataclass(frozen=True)
class Result:
    """How one check ended. An errored check may still hold findings."""

    standard: str
    path: str
    outcome: Outcome
    reason: str | None = None  # of a skip, an error or a waiver
    findings: tuple[Finding, ...] = ()
    judged_by: str | None = None
    cached: bool = False
    key: str = ""  # `Check.key` of a failed check; it stays when the report is concealed
    cause: Cause | None = None
    overrides: tuple[Override, ...] = ()  # the decisions that shaped it
    concealed_findings: int = 0  # the open findings that `metadata-only` leaves out

    @property
    def error(self) -> str | None:
        """Why it, or a part of it, could not be judged."""
        return self.reason if self.outcome in ("error", "failed") else None

    @property
    def open_findings(self) -> int:
        return self.concealed_findings + sum(finding.is_open for finding in self.findings)


@dataclass(frozen=True)
class Override:
    """A person's decision that changed an outcome."""

    kind: Literal["waiver", "accepted-unjudged", "context", "recheck"]
    standard: str  # "" for any
    paths: tuple[str, ...]
    reason: str
    approver: str
    pull_request: int | None = None
    lasts: str = ""  # "this pull request", "this commit", "always" or "until 2030-01-31"
    url: str | None = None  # of its record


@dataclass(frozen=True)
class Usage:
    requests: int = 0
    input_tokens: int = 0  # cached ones included
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None  # None: the price is unknown


@dataclass(frozen=True)
class Estimate:
    """The first requests for some checks. Lookups and second looks come on top."""

    model: str = ""
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    refusal: str | None = None  # why the run may not start


@dataclass(frozen=True)
class Walkthrough:
    summary: str
    reading_order: tuple[str, ...]  # changed paths
    risks: tuple[str, ...]


@dataclass(frozen=True)
class Report:
    """Under `metadata-only` it is `concealed`: ids are opaque, and only the verdict, counts and grounding are set."""

    status: Status
    grounding: Grounding
    results: tuple[Result, ...]
    counts: Mapping[Severity, int]  # of findings that are neither dismissed nor waived
    change: Change  # without its code
    standards: Mapping[str, Standard] = field(default_factory=dict)  # by id; `url` is set where there is one
    readings: tuple[SourceStatus, ...] = ()
    usage: Usage = Usage()
    models: tuple[str, ...] = ()  # those that judged something
    notices: tuple[str, ...] = ()  # for the top of the report; plain text
    overrides: tuple[Override, ...] = ()
    walkthrough: Walkthrough | None = None
    left_out: int = 0  # checks that were deselected or not reached
    dropped: int = 0  # findings about unchanged code
    file_url: str | None = None  # link to a file: "{commit}" and "{path}" are to be replaced, "#L<n>" may follow
    concealed: bool = False
    rerun_flags: tuple[str, ...] = ()  # those with which `pr-standards` repeats this run
    repository: str | None = None  # owner/name, or the folder's name where there is no remote
    pull_request: int | None = None
    time: str | None = field(default=None, compare=False)  # when the run ended, in ISO 8601 and UTC

    @property
    def findings(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings]
