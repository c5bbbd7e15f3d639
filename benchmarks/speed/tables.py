"""Results as Markdown."""

import math
from dataclasses import dataclass, field

from .running import Run


@dataclass
class Results:
    targets: list[list[str]] = field(default_factory=list)
    runs: list[list[str]] = field(default_factory=list)

    def target(self, what: str, value: float, limit: float, unit: str, basis: str = "", least: bool = False) -> None:
        met = value >= limit if least else value <= limit
        bound = f"{'at least' if least else 'at most'} {figure(limit, unit)}" + (f" ({basis})" if basis else "")
        self.targets.append([what, figure(value, unit), bound, "met" if met else "NOT MET"])

    def ratio(self, what: str, value: float, factor: float, other: float, unit: str, whose: str) -> None:
        """The target that `value` is at most `factor` times `other`."""
        self.target(what, value, factor * other, unit, f"{factor:.3g} x {whose} {figure(other, unit)}")
        self.targets[-1][1] += f" ({value / other:.2f} x)"

    def run(self, what: str, tool: str, run: Run) -> None:
        requests = figure(run.requests) + (f", and {run.refused:.0f} refused" if run.refused else "")
        asked = [figure(run.start, "s"), figure(run.cost), figure(run.lines, "%")] if run.requests else ["", "", ""]
        self.runs.append([what, tool, figure(run.seconds, "s"), figure(run.megabytes, "MB"), requests, *asked])

    def __add__(self, other: "Results") -> "Results":
        return Results(self.targets + other.targets, self.runs + other.runs)

    def markdown(self) -> str:
        targets = table(["What", "Measured", "Target", "Result"], "-|-:|-|-", self.targets)
        columns = ["Run", "Tool", "Wall", "Peak memory", "Requests", "First request", "Cost units", "Lines sent"]
        return "\n\n".join(filter(None, [targets, table(columns, "-|-" + "|-:" * 6, self.runs)]))


def figure(value: float, unit: str = "") -> str:
    if unit == "%":
        return f"{math.floor(round(value * 1000, 6)) / 10:g}%"  # Rounded down, so that only all is 100%.
    return f"{value:,.{2 if unit == 's' else 0}f} {unit}".strip()


def table(columns: list[str], alignment: str, rows: list[list[str]]) -> str:
    head, *body = (f"| {' | '.join(cells)} |" for cells in [columns, *rows])
    return "\n".join([head, f"|{alignment}|", *body]) if rows else ""
