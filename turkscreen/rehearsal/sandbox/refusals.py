"""MTurk's errors, with the codes and messages that its clients have seen."""

from turkscreen.errors import TurkscreenError


class Refusal(TurkscreenError):
    """The market turns a call down, and nothing is changed."""

    def __init__(
        self, message: str, code: str | None = None, kind: str = "RequestError", status: int = 400
    ) -> None:
        super().__init__(message)
        self.code = code
        self.kind = kind
        self.status = status

    def body(self, now: float) -> dict[str, str]:
        stamp = f" ({int(now * 1000)})" if self.kind == "RequestError" else ""
        code = {"TurkErrorCode": f"AWS.MechanicalTurk.{self.code}"} if self.code else {}
        return {"__type": self.kind, "Message": f"{self}{stamp}", **code}


def malformed(message: str) -> Refusal:
    return Refusal(message, kind="ParameterValidationError")


def invalid(message: str) -> Refusal:
    return Refusal(message, "InvalidParameterValue")


def no_such_hit(hit_id: str) -> Refusal:
    return Refusal(f"Hit {hit_id} does not exist.", "HITDoesNotExist")


def no_such_assignment(assignment_id: str) -> Refusal:
    return Refusal(f"Assignment {assignment_id} does not exist.", "AssignmentDoesNotExist")


def wrong_hit_state(current: str, wanted: str) -> Refusal:
    return Refusal(
        f"This HIT is currently in the state '{current}'. "
        f"This operation can be called with a status of: {wanted}",
        "InvalidHITState",
    )


def wrong_assignment_state(wanted: str) -> Refusal:
    return Refusal(
        f"This operation can be called with a status of: {wanted}", "InvalidAssignmentState"
    )


def not_yet_submitted() -> Refusal:
    return wrong_assignment_state("null")


def repeated_token(token: str) -> Refusal:
    return Refusal(f'The idempotency token "{token}" has already been processed.', "DuplicateCall")


def service_fault(message: str, status: int) -> Refusal:
    return Refusal(message, "ServiceUnavailable", "ServiceFault", status)
