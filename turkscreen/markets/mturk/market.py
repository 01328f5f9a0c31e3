"""Mechanical Turk as a `Marketplace`."""

import hashlib
import logging
import random
import re
from contextlib import suppress

from turkscreen.domain import TaskPage, format_money, parse_money
from turkscreen.markets.mturk import fees
from turkscreen.markets.mturk.client import AlreadyDone, Client, Reply
from turkscreen.markets.mturk.qualifications import requirements
from turkscreen.markets.mturk.question_xml import MAX_QUESTION_BYTES, answer_fields, html_question
from turkscreen.markets.pages import PageRenderer, read_answers
from turkscreen.markets.protocol import (
    Identity,
    NotFound,
    Offer,
    OutOfFunds,
    Progress,
    Refused,
    Submission,
    Unavailable,
)
from turkscreen.settings import AMAZON_ENDPOINTS

log = logging.getLogger(__name__)

_AUTO_APPROVAL_SECONDS = 3 * 86_400
_OVER = ("Reviewable", "Reviewing", "Disposed")
_REJECTION = "Too many of the questions with known answers were missed, or answered too fast."


class MTurk:
    def __init__(self, client: Client, renderer: PageRenderer) -> None:
        self._client = client
        self._renderer = renderer
        self._qualification = ""

    def connect(self) -> Identity:
        self._client.call("list_hits", "HITs", MaxResults=1)
        if self._client.stand_in:
            return Identity("sandbox", rehearsal=True, instance=self._client.stand_in)
        if self._client.url == AMAZON_ENDPOINTS["sandbox"]:
            return Identity("mturk-sandbox", rehearsal=True)
        return Identity("mturk", rehearsal=False)

    def prepare(self, review_key: str, handle: str | None) -> str:
        self._qualification = handle or self._make_qualification(f"turkscreen {review_key}")
        return self._qualification

    def _make_qualification(self, name: str) -> str:
        with suppress(AlreadyDone):
            made = self._client.call(
                "create_qualification_type",
                "QualificationType",
                Name=name,
                Description="Given after the entry test of one literature review.",
                QualificationTypeStatus="Active",
            )
            return str(made["QualificationType"]["QualificationTypeId"])
        for found in self._client.pages(
            "list_qualification_types",
            "QualificationTypes",
            Query=name,
            MustBeRequestable=False,
            MustBeOwnedByCaller=True,
        ):
            if found["Name"] == name:
                return str(found["QualificationTypeId"])
        raise Unavailable(f"The qualification {name!r} exists but is not listed yet.")

    def balance(self) -> int | None:
        available = self._client.call("get_account_balance").get("AvailableBalance")
        return parse_money(available) if available else None

    def fee(self, amount: int, slots: int = 1) -> int:
        return fees.fee(amount, slots)

    def fits(self, page: TaskPage) -> bool:
        return len(self._question(page).encode()) <= MAX_QUESTION_BYTES

    def _question(self, page: TaskPage) -> str:
        return html_question(self._renderer.render(page))

    def find(self, key: str) -> str | None:
        hits = self._client.pages("list_hits", "HITs")
        return next((hit["HITId"] for hit in hits if hit.get("RequesterAnnotation") == key), None)

    def publish(self, offer: Offer) -> str:
        settings, count = offer.terms, len(list(offer.page.questions()))
        title = f"Read {count} research abstracts and answer yes or no"
        try:
            reply = self._client.call(
                "create_hit",
                "HIT",
                Title=f"Paid entry test: {title.lower()}" if offer.page.entry_test else title,
                Description="Help researchers find the papers for a literature review. "
                "Passing the short entry test opens the other tasks.",
                Keywords="reading, abstracts, science, classification",
                Question=self._question(offer.page),
                Reward=format_money(offer.reward),
                MaxAssignments=offer.slots,
                LifetimeInSeconds=round(settings.lifetime_hours * 3600),
                AssignmentDurationInSeconds=round(settings.minutes_per_task * 60),
                AutoApprovalDelayInSeconds=_AUTO_APPROVAL_SECONDS,
                QualificationRequirements=requirements(offer, self._qualification),
                RequesterAnnotation=offer.key,
                UniqueRequestToken=offer.key,
            )
        except AlreadyDone as error:
            if found := self._named_in(str(error), offer.key) or self.find(offer.key):
                return found
            raise Unavailable(f"The HIT for task {offer.key} is not listed yet.") from error
        except OutOfFunds:
            # boto3 resends by itself, and its first try may be what used up the funds.
            if found := self.find(offer.key):
                return found
            raise
        return str(reply["HIT"]["HITId"])

    def _named_in(self, message: str, key: str) -> str | None:
        for hit_id in re.findall(r"\b[A-Z0-9]{20,64}\b", message):
            with suppress(NotFound):
                if self._hit(hit_id).get("RequesterAnnotation") == key:
                    return str(hit_id)
        return None

    def _hit(self, hit_id: str) -> Reply:
        hit: Reply = self._client.call("get_hit", "HIT", HITId=hit_id)["HIT"]
        return hit

    def progress(self, task: str, questions: int, known: int) -> Progress:
        # The HIT is read first: if it is over by then, no submission can slip in after the list.
        hit = self._hit(task)
        held = hit.get("NumberOfAssignmentsPending", 0)
        free = hit.get("NumberOfAssignmentsAvailable", 0)
        submitted = hit["MaxAssignments"] - held - free
        over = hit["HITStatus"] in _OVER and not held
        listed: dict[str, Reply] = {}
        if over or submitted > known:
            assignments = self._client.pages(
                "list_assignments_for_hit",
                "Assignments",
                HITId=task,
                AssignmentStatuses=["Submitted", "Approved", "Rejected"],
            )
            listed = {a["AssignmentId"]: a for a in assignments if _is_addressed(a, task)}
        return Progress(
            free=free if hit["HITStatus"] == "Assignable" else 0,
            held=held,
            over=over,
            complete=max(len(listed), known) >= submitted,
            submissions=[_submission(assignment, questions) for assignment in listed.values()],
        )

    def withdraw(self, task: str) -> None:
        # Any past time expires a HIT, but "now" may be the future by Amazon's clock.
        try:
            self._client.call("update_expiration_for_hit", HITId=task, ExpireAt=0)
        except AlreadyDone:
            # The server makes its own token from the HIT and the time, so ask with another.
            past = random.randrange(1, 1_000_000_000)
            self._client.call("update_expiration_for_hit", HITId=task, ExpireAt=past)

    def settle(self, submission: str, approve: bool) -> bool:
        with suppress(AlreadyDone):
            if approve:
                self._client.call("approve_assignment", AssignmentId=submission)
            else:
                self._client.call(
                    "reject_assignment", AssignmentId=submission, RequesterFeedback=_REJECTION
                )
        # Neither reply has a body, so only reading it back shows what became of the work.
        status = self._status(submission)
        if status == "Rejected" and approve:
            with suppress(AlreadyDone):
                self._client.call(
                    "approve_assignment", AssignmentId=submission, OverrideRejection=True
                )
            status = self._status(submission)
        if status != "Approved" and (approve or status != "Rejected"):
            raise Refused(f"Assignment {submission} cannot be settled yet: it is {status}.")
        return status == "Approved"

    def _status(self, submission: str) -> str:
        reply = self._client.call("get_assignment", "Assignment", AssignmentId=submission)
        return str(reply["Assignment"].get("AssignmentStatus"))

    def pay_bonus(self, submission: str, worker: str, amount: int) -> None:
        # Look first, because the token is forgotten after a day.
        if self._bonus_paid(submission, worker):
            return
        with suppress(AlreadyDone):
            self._client.call(
                "send_bonus",
                WorkerId=worker,
                AssignmentId=submission,
                BonusAmount=format_money(amount),
                Reason="Thank you for careful work.",
                UniqueRequestToken=hashlib.sha256(f"{submission} {worker}".encode()).hexdigest(),
            )
        if not self._bonus_paid(submission, worker):
            raise Refused(f"The bonus for assignment {submission} is not listed yet.")

    def _bonus_paid(self, submission: str, worker: str) -> bool:
        paid = self._client.pages("list_bonus_payments", "BonusPayments", AssignmentId=submission)
        return any(payment["WorkerId"] == worker for payment in paid)

    def set_access(self, worker: str, number: int) -> None:
        self._client.call(
            "associate_qualification_with_worker",
            QualificationTypeId=self._qualification,
            WorkerId=worker,
            IntegerValue=number,
            SendNotification=False,
        )


def _is_addressed(assignment: Reply, task: str) -> bool:
    if not (addressed := "AssignmentId" in assignment and "WorkerId" in assignment):
        log.warning("HIT %s lists an assignment with no ID or no worker.", task)
    return addressed


def _submission(assignment: Reply, questions: int) -> Submission:
    raw = assignment.get("Answer", "")
    started, submitted = (assignment.get(name) for name in ("AcceptTime", "SubmitTime"))
    return Submission(
        id=assignment["AssignmentId"],
        worker=assignment["WorkerId"],
        started=started and started.timestamp(),
        submitted=submitted and submitted.timestamp(),
        answers=read_answers(answer_fields(raw), questions),
        raw=raw,
    )
