import pytest
from sandbox.requester import (
    DAY,
    SCHEMAS,
    TERMS,
    clock,
    needs,
    publish,
    question,
    refused,
    standing,
    work,
)

from turkscreen.errors import TurkscreenError


def test_a_hit_echoes_its_members_but_not_its_token(sandbox, mturk):
    hit_id = publish(mturk, Reward="0.5", RequesterAnnotation="note", UniqueRequestToken="secret")
    hit = mturk.get_hit(HITId=hit_id)["HIT"]
    assert (hit["Reward"], hit["RequesterAnnotation"], hit["MaxAssignments"]) == ("0.50", "note", 1)
    assert hit["Question"] == question()
    assert hit["AutoApprovalDelayInSeconds"] == 30 * DAY
    assert "secret" not in str(hit)
    assert sandbox.books().hits == [hit]


def test_equal_terms_are_one_hit_type(mturk):
    type_id = mturk.create_hit_type(**TERMS)["HITTypeId"]
    assert mturk.get_hit(HITId=publish(mturk))["HIT"]["HITTypeId"] == type_id
    assert mturk.create_hit_type(**TERMS | {"Reward": "2"})["HITTypeId"] != type_id
    members = {"LifetimeInSeconds": 60, "Question": question()}
    assert mturk.create_hit_with_hit_type(HITTypeId=type_id, **members)["HIT"]["Reward"] == "1.00"
    with refused("HITTypeDoesNotExist"):
        mturk.create_hit_with_hit_type(HITTypeId="NONE", **members)


@pytest.mark.parametrize(
    ("member", "allowed", "too_much"),
    [
        ("Title", "x" * 128, "x" * 129),
        ("Title", "\u00e9", "\ud800"),
        ("Description", "x" * 2000, "x" * 2001),
        ("RequesterAnnotation", "x" * 255, "x" * 256),
        ("UniqueRequestToken", "x" * 64, "x" * 65),
        ("Reward", "0.30", str(0.1 + 0.2)),
        ("LifetimeInSeconds", 30, 29),
        ("AssignmentDurationInSeconds", 365 * DAY, 365 * DAY + 1),
        ("AutoApprovalDelayInSeconds", 30 * DAY, 30 * DAY + 1),
        ("MaxAssignments", 1, 0),
        (
            "QualificationRequirements",
            *([needs("00000000000000000040", "Exists")] * n for n in (10, 11)),
        ),
        ("Question", *(question("x" * (n - len(question("")))) for n in (65_535, 65_536))),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_limits_are_exact(sandbox, mturk, member, allowed, too_much):
    publish(mturk, **{member: allowed})
    with refused("ParameterValidationError", member):
        publish(mturk, **{member: too_much})
    assert len(sandbox.books().hits) == 1


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        (question("\U0001f600"), "not valid for the parameter QuestionXML"),
        (question("\u00e9" * 33_000), "bytes"),
        (question("<p>AT&T"), "HTML5"),
        (question("<body><p><BODY>"), "HTML5"),
        (question('<p id="a"class="b">'), "HTML5"),
        (question("a[b[0]]>1"), "XML"),
        (question("\x0b"), "XML"),
        (question().replace("2011-11-11", "2011-11-12"), "namespace"),
        (question().replace("<FrameHeight>0</FrameHeight>", ""), "FrameHeight"),
        (question().replace(">0<", ">tall<"), "FrameHeight"),
        ("<!DOCTYPE x []>" + question(), "document type"),
    ],
    ids=range(11),
)
def test_bad_questions_are_refused(mturk, xml, message):
    with refused("ParameterValidationError", message):
        publish(mturk, Question=xml)


@pytest.mark.parametrize(
    "xml",
    [
        question("<p>AT&amp;T &#128512; &#x1F600; a]]]]><![CDATA[>b"),
        question('<body><script>a && "<body>"</script><!-- & --><p id="a=" class="b">'),
        f'<ExternalQuestion xmlns="{SCHEMAS}2006-07-14/ExternalQuestion.xsd">'
        "<ExternalURL>http://localhost/?a&amp;b</ExternalURL><FrameHeight>9</FrameHeight>"
        "</ExternalQuestion>",
    ],
    ids=range(3),
)
def test_awkward_but_valid_questions_are_taken(mturk, xml):
    assert mturk.get_hit(HITId=publish(mturk, Question=xml))["HIT"]["Question"] == xml


def test_a_token_is_remembered_for_a_day(sandbox, mturk):
    first = publish(mturk, UniqueRequestToken="t")
    sandbox.advance(DAY - 600)
    with refused("HitAlreadyExists", first):
        publish(mturk, UniqueRequestToken="t")
    sandbox.advance(600)
    assert publish(mturk, UniqueRequestToken="t") != first


