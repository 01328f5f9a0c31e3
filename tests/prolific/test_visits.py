"""Participants on the site."""

from contextlib import closing

import pytest
from prolific.bench import TERMS

from turkscreen.markets.protocol import Stock
from turkscreen.markets.site.market import Site
from turkscreen.markets.site.schema import open_site


def arrive(bench, participant, study, submission):
    query = {"PROLIFIC_PID": participant, "STUDY_ID": study, "SESSION_ID": submission}
    browser = bench.browser()
    return browser.get("/prolific", query_string=query).status_code, browser.get("/").status_code


def blocked(prolific):
    return prolific.books().groups[0]["participant_ids"]


def test_forged_links_let_nobody_in(bench, prolific):
    study, (ann, hers, _) = bench.study["id"], bench.take_place()
    bob, returned, _ = bench.take_place()
    prolific.give_back(returned)
    finished = bench.visit("cat")
    for forged in [
        (bob, study, hers),
        (ann, "0" * 24, hers),
        (ann, study, "0" * 24),
        (ann, study, f"../submissions/{hers}"),
        (ann, study, ""),
        (bob, study, returned),
        ("cat", study, finished),
    ]:
        assert arrive(bench, *forged) == (403, 403), forged
    assert arrive(bench, ann, study, hers) == (303, 200)


def test_nobody_is_let_in_unchecked_while_prolific_is_down(bench, prolific):
    ann, hers, _ = bench.take_place()
    prolific.inject("GET /submissions/{id}/", "outage", 3)
    assert arrive(bench, ann, bench.study["id"], hers) == (503, 403)
    assert arrive(bench, ann, bench.study["id"], hers) == (303, 200)


def test_a_place_buys_no_more_than_its_answers_however_often_the_link_is_opened(bench):
    link = bench.take_place()[2]
    code, given = bench.walk(link)
    assert code == bench.study["completion_codes"][0]["code"]
    assert TERMS["answers_per_place"] / 2 < given <= TERMS["answers_per_place"]
    assert bench.walk(link) == (code, 0)


def test_failing_the_entry_test_is_paid_and_blocks_until_readmitted(bench, prolific):
    submission = bench.visit("ann", wrong=True)
    bench.tick()
    assert (bench.status_of(submission), blocked(prolific)) == ("APPROVED", ["ann"])
    bench.review.overrule_gate(readmit=["ann"])
    bench.tick()
    assert not blocked(prolific)


@pytest.mark.parametrize("why", ["shut out", "no work left"])
def test_someone_who_gets_no_task_is_still_paid(bench, prolific, why):
    bench.visit("ann")
    bench.tick()
    _, submission, link = bench.take_place("ann")
    if why == "shut out":
        bench.review.overrule_gate(bar=["ann"])
    else:
        bench.review.finish()
    bench.tick()
    code, given = bench.walk(link)
    prolific.complete(submission, code)
    bench.tick()
    assert (given, bench.status_of(submission)) == (0, "APPROVED")


def test_nobody_is_paid_for_nothing_more_than_twice(bench, prolific):
    for _ in range(2):
        assert not blocked(prolific)
        prolific.complete(bench.take_place("ann")[1], "NOCODE")
        bench.tick()
    assert blocked(prolific) == ["ann"]


def exhaust(bench, prolific, participant):
    """Take places until blocked. Each must bring answers."""
    while participant not in blocked(prolific):
        _, submission, link = bench.take_place(participant)
        code, given = bench.walk(link)
        assert given, "a place was paid for nothing"
        prolific.complete(submission, code, 200)
        bench.tick()


def set_queue(bench, questions):
    with closing(open_site(bench.folder)) as site:
        stock = Stock.model_validate_json(site.get("stock"))
        Site(site).restock(stock.model_copy(update={"queue": questions}))


def test_someone_with_nothing_left_is_blocked_before_an_empty_place(bench, prolific):
    exhaust(bench, prolific, "ann")
    assert bench.play().finished
    bench.check_books()


@pytest.mark.parametrize("barred", [False, True])
def test_new_questions_lift_only_a_block_for_lack_of_work(bench, prolific, barred):
    exhaust(bench, prolific, "ann")
    if barred:
        bench.review.overrule_gate(bar=["ann"])
    bench.tick(2)
    assert blocked(prolific) == ["ann"]
    set_queue(bench, list(range(10_000, 10_012)))
    prolific.inject("DELETE /participant-groups/{id}/participants/", "lost_reply")
    bench.tick(2)
    assert blocked(prolific) == ["ann"] * barred


def test_no_address_or_demographics_are_stored(bench, prolific):
    bench.visit()
    bench.tick()
    [listed] = prolific.books().submissions
    stored = b"".join(path.read_bytes() for path in bench.folder.glob("*.db*"))
    assert listed["id"].encode() in stored
    assert listed["ip"].encode() not in stored and b"strata" not in stored
