"""What the sources may hold. Each limit is far above real use, and passing it is an error, never a silent cut."""

from ..domain import SetupError

STANDARDS = 2000
STANDARD_BYTES = 256_000
FRONT_MATTER_BYTES = 32_000
YAML_DEPTH = 20
YAML_ALIASES = 100
PATTERN_LENGTH = 2000
PATTERNS = 200  # in one standard
GLOBS = 200  # in one standard
GLOB_LENGTH = 500
ID_LENGTH = 200
EXAMPLES = 200  # in one standard
PAGES = 100  # of one listing
DOCUMENT_BYTES = 256_000
DOWNLOAD_BYTES = 4_000_000  # a web page before its markup is taken out
DOCUMENTS = 50  # that the settings name
LINKED_PAGES = 200


def check_size(text: str, limit: int, what: str = "it") -> str:
    if len(text) > limit or len(text.encode(errors="replace")) > limit:
        raise SetupError(f"{what} is larger than the limit of {limit:,} bytes: split or shorten it")
    return text


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise SetupError(f"{count:,} {what} are more than the limit of {limit:,}: use fewer")
