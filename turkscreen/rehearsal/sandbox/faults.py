"""Failures on demand, or at seeded random."""

import random
from collections import defaultdict, deque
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


def _can_strike(fault: str, operation: str) -> bool:
    return fault != "lag" or operation in TOO_EARLY


class FaultPlan:
    def __init__(self, rates: Faults, seed: str) -> None:
        self.rates: dict[str, float] = asdict(rates)
        self.rng = random.Random(seed)
        self.injected: dict[str, deque[str]] = defaultdict(deque)

    def inject(self, operation: str, fault: str, times: int) -> None:
        if fault not in FAULTS:
            raise InputError(f"There is no fault {fault!r}. Choose from {', '.join(FAULTS)}.")
        if not _can_strike(fault, operation):
            raise InputError(f"{operation} never lags. Choose from {', '.join(TOO_EARLY)}.")
        self.injected[operation].extend([fault] * times)

    def draw(self, operation: str) -> str | None:
        if self.injected[operation]:
            return self.injected[operation].popleft()
        for fault, rate in self.rates.items():
            if self.rng.random() < rate and _can_strike(fault, operation):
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
