"""Rewards, top-ups, and the budget."""

import csv
import io
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prolific.bench import REWARD

from turkscreen.errors import InputError
from turkscreen.markets.prolific.pay import Deal, shortfall

PAY = "POST /bulk-bonus-payments/{id}/pay/"
SLOW, TOP_UP = 720, 40  # twelve minutes at $8 an hour come to $1.60


def exported(bench, table):
    bench.review.export(text := io.StringIO(), table)
    return list(csv.DictReader(text.getvalue().splitlines()))


def test_a_reward_under_the_minimum_is_refused_before_anything_is_created(make_bench, prolific):
    with pytest.raises(InputError, match=r"minimum of 8\.00 an hour.* at least 0\.05"):
        make_bench(reward_per_answer=0.04)
    assert all(call.startswith("GET") for call in prolific.books().calls)


@given(st.integers(1, 600), st.integers(1, 5000), st.lists(st.floats(0, 1), min_size=1))
def test_the_margin_covers_any_times_within_the_limit(minutes, reward, shares):
    deal = Deal(60, minutes, reward)
    times = [share * 60 * deal.minutes_allowed for share in shares]
    assert shortfall(reward, times, "USD") <= deal.largest_top_up("USD")


def test_slow_work_is_topped_up_and_shows_in_the_exports(bench, prolific):
    bench.visit("ann", seconds=SLOW)
    bench.stop()
    bench.check_books()
    ledger = exported(bench, "ledger")
    assert [(row["kind"], row["worker"], row["amount"]) for row in ledger] == [
        ("reward", "ann", "1.20"),
        ("top-up", "ann", "0.40"),
    ]
    assert 100 * sum(Decimal(row["total"]) for row in ledger) == prolific.books().spent
    [ann] = exported(bench, "workers")
    assert (ann["earned"], ann["hourly_pay"]) == ("1.60", "8.00")


def test_one_slow_person_among_quick_ones_brings_no_top_up(bench, prolific):
    for seconds in (200, SLOW, 200):
        bench.visit(seconds=seconds)
        bench.tick()
    bench.stop()
    bench.check_books()
    assert not prolific.books().bonuses


def test_a_top_up_whose_reply_is_lost_is_put_to_the_lead_and_never_sent_again(bench, prolific):
    submission = bench.visit(seconds=SLOW)
    prolific.inject(PAY, "lost_reply")
    bench.stop()
    assert f"{submission} ($0.40)" in bench.attention()
    assert bench.review.status().money.reserved > TOP_UP
    prolific.advance(300)
    bench.restart()
    bench.stop()
    assert bench.calls(PAY) == 1 and submission not in bench.attention()
    bench.check_books()


@pytest.mark.parametrize(("fault", "calls", "paid"), [("throttle", 2, 1), ("outage", 1, 0)])
def test_a_top_up_is_sent_again_only_after_a_clear_no(bench, prolific, fault, calls, paid):
    bench.visit(seconds=SLOW)
    prolific.inject(PAY, fault)
    bench.stop()
    assert (bench.calls(PAY), len(prolific.books().bonuses)) == (calls, paid)
    assert ("may or may not have been paid" in bench.attention()) == (not paid)


def test_a_top_up_beyond_the_budget_waits_for_a_larger_one(make_bench, prolific):
    bench = make_bench(budget=10)
    bench.tick(2)
    bench.visit(seconds=2 * 3600)
    bench.stop()
    assert "do not fit the budget" in bench.attention() and not prolific.books().bonuses
    bench.configure(budget=100)
    bench.restart()
    bench.stop()
    assert [bonus["cents"] for bonus in prolific.books().bonuses] == [1600 - REWARD]
    bench.check_books()


def test_a_top_up_without_funds_is_paid_by_a_later_run(bench, prolific):
    bench.visit(seconds=2 * 3600)
    prolific.set_available(0)
    bench.stop()
    assert "refused by Prolific" in bench.attention()
    prolific.set_available(100_00)
    bench.restart()
    bench.stop()
    assert len(prolific.books().bonuses) == 1
    bench.check_books()


def test_the_budget_holds_with_top_ups_and_the_review_goes_on_when_it_is_raised(make_bench):
    bench = make_bench(budget=5)
    assert "budget has run out" in bench.play(seconds=SLOW).needs
    bench.check_books()
    assert bench.sandbox.books().bonuses and bench.sandbox.books().spent <= 500
    bench.configure(budget=100)
    bench.finish()


def test_an_empty_wallet_needs_the_lead(make_bench, prolific):
    prolific.set_available(2 * REWARD)
    bench = make_bench()
    assert "lacks the funds" in bench.play().needs
    bench.check_books()


def test_an_approval_whose_reply_is_lost_is_entered_once(bench, prolific):
    bench.visit()
    prolific.inject("POST /submissions/{id}/transition/", "lost_reply")
    bench.stop()
    bench.check_books()
    assert bench.calls("POST /submissions/{id}/transition/") == 1
