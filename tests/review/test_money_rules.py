"""The budget holds, and workers are paid for their time."""

import json
from decimal import Decimal

import pytest
from review.by_hand import HONEST, on_offer, play, work, wrong
from review.lead import truth


def ledger_cents(lead):
    return sum(100 * Decimal(row["total"]) for row in lead.table("ledger"))


def decision_log(lead):
    """(paper, decision, the workers whose votes are its evidence), oldest first."""
    names = dict(lead.query("SELECT id, name FROM workers"))
    rows = lead.query(
        "SELECT p.id, decision, evidence FROM decision_log l JOIN papers p ON number = paper "
        "ORDER BY l.id"
    )
    return [(p, d, {names[w] for _, w, _ in json.loads(text)["votes"]}) for p, d, text in rows]


def test_a_review_outlives_its_budget_and_a_cheat_unmasked_late(newcomer, sandbox):
    lead = newcomer.prepare(papers=60, gold=40)
    lead.set(marketplace={"open_tasks": 3})

    def excluded_by_cheat_and_one_other():
        log = decision_log(lead)
        return {p for p, d, who in log if d == "exclude" and "ACHEAT" in who and len(who) == 2}

    crowd = {"ACHEAT": truth} | HONEST
    play(lead, sandbox, crowd, until=excluded_by_cheat_and_one_other)
    money = lead.status()["money"]
    lead.set(budget=round(money["spent"] + money["reserved"], 2))
    play(lead, sandbox, crowd)
    assert "budget has run out" in lead("run", exits=3).stderr
    assert "budget has run out" in lead.attention()
    before, doubtful = decision_log(lead), excluded_by_cheat_and_one_other()
    assert doubtful

    lead.set(budget=200)
    play(lead, sandbox, {"ACHEAT": wrong}, until=lambda: lead.standings()["ACHEAT"] == "barred")
    after = decision_log(lead)
    assert after[: len(before)] == before
    reopened = {p: who for p, decision, who in after[len(before) :] if decision == "open"}
    for name in doubtful:
        assert len(reopened[name]) == 1
        assert "ACHEAT" not in reopened[name]
    assert {r["decision"] for name, r in lead.decisions().items() if name in doubtful} == {"open"}

    assert play(lead, sandbox).exit_code == 0
    status, decisions = lead.status(), lead.decisions()
    assert status["finished"]
    assert "open" not in {row["decision"] for row in decisions.values()}
    for n in range(60):
        row = decisions[f"p{n}"]
        assert (row["decision"] == "exclude") == (int(row["adults_no"]) >= 2) == (n % 2 == 1)
    assert ledger_cents(lead) == sandbox.books().spent <= round(100 * status["money"]["budget"])
    assert {a["AssignmentStatus"] for a in sandbox.books().assignments} == {"Approved"}
    assert {row["counted"] for row in lead.table("votes") if row["worker"] == "ACHEAT"} == {"0"}


def test_a_budget_too_small_for_any_work_buys_no_tests(lead, sandbox):
    lead.set(budget=1)
    assert "Raise `budget`" in lead("run", exits=3).stderr
    assert sandbox.books().hits == []
    lead("finish")
    status = lead.status()
    assert (status["finished"], status["papers"]["expert"], status["attention"]) == (True, 6, [])


def test_a_budget_below_what_is_promised_is_refused_but_tasks_can_be_withdrawn(lead, sandbox):
    lead("run", "--once")
    promised = lead.status()["money"]["reserved"]
    lead.set(budget=0)
    assert f"${promised:.2f} is already spent or promised" in lead("run", exits=2).stderr
    lead("stop")
    assert on_offer(sandbox) == []
    assert lead.status()["money"]["reserved"] == 0


@pytest.mark.parametrize(
    ("terms", "fate"), [({}, "Approved"), ({"reject_failed": True}, "Rejected")]
)
def test_a_failed_test_ends_the_work_and_is_paid_unless_the_lead_says_so(
    lead, sandbox, terms, fate
):
    lead.set(marketplace=terms | {"bonus": 0.25})
    play(lead, sandbox, {"ANO": lambda *_: "no"} | HONEST)
    books = sandbox.books()
    assert [a["AssignmentStatus"] for a in books.assignments if a["WorkerId"] == "ANO"] == [fate]
    assert lead.standings()["ANO"] == "failed"
    assert books.bonuses
    assert "ANO" not in {bonus["WorkerId"] for bonus in books.bonuses}
    assert ledger_cents(lead) == books.spent == round(100 * lead.status()["money"]["spent"])


def test_work_handed_in_while_paused_is_paid(lead, sandbox):
    lead("run", "--once")
    lead("pause")
    work(sandbox, HONEST)
    assert "turkscreen resume" in lead("run", exits=3).stderr
    books = sandbox.books()
    assert {a["AssignmentStatus"] for a in books.assignments} == {"Approved"}
    assert len(books.hits) == 1
