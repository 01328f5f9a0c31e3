"""Which HITs go out, for whom, and what happens when nobody takes them."""

import pytest
from markets.rig import DAY, GOLD, HOUR, is_entry, questions_of, refuse
from markets.stages import BOTO_TRIES, MTurkStage, offer

from turkscreen.daemon.errands import Patience
from turkscreen.engine.dispatch import MAX_AVOIDED
from turkscreen.rehearsal.sandbox import refusals, workers
from turkscreen.settings import MarketSettings


def work_in(hits):
    return sorted(n for hit in hits for _, n in questions_of(hit) if n >= GOLD)


def test_a_lost_reply_is_reconciled_after_the_token_is_forgotten(make_rig):
    rig = make_rig(lifetime_hours=100)
    rig.sandbox.inject("CreateHIT", "lost_reply", BOTO_TRIES)
    rig.tick()
    (hit,) = rig.sandbox.books().hits
    assert rig.rows("SELECT state FROM tasks") == [("planned",)]
    rig.work(hit, "AANN")
    rig.sandbox.advance(DAY + HOUR)
    rig.restart()
    rig.finish()


def test_a_resend_that_finds_the_funds_used_by_its_first_try_keeps_the_hit(rig, monkeypatch):
    rig.sandbox.inject("CreateHIT", "lost_reply")
    calls = iter(range(1000))
    poor = refusals.Refusal("This Requester has insufficient funds.", "InsufficientFunds")
    refuse(monkeypatch, "CreateHIT", lambda _: next(calls) == 1, poor)
    rig.finish()


@pytest.mark.parametrize("steer", ["stop", "pause", "finish"])
def test_a_task_that_never_went_out_stays_in_once_the_lead_halts(rig, steer):
    rig.sandbox.inject("CreateHIT", "outage", BOTO_TRIES)
    rig.tick()
    getattr(rig.review, steer)()
    assert rig.tick().at_rest
    assert rig.sandbox.books().hits == []


def test_a_task_that_went_out_unconfirmed_is_withdrawn_on_stop(rig):
    rig.sandbox.inject("CreateHIT", "lost_reply", BOTO_TRIES)
    rig.tick()
    rig.review.stop()
    assert rig.tick(2).at_rest
    assert len(rig.sandbox.books().hits) == 1
    rig.check_books()


def test_work_submitted_after_expiry_counts_and_is_paid(make_rig):
    rig = make_rig(lifetime_hours=0.5)
    rig.admit("AANN")
    hit = rig.wait_for_offer()
    late = rig.sandbox.accept(hit["HITId"], "AANN")
    rig.sandbox.advance(0.6 * HOUR)
    rig.tick(3)
    assert rig.rows("SELECT state FROM tasks WHERE remote_id = ?", hit["HITId"]) == [("open",)]
    rig.submit(late, hit)
    rig.tick()
    assert rig.status_of(late) == "Approved"
    assert rig.review.status().votes == len(work_in([hit]))
    rig.finish()


def test_what_expired_is_published_again(rig):
    rig.admit("AANN")
    first = rig.offers()
    rig.sandbox.advance(13 * HOUR)
    assert rig.offers() == []
    rig.tick()
    assert work_in(rig.offers()) == work_in(first) != []
    rig.finish()
    assert rig.with_experts() == {}


@pytest.mark.parametrize("criteria", [1, 3])
def test_three_fruitless_publications_send_a_paper_to_the_experts(make_rig, criteria):
    rig = make_rig(papers=5, criteria=criteria)
    rig.admit("AANN")
    for _ in range(3):
        assert rig.with_experts() == {}
        assert len(rig.offers()) == criteria
        rig.sandbox.advance(13 * HOUR)
        rig.tick()
    assert rig.with_experts() == dict.fromkeys(range(GOLD, GOLD + 5), "unanswered")
    assert rig.tick(2).finished
    rig.check_books()


def test_idle_hours_send_every_open_paper_to_the_experts(make_rig):
    rig = make_rig(idle_hours=20)
    for _ in range(2):
        rig.wait_for_offer(entry=True)
        assert rig.with_experts() == {}
        rig.sandbox.advance(13 * HOUR)
        result = rig.tick()
    assert result.finished
    assert rig.with_experts() == dict.fromkeys(range(GOLD, GOLD + 10), "no_workers")
    rig.review.resume(reopen=True)
    rig.finish()
    assert rig.with_experts() == {}


def test_approval_rate_and_country_keep_workers_out(make_rig):
    rig = make_rig(min_approval_rate=95, countries=["us", "GB"])
    profiles = {
        "AHOME": workers.Profile("US-NY", approved=950, rejected=50),
        "ASLOPPY": workers.Profile("US-NY", approved=940, rejected=60),
        "ANEAR": workers.Profile("GB"),
        "AFAR": workers.Profile("IN"),
    }
    with rig.sandbox._api.timeline.present(skip=0) as state:
        for worker, profile in profiles.items():
            workers.enrol(state, worker, profile)
    hit = rig.wait_for_offer(entry=True)
    assert [worker for worker in profiles if rig.may_take(hit, worker)] == ["AHOME", "ANEAR"]


