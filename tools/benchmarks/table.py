"""A kind of work with its targets, and the table of what was measured."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field

from bench import summary
from programs import Figures


@dataclass(frozen=True)
class Target:
    """A bound on one figure, or on its ratio to the best of others in the same round."""

    of: str
    against: tuple[str, ...] = ()
    least: float | None = None
    most: float | None = None

    def applies_to(self, figures: Figures) -> bool:
        return all(name in figures for name in (self.of, *self.against))

    def value_in(self, figures: Figures) -> float:
        best = min if self.least is None else max
        return figures[self.of] / best((figures[name] for name in self.against), default=1)

    def verdict(self, rounds: list[Figures]) -> str:
        values = [self.value_in(figures) for figures in rounds]
        middle = statistics.median(values)
        if self.least is not None:
            bound, is_met = f"at least {self.least:g}", middle >= self.least
        else:
            bound, is_met = f"at most {self.most:g}", middle <= (self.most or 0)
        others = " and ".join(self.against)
        if len(self.against) > 1:
            others = "the better of " + others
        found = f"{summary(values, 2)} × {others}" if self.against else self.of
        return f"{found}: {bound}, {'met' if is_met else '**missed**'}"


@dataclass
class Work:
    title: str
    unit: str
    digits: int
    measure: Callable[[], Figures]  # One round, in which each contender has a turn.
    targets: list[Target]
    is_charted: bool = False
    rounds: list[Figures] = field(default_factory=list)

    def columns(self) -> dict[str, list[float]]:
        return {name: [figures[name] for figures in self.rounds] for name in self.rounds[0]}


HEADING = "| Work | Median (range) | Target |\n|---|---|---|"


def row_of(work: Work) -> str:
    figures = (f"{name} {summary(values, work.digits)}" for name, values in work.columns().items())
    verdicts = (
        target.verdict(work.rounds) for target in work.targets if target.applies_to(work.rounds[0])
    )
    cells = [f"{work.title}, {work.unit}", "<br>".join(figures), "<br>".join(verdicts)]
    return f"| {' | '.join(cells)} |"
