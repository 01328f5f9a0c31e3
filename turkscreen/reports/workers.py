"""What is reported of a worker: standing, quality and pay."""

from dataclasses import asdict, dataclass
from typing import Any

from turkscreen.domain import Standing


@dataclass(frozen=True)
class Rate:
    """A chance, with the ends of its 90% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Quality:
    """One worker on one criterion.

    Attributes:
        votes: their first yes or no to each question, gold included.
        sensitivity: the chance that they vote to exclude a paper which the criterion excludes.
        specificity: the chance that they vote to keep one which it does not.
    """

    votes: int
    sensitivity: Rate
    specificity: Rate


@dataclass(frozen=True)
class Worker:
    """Money is in cents, without fees. `criteria` has those on which they gave a yes or a no."""

    name: str
    standing: Standing
    reason: str
    machine: bool
    group: str
    gold_right: int
    gold_wrong: int
    gold_unclear: int
    tasks: int
    answers: int
    earned: int
    hourly_pay: int | None
    criteria: dict[str, Quality]
    origin: str

    def as_json(self) -> dict[str, Any]:
        """Plain values, with money in major units."""
        hourly = None if self.hourly_pay is None else self.hourly_pay / 100
        return asdict(self) | {"earned": self.earned / 100, "hourly_pay": hourly}