def test_failed_and_barred_workers_can_take_nothing(make_rig):
    rig = make_rig(papers=40, tasks={"gold": 3})
    rig.work(rig.wait_for_offer(entry=True), "AFAIL", wrong=True)
    rig.admit("AANN", "ACHEAT")
    rig.work(rig.wait_for_offer(), "ACHEAT", wrong=True)
    rig.tick()
    while rig.rows("SELECT standing FROM workers WHERE name = 'ACHEAT'") != [("barred",)]:
        hit = next(hit for hit in rig.offers() if rig.may_take(hit, "ACHEAT"))
        rig.work(hit, "ACHEAT", wrong=True)
        rig.tick()
    hits = [rig.wait_for_offer(entry=True), *rig.offers()]
    takers = {w for w in ("AANN", "AFAIL", "ACHEAT") for hit in hits if rig.may_take(hit, w)}
    assert takers == {"AANN"}
    assert rig.review.status().votes == 0


def test_the_longest_list_of_workers_to_avoid_is_accepted(sandbox):
    stage = MTurkStage(sandbox)
    market = stage.new_market()
    market.prepare("review", None)
    test = market.publish(offer("test", slots=2))
    for worker, number in {"ALAST": MAX_AVOIDED, "ANEXT": MAX_AVOIDED + 1}.items():
        stage.submit(stage.take(test, worker), ["yes"] * 3)
        market.set_access(worker, number)
    avoid, terms = tuple(range(1, MAX_AVOIDED + 1)), MarketSettings(countries=["US"])
    task = market.publish(offer(entry=False, avoid=avoid, terms=terms))
    assert stage.take(task, "ALAST") is None
    assert stage.take(task, "ANEXT")


def test_long_papers_are_split_up_and_a_huge_one_goes_to_the_experts(make_rig):
    abstracts = dict.fromkeys(range(GOLD, GOLD + 4), "word " * 4000) | {GOLD + 4: "word " * 14_000}
    rig = make_rig(papers=5, abstracts=abstracts)
    rig.finish()
    assert rig.with_experts() == {GOLD + 4: "unshowable"}
    hits = [hit for hit in rig.sandbox.books().hits if not is_entry(hit)]
    assert set(work_in(hits)) == set(range(GOLD, GOLD + 4))
    assert not rig.rows("SELECT * FROM tasks WHERE state = 'cancelled'")


@pytest.mark.parametrize(
    "message",
    ["There was an error parsing the HTML5 data.", "Bad text near: a cure does not exist already"],
)
def test_a_paper_that_the_market_refuses_holds_up_no_other(make_rig, monkeypatch, message):
    rig = make_rig(abstracts={GOLD: "Unwelcome."})
    unwelcome = refusals.malformed(message)
    refuse(monkeypatch, "CreateHIT", lambda call: "Unwelcome" in call["Question"], unwelcome)
    rig.finish()
    assert rig.with_experts() == {GOLD: "unshowable"}
    assert rig.sandbox.books().calls["ListHITs"] == 1  # no refusal left a task in doubt


def test_a_paper_that_breaks_the_market_holds_up_no_other(make_rig, monkeypatch):
    monkeypatch.setattr("turkscreen.daemon.tick.Patience", lambda **_: Patience(2, 0))
    rig = make_rig(abstracts={GOLD: "Unwelcome."})
    fault = refusals.service_fault("Internal error.", 500)
    refuse(monkeypatch, "CreateHIT", lambda call: "Unwelcome" in call["Question"], fault)
    rig.finish()
    assert rig.with_experts() == {GOLD: "unshowable"}


def test_a_market_that_refuses_everything_is_put_to_the_lead(make_rig, monkeypatch):
    rig = make_rig(papers=40, tasks={"size": 20})
    rig.admit("AANN")
    refuse(monkeypatch, "CreateHIT", lambda _: True, refusals.invalid("Account suspended."))
    assert "Account suspended" in rig.play().needs
    assert rig.with_experts() == {}
    rig.check_books()


def test_a_template_broken_under_way_halts_publishing_but_not_pay(rig):
    assignment = rig.work(rig.wait_for_offer(entry=True), "AANN")
    template = rig.folder / "templates" / "task.html"
    template.parent.mkdir()
    template.write_text("{% if %}")
    rig.restart()
    assert "task.html, line 1" in rig.tick().needs
    assert rig.status_of(assignment) == "Approved"
    template.unlink()
    rig.finish()


def test_a_refused_paper_is_singled_out_by_a_daemon_that_lives_one_tick(make_rig, monkeypatch):
    rig = make_rig(abstracts={GOLD: "Unwelcome."})
    unwelcome = refusals.malformed("There was an error parsing the HTML5 data.")
    refuse(monkeypatch, "CreateHIT", lambda call: "Unwelcome" in call["Question"], unwelcome)
    for _ in range(60):
        rig.restart()
        if rig.tick().finished:
            break
        rig.everyone_works(("AANN", "ABOB", "ACAT", "ADAN"))
    assert rig.review.status().finished
    assert rig.with_experts() == {GOLD: "unshowable"}


def test_removing_a_criterion_admits_nobody_who_failed_on_it(rig):
    rig.work(rig.wait_for_offer(entry=True), "AANN", wrong=True)
    rig.admit("ABOB")
    path = rig.folder / "review.toml"
    path.write_text(path.read_text().replace("c0", "renamed"))
    rig.tick()
    assert dict(rig.rows("SELECT name, standing FROM workers")) == {
        "AANN": "failed",
        "ABOB": "admitted",
    }
