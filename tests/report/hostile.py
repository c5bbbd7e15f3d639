"""Seeded text that tries to be more than text."""

import random

PIECES = [
    *"`*_~[]()<>&|\\!#$%^@:/-+=\"'{},. \t\n\r\0\x1b\x85\u2028\u202e\udce9é😀",
    *("``", "```", "\n```\n", "~~~", "\n\n", "    ", "a", "b1", "1. ", "# ", "> ", "- [x] ", "\n---\n", "\n|-|-|\n"),
    *("@octocat", "@org/team", "dev@evil.test", "#12", "o/r#3", "!7", "GH-4", "~label", ":tada:", "[issue:1]"),
    *("https://evil.test/x", "www.evil.test", "<https://evil.test>", "[x](//evil.test)", "![x](//evil.test)"),
    *("[x]: //evil.test", "]:", "[[evil.png]]", "&#64;octocat", "&lt;", "`code`", "`a]:b`", "`@octocat`", "`a|b`"),
    *("<img src=x onerror=alert(1)>", "</details>", "<details>", "<!--", "-->", "</script>", "</style>", "</title>"),
    *("\n/close", "/merge", "\r/approve", "<!-- pr-standards:report -->", "<!-- usable-pr-validator:x -->"),
    *("\n::error::x", "::stop-commands::x", "##[error]", "%0A", "{{ 7 * 7 }}", '" onclick="x'),
]


def texts(count, seed=1):
    chance = random.Random(seed)
    return PIECES + ["".join(chance.choices(PIECES, k=chance.randint(2, 7))) for _ in range(count)]
