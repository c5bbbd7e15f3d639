"""What people decided, applied to checks and their results."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..domain import CONFIG, GROUNDING, Check, Override, Result
from .waiver import Waiver, reaches


@dataclass(frozen=True)
class Rulings:
    waivers: tuple[Waiver, ...] = ()  # none has expired
    notices: tuple[str, ...] = ()

    def adjust(self, check: Check) -> Check:
        return check

    def apply(self, check: Check, result: Result) -> Result:
        if result.outcome != "failed" or check.standard.id in (GROUNDING, CONFIG):
            return result
        findings = tuple(
            replace(finding, waived=True, blocking=False)
            if finding.blocking and self._waiver(check, finding.path)
            else finding
            for finding in result.findings
        )
        if any(finding.blocking for finding in findings) or findings == result.findings:
            return replace(result, findings=findings)
        return replace(result, outcome="waived", reason="waived", findings=findings)

    def overrides(self, pairs: Iterable[tuple[Check, Result]]) -> tuple[Override, ...]:
        used = (self._waiver(check, one.path) for check, result in pairs for one in result.findings if one.waived)
        return tuple(dict.fromkeys(waiver.override for waiver in used if waiver))

    def _waiver(self, check: Check, path: str) -> Waiver | None:
        named = (waiver for waiver in self.waivers if check.standard.is_named(waiver.standard))
        return next((waiver for waiver in named if reaches(waiver.paths, path)), None)