def test_listings_give_ten_at_a_time_and_end_with_an_empty_page(mturk):
    made = [publish(mturk) for _ in range(12)]
    pages = list(mturk.get_paginator("list_hits").paginate())
    assert [page["NumResults"] for page in pages] == [10, 2, 0]
    assert [hit["HITId"] for page in pages for hit in page["HITs"]] == made
    with refused("ParameterValidationError"):
        mturk.list_hits(MaxResults=101)
    with refused("InvalidParameterValue"):
        mturk.list_hits(NextToken="made up")


def test_status_follows_the_slots(sandbox, mturk):
    hit = publish(mturk, MaxAssignments=2)
    first = work(sandbox, hit)
    assert standing(mturk, hit) == ("Assignable", 1, 0, 0)
    second = sandbox.accept(hit, "ATWO")
    assert standing(mturk, hit) == ("Unassignable", 0, 1, 0)
    assert mturk.list_reviewable_hits()["HITs"] == []
    sandbox.submit(second, [("q", "no")])
    mturk.reject_assignment(AssignmentId=first, RequesterFeedback="No.")
    assert standing(mturk, hit) == ("Reviewable", 0, 0, 1)
    assert mturk.list_reviewable_hits()["HITs"] == [{"HITId": hit}]
    mturk.update_hit_review_status(HITId=hit)
    assert mturk.list_reviewable_hits(Status="Reviewing")["HITs"] == [{"HITId": hit}]
    with refused("InvalidHITState"):
        mturk.update_hit_review_status(HITId=hit)
    mturk.update_hit_review_status(HITId=hit, Revert=True)
    assert standing(mturk, hit)[0] == "Reviewable"


def test_work_accepted_before_expiry_can_still_be_submitted(sandbox, mturk):
    hit = publish(mturk, MaxAssignments=3, LifetimeInSeconds=600)
    held = sandbox.accept(hit, "AONE")
    sandbox.advance(700)
    assert standing(mturk, hit) == ("Unassignable", 2, 1, 0)
    with pytest.raises(TurkscreenError, match="not on offer"):
        sandbox.accept(hit, "ATWO")
    sandbox.submit(held, [("q", "yes")])
    assert standing(mturk, hit) == ("Reviewable", 2, 0, 0)


def test_expiry_can_be_brought_to_now_or_put_off_once_for_each_time(mturk):
    hit = publish(mturk)
    with refused("InvalidParameterValue", "shorten"):
        mturk.update_expiration_for_hit(HITId=hit, ExpireAt=clock(mturk) + 600)
    mturk.update_expiration_for_hit(HITId=hit, ExpireAt=0)
    assert standing(mturk, hit)[0] == "Reviewable"
    with refused("DuplicateCall", "idempotency token"):
        mturk.update_expiration_for_hit(HITId=hit, ExpireAt=0)
    mturk.update_expiration_for_hit(HITId=hit, ExpireAt=clock(mturk) + 600)
    assert standing(mturk, hit)[0] == "Assignable"


def test_a_small_hit_grows_to_nine_slots_at_most(mturk):
    def extend(hit, token):
        mturk.create_additional_assignments_for_hit(
            HITId=hit, NumberOfAdditionalAssignments=1, UniqueRequestToken=token
        )

    small, large = publish(mturk, MaxAssignments=8), publish(mturk, MaxAssignments=10)
    extend(small, "a")
    with refused("DuplicateCall"):
        extend(small, "a")
    with refused("InvalidMaximumAssignmentsIncrease"):
        extend(small, "b")
    extend(large, "b")
    assert (standing(mturk, small)[1], standing(mturk, large)[1]) == (9, 11)


def test_only_a_finished_hit_can_be_deleted(sandbox, mturk):
    hit = publish(mturk)
    with refused("InvalidHITState", "'Assignable'"):
        mturk.delete_hit(HITId=hit)
    assignment = work(sandbox, hit)
    with refused("InvalidHITState", "neither approved"):
        mturk.delete_hit(HITId=hit)
    mturk.approve_assignment(AssignmentId=assignment)
    mturk.delete_hit(HITId=hit)
    with refused("InvalidHITState", "'Disposed'"):
        mturk.delete_hit(HITId=hit)


@pytest.mark.parametrize("by_age", [True, False])
def test_old_hits_vanish_with_their_work_paid(sandbox, mturk, by_age):
    hit = publish(mturk, MaxAssignments=2)
    assignment = work(sandbox, hit)
    sandbox.accept(hit, "ATWO")
    if by_age:
        sandbox.advance(119 * DAY)
        assert standing(mturk, hit)[0] == "Reviewable"
        sandbox.advance(DAY)
    else:
        sandbox.dispose(hit)
    with refused("HITDoesNotExist", rf"Hit {hit} does not exist\. \(\d+\)"):
        mturk.get_hit(HITId=hit)
    with refused("AssignmentDoesNotExist"):
        mturk.get_assignment(AssignmentId=assignment)
    assert mturk.list_hits()["HITs"] == []
    assert (sandbox.books().hits[0]["HITStatus"], sandbox.books().spent) == ("Disposed", 120)
