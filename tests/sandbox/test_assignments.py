from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sandbox.requester import DAY, balance, clock, needs, publish, refused, standing, work

from turkscreen.errors import TurkscreenError
from turkscreen.rehearsal.sandbox.questions import write_answer

MASTERS = [needs("2F1QJWKUDD8XADTFD2Q0G6UTO95ALH", "Exists")]


def fields_of(xml):
    return [(name.text or "", value.text or "") for name, value in ElementTree.fromstring(xml)]


def bonus(mturk, assignment, amount="0.50", worker="AONE", **members):
    mturk.send_bonus(
        WorkerId=worker, AssignmentId=assignment, BonusAmount=amount, Reason="Thanks.", **members
    )


def test_an_answer_holds_the_forms_fields(sandbox, mturk):
    hit = publish(mturk)
    assignment = sandbox.accept(hit, "AONE")
    with pytest.raises(TurkscreenError, match="at least one field"):
        sandbox.submit(assignment, [("hitId", hit)])
    sandbox.submit(assignment, [("a", "1"), ("hitId", hit), ("b", "<\x00\u00e9"), ("a", "2")])
    reply = mturk.get_assignment(AssignmentId=assignment)
    answer = reply["Assignment"]["Answer"]
    assert answer.startswith('<?xml version="1.0" encoding="ASCII"?>')
    assert fields_of(answer) == [("a", "1|2"), ("b", "<\u00e9")]
    assert reply["HIT"]["HITId"] == hit
    assert sandbox.books().assignments == [reply["Assignment"]]


