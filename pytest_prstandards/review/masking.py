"""Masks the secrets that the model repeats from the code, before its words are cached or shown."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from .. import secrets
from .assessment import Assessment, Claim
from .chunks import Chunk, FileDiff
from .lookups import Dependency


def masked(assessment: Assessment, chunk: Chunk) -> Assessment:
    """Return `assessment` without secrets. Those in the chunk's code are masked in every other output from now on."""
    searches = any(query.kind == "search" for query, _ in assessment.dependencies)
    if not (assessment.claims or assessment.steering or searches):
        return assessment
    for diff in chunk.diffs:
        _learn(diff)
    claims = tuple(map(_masked_claim, assessment.claims))
    dependencies = tuple(map(_masked_dependency, assessment.dependencies))
    error = assessment.error and secrets.scrub_prose(assessment.error)  # It may quote a claim.
    return replace(assessment, claims=claims, dependencies=dependencies, error=error)


@lru_cache(maxsize=64)
def _learn(diff: FileDiff) -> None:
    secrets.learn(diff.code, diff.path)


def _masked_claim(claim: Claim) -> Claim:
    secrets.learn(
        "\n".join(
            [claim.quote, claim.message, claim.fix, claim.replacement or "", claim.dismissed or "", claim.trigger]
        )
    )
    replacement = claim.replacement
    if replacement and secrets.scrub(replacement) != replacement:  # One click would commit the mask.
        replacement = None
    return replace(
        claim,
        quote=secrets.scrub_prose(claim.quote),
        message=secrets.scrub_prose(claim.message),
        fix=secrets.scrub_prose(claim.fix),
        trigger=secrets.scrub_prose(claim.trigger),
        replacement=replacement,
        dismissed=claim.dismissed and secrets.scrub_prose(claim.dismissed),
    )


def _masked_dependency(dependency: Dependency) -> Dependency:
    """A search for a secret cannot be repeated from the cache, so its verdict is asked again."""
    query = dependency.query
    return dependency._replace(query=query._replace(subject=secrets.scrub(query.subject)))
