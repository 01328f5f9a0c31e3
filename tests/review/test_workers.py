"""`workers`: the figures, and the lead's bars and readmissions."""

import json
from dataclasses import astuple

import numpy as np
import pytest
from review.by_hand import HONEST, hand_in, play, take, work, wrong
from review.lead import truth, wait_for

from turkscreen.api import Review
from turkscreen.domain import Standing
from turkscreen.engine.screening import Screening
from turkscreen.reports.worker_quality import measure_quality
from turkscreen.settings import StrategySettings


def crowd(rates, shut_out, papers=300, gold=20):
    """Everyone answers everything, each with their own (sensitivity, specificity)."""
    rng = np.random.default_rng(0)
    truths = np.resize([1, -1], papers)
    known = dict(enumerate(truths[:gold].tolist()))
    screening = Screening(StrategySettings(), 1, known, np.arange(papers))
    for worker, (sensitivity, specificity) in enumerate(rates):
        right = rng.random(papers) < np.where(truths == 1, sensitivity, specificity)
        screening.receive(worker, range(papers), np.where(right, truths, -truths).tolist())
        standing = Standing.BARRED if worker in shut_out else Standing.ADMITTED
        screening.records[worker].standing = standing
    return measure_quality(screening)


@pytest.mark.parametrize("cheat", [(0.5, 0.5), (1, 0)])
def test_barred_workers_get_figures_and_do_not_spoil_those_of_others(cheat):
    rates = [(0.95, 0.7), (0.7, 0.95), (0.9, 0.9), (0.9, 0.9), *[cheat] * 8]
    quality = crowd(rates, shut_out=range(4, 12))
    for worker, expected in enumerate(rates):
        found = quality[worker][0].sensitivity, quality[worker][0].specificity
        assert [rate.estimate for rate in found] == pytest.approx(expected, abs=0.13)
        assert all(rate.low <= rate.estimate <= rate.high for rate in found)


@pytest.fixture
def screened(lead, sandbox):
    play(lead, sandbox, {"AWRONG": wrong} | HONEST)
    return lead


def test_the_table_the_json_and_the_export_agree(screened):
    shown = screened("workers")
    assert "AWRONG" not in shown.stdout
    assert "1 more failed the entry test" in shown.stdout
    assert "rehearsal" in shown.stderr
    everyone = screened("workers", "--all").stdout
    assert "(gave a wrong answer in the entry test)" in everyone
    assert max(map(len, everyone.splitlines())) < 80

    workers = Review(screened.folder).workers()
    printed = json.loads(screened("workers", "--json").stdout)
    for worker, plain, row in zip(workers, printed, screened.table("workers"), strict=True):
        assert worker.name == plain["name"] == row["worker"]
        assert worker.earned / 100 == plain["earned"] == float(row["earned"])
        rate = worker.criteria["mice"].specificity
        exported = tuple(float(row[f"mice_specificity{end}"]) for end in ("", "_low", "_high"))
        assert astuple(rate) == tuple(plain["criteria"]["mice"]["specificity"].values()) == exported
        assert f"{rate.estimate:.0%} (" in everyone
    by_skill = sorted(workers, key=lambda worker: worker.criteria["adults"].sensitivity.estimate)
    assert by_skill[0].name == "AWRONG"


def test_hourly_pay_is_pay_over_the_time_from_accepting_to_handing_in(lead, sandbox):
    lead("run", "--once")
    taken = take(sandbox, "ASLOW")
    sandbox.advance(600)
    hand_in(sandbox, *taken)
    lead("run", "--once")
    [worker] = Review(lead.folder).workers()
    assert worker.earned == 50
    assert worker.hourly_pay == pytest.approx(300, rel=0.1)


def excluder(lead):
    return next(
        vote["worker"]
        for vote in lead.table("votes")
        if (vote["paper"], vote["answer"], vote["criterion"]) == ("p1", "no", "adults")
    )


def test_barring_reopens_papers_keeps_pay_and_can_be_undone(screened, sandbox):
    name, ledger, before = excluder(screened), screened.table("ledger"), screened.status()
    shown = screened("workers", "--bar", name)
    reopened = screened.status()["papers"]["open"]
    assert reopened
    assert f"{reopened} paper(s) re-opened" in shown.stderr
    assert "was barred by the lead" in shown.stdout
    assert {v["counted"] for v in screened.table("votes") if v["worker"] == name} == {"0"}
    assert screened.table("ledger") == ledger

    assert Review(screened.folder).readmit(name) == 0
    after = screened.status()
    assert (after["votes"], after["workers"]) == (before["votes"], before["workers"])
    assert after["papers"]["open"] < reopened
    assert screened.query("SELECT count(*) FROM workers WHERE pinned") == [(0,)]


def test_work_under_way_is_paid_after_a_bar(lead, sandbox):
    lead.set(marketplace={"reject_failed": True})
    lead("run", "--once")
    work(sandbox, {"ABUSY": truth})
    lead("run", "--once")
    taken, review = take(sandbox, "ABUSY"), Review(lead.folder)
    review.bar("ABUSY")
    hand_in(sandbox, *taken)
    lead("run", "--once")
    assert [row["worker"] for row in lead.table("ledger")] == ["ABUSY", "ABUSY"]
    assert lead.status()["votes"] == 0


def test_a_running_daemon_follows_a_readmission_and_a_bar(lead, sandbox):
    lead("run", "--once")
    work(sandbox, {"AWRONG": wrong})
    with lead.in_background("run"):
        for option, standing, access in (
            (None, "failed", 0),
            ("--readmit", "admitted", 1),
            ("--bar", "barred", 0),
        ):
            if option:
                lead("workers", option, "AWRONG")
            due = [(standing, access)]
            wait_for(lambda due=due: lead.query("SELECT standing, access > 0 FROM workers") == due)


def test_a_wrong_name_changes_nothing(screened):
    before = screened.standings()
    said = screened("workers", "--bar", "AHONEST0", "--readmit", "awron", exits=2).stderr
    assert "Did you mean 'AWRONG'?" in said
    assert "both" in screened("workers", "--bar", "AWRONG", "--readmit", "AWRONG", exits=2).stderr
    assert screened.standings() == before


def test_before_anyone_has_worked(lead):
    assert "Nobody has worked" in lead("workers").stderr
    assert json.loads(lead("workers", "--json").stdout) == []
    assert "Nobody has worked" in lead("workers", "--bar", "A", exits=2).stderr