@given(st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"])))
def test_any_printable_text_survives_in_an_ascii_answer(text):
    assert fields_of(write_answer([("q", text)]).encode("ascii")) == [("q", text)]


def test_a_worker_takes_one_slot_of_a_hit(sandbox, mturk):
    hit = publish(mturk, MaxAssignments=3)
    assignment = sandbox.accept(hit, "AONE")
    with pytest.raises(TurkscreenError, match="already accepted"):
        sandbox.accept(hit, "AONE")
    sandbox.submit(assignment, [("q", "no")])
    with pytest.raises(TurkscreenError, match="already done"):
        sandbox.accept(hit, "AONE")
    with pytest.raises(TurkscreenError, match="no worker ID"):
        sandbox.accept(hit, "one")


def test_an_id_passes_to_the_next_worker_after_a_return_or_a_timeout(sandbox, mturk):
    hit = publish(mturk)
    assignment = sandbox.accept(hit, "AONE")
    sandbox.give_back(assignment)
    assert sandbox.accept(hit, "ATWO") == assignment
    sandbox.advance(3600)
    with pytest.raises(TurkscreenError, match="Nobody holds"):
        sandbox.submit(assignment, [("q", "no")])
    assert work(sandbox, hit, "ATHREE") == assignment
    with refused("InvalidParameterValue", "not submitted by worker AONE"):
        bonus(mturk, assignment)


def test_work_is_judged_once_and_only_after_submission(sandbox, mturk):
    hit = publish(mturk)
    assignment = sandbox.accept(hit, "AONE")
    assert mturk.list_assignments_for_hit(HITId=hit)["Assignments"] == []
    with refused("InvalidAssignmentState", "status of: null"):
        mturk.approve_assignment(AssignmentId=assignment)
    with refused("AssignmentDoesNotExist"):
        bonus(mturk, assignment)
    sandbox.submit(assignment, [("q", "no")])
    with refused("ParameterValidationError"):
        mturk.approve_assignment(AssignmentId=assignment, RequesterFeedback="\x07")
    mturk.approve_assignment(AssignmentId=assignment)
    with refused("InvalidAssignmentState", "status of: Submitted"):
        mturk.approve_assignment(AssignmentId=assignment, OverrideRejection=True)
    with refused("InvalidAssignmentState", "status of: Submitted"):
        mturk.reject_assignment(AssignmentId=assignment, RequesterFeedback="No.")
    assert sandbox.books().spent == 120


def test_a_rejection_is_free_and_can_be_reversed_for_thirty_days(sandbox, mturk):
    hit = publish(mturk, MaxAssignments=2)
    first, second = work(sandbox, hit), work(sandbox, hit, "ATWO")
    for assignment in first, second:
        mturk.reject_assignment(AssignmentId=assignment, RequesterFeedback="No.")
    assert balance(mturk) == ("100.00", "0.00")
    with refused("InvalidAssignmentState"):
        mturk.approve_assignment(AssignmentId=first)
    mturk.approve_assignment(AssignmentId=first, OverrideRejection=True)
    sandbox.advance(31 * DAY)
    with refused("InvalidParameterValue", "30 days"):
        mturk.approve_assignment(AssignmentId=second, OverrideRejection=True)
    rejected = mturk.list_assignments_for_hit(HITId=hit, AssignmentStatuses=["Rejected"])
    assert [each["AssignmentId"] for each in rejected["Assignments"]] == [second]
    assert (standing(mturk, hit)[3], balance(mturk)) == (2, ("98.80", "0.00"))


@pytest.mark.parametrize("delay", [0, DAY])
def test_undecided_work_is_approved_on_time(sandbox, mturk, delay):
    assignment = work(sandbox, publish(mturk, AutoApprovalDelayInSeconds=delay))
    sandbox.advance(2 * delay)
    found = mturk.get_assignment(AssignmentId=assignment)["Assignment"]
    assert found["ApprovalTime"] == found["AutoApprovalTime"]
    assert round((found["ApprovalTime"] - found["SubmitTime"]).total_seconds()) == delay
    assert sandbox.books().spent == 120


@pytest.mark.parametrize(
    ("reward", "slots", "requirements", "cents"),
    [
        ("0.00", 1, [], 1),
        ("0.01", 1, [], 2),
        ("0.12", 1, [], 14),
        ("0.13", 9, [], 16),
        ("1.00", 10, [], 140),
        ("0.10", 1, MASTERS, 13),
    ],
)
def test_each_slot_holds_its_reward_and_fee(mturk, reward, slots, requirements, cents):
    publish(mturk, Reward=reward, MaxAssignments=slots, QualificationRequirements=requirements)
    assert balance(mturk)[1] == f"{slots * cents / 100:.2f}"


def test_expiry_frees_the_money_of_untaken_slots_only(sandbox, mturk):
    hit = publish(mturk, MaxAssignments=5)
    submitted, held = work(sandbox, hit), sandbox.accept(hit, "ATWO")
    assert balance(mturk) == ("94.00", "6.00")
    mturk.update_expiration_for_hit(HITId=hit, ExpireAt=0)
    assert balance(mturk) == ("97.60", "2.40")
    sandbox.give_back(held)
    mturk.approve_assignment(AssignmentId=submitted)
    assert balance(mturk) == ("98.80", "0.00")


def test_without_funds_only_what_is_on_hold_can_be_paid(sandbox, mturk):
    hit = publish(mturk, MaxAssignments=3)
    first, second = work(sandbox, hit), work(sandbox, hit, "ATWO")
    mturk.update_expiration_for_hit(HITId=hit, ExpireAt=0)
    sandbox.set_available(119)
    with refused("InsufficientFunds", "insufficient funds"):
        publish(mturk, UniqueRequestToken="t")
    with refused("InsufficientFunds"):
        mturk.create_additional_assignments_for_hit(HITId=hit, NumberOfAdditionalAssignments=1)
    with refused("InsufficientFunds"):
        mturk.update_expiration_for_hit(HITId=hit, ExpireAt=clock(mturk) + DAY)
    with refused("InsufficientFunds"):
        bonus(mturk, first, "1.00")
    sandbox.deposit(1)
    publish(mturk, UniqueRequestToken="t")
    mturk.approve_assignment(AssignmentId=first)
    sandbox.set_available(-1)
    with refused("InsufficientFunds"):
        mturk.approve_assignment(AssignmentId=second)


def test_only_a_token_keeps_a_bonus_from_being_paid_twice(sandbox, mturk):
    hit = publish(mturk, MaxAssignments=10)
    assignment = work(sandbox, hit)
    bonus(mturk, assignment)
    bonus(mturk, assignment)
    bonus(mturk, assignment, UniqueRequestToken="t")
    with refused("DuplicateCall", "idempotency"):
        bonus(mturk, assignment, UniqueRequestToken="t")
    books = sandbox.books()
    assert (books.spent, len(books.bonuses)) == (180, 3)
    assert mturk.list_bonus_payments(HITId=hit)["BonusPayments"] == books.bonuses
    assert mturk.list_bonus_payments(AssignmentId=assignment)["BonusPayments"] == books.bonuses
    with refused("InvalidParameterValue"):
        mturk.list_bonus_payments()
