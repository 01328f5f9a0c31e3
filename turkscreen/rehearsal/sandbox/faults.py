"""Failures on demand, or at seeded random."""

import random
from collections import defaultdict, deque
from collections.abc import Collection
from dataclasses import asdict, dataclass

from turkscreen.errors import InputError
from turkscreen.rehearsal.sandbox import refusals
from turkscreen.rehearsal.sandbox.refusals import Refusal
from turkscreen.rehearsal.sandbox.state import Json

FAULTS = ("throttle", "outage", "lost_reply", "lag", "garbage")
TOO_EARLY = {
    "ApproveAssignment": lambda call: refusals.not_yet_submitted(),
    "RejectAssignment": lambda call: refusals.not_yet_submitted(),
    "SendBonus": lambda call: refusals.no_such_assignment(call["AssignmentId"]),
    "GetAssignment": lambda call: refusals.no_such_assignment(call["AssignmentId"]),
    "GetHIT": lambda call: refusals.no_such_hit(call["HITId"]),
    "ListAssignmentsForHIT": lambda call: refusals.no_such_hit(call["HITId"]),
}


@dataclass(frozen=True)
class Faults:
    """The chance that a call meets each fault. It meets at most one, the first listed."""

    throttle: float = 0.0
    outage: float = 0.0
    lost_reply: float = 0.0
    lag: float = 0.0

    def __post_init__(self) -> None:
        for fault, rate in asdict(self).items():
            if not 0 <= rate <= 1:
                raise InputError(f"The {fault} rate is {rate}. Give a chance from 0 to 1.")


class FaultPlan:
    """`kinds` are the faults that can be injected, and `lagging` the operations that can lag."""

    def __init__(
        self,
        rates: Faults,
        seed: str,
        kinds: Collection[str] = FAULTS,
        lagging: Collection[str] = tuple(TOO_EARLY),
    ) -> None:
        self.kinds = kinds
        self.lagging = lagging
        self.rates: dict[str, float] = asdict(rates)
        self.rng = random.Random(seed)
        self.injected: dict[str, deque[str]] = defaultdict(deque)

    def _can_strike(self, fault: str, operation: str) -> bool:
        return fault != "lag" or operation in self.lagging

    def inject(self, operation: str, fault: str, times: int) -> None:
        if fault not in self.kinds:
            raise InputError(f"There is no fault {fault!r}. Choose from {', '.join(self.kinds)}.")
        if not self._can_strike(fault, operation):
            raise InputError(f"{operation} never lags. Choose from {', '.join(self.lagging)}.")
        self.injected[operation].extend([fault] * times)

    def draw(self, operation: str) -> str | None:
        if self.injected[operation]:
            return self.injected[operation].popleft()
        for fault, rate in self.rates.items():
            if self.rng.random() < rate and self._can_strike(fault, operation):
                return fault
        return None


def obstruct(fault: str | None, operation: str, call: Json) -> None:
    """Raise the error of a fault that keeps the call from being carried out."""
    if fault == "throttle":
        raise Refusal("Rate exceeded", kind="ThrottlingException")
    if fault == "outage":
        raise refusals.service_fault("The service is temporarily unavailable.", 503)
    if fault == "lag":
        raise TOO_EARLY[operation](call)
