"""What every `PullMarket` promises. People reach both through the site's own pages."""

import pytest
from site_by_hand import WORK, Review

from turkscreen.markets.prolific.client import Client
from turkscreen.markets.prolific.market import Prolific
from turkscreen.markets.protocol import PullMarket, PushMarket
from turkscreen.rehearsal.prolific import ProlificStandIn


@pytest.fixture(params=["site", "prolific"])
def review(request, tmp_path):
    review = Review(tmp_path)
    if request.param == "site":
        yield review
        return
    with ProlificStandIn(tmp_path / "stand-in.db") as stand_in:
        review.market = Prolific(review.db, Client(stand_in.url), stand_in.project)
        review.market.connect()
        review.market.prepare("review", None)
        yield review


def test_it_keeps_its_name_and_its_handle(review):
    market = review.market
    assert isinstance(market, PullMarket) and not isinstance(market, PushMarket)
    assert market.connect() == market.connect()
    handle = market.prepare("review", None)
    assert market.prepare("review", handle) == handle != market.prepare("review 2", None)


def test_news_can_be_read_again_and_follows_a_lease_to_its_end(review):
    person = review.worker("a")
    test, task = review.market.news(0)
    assert review.market.news(0) == [test, task]
    assert test.entry and test.submission and task.held and not task.submission
    person.send()
    done = review.market.news(task.change)[0]
    assert (done.key, done.held, done.submission.worker) == (task.key, False, "a")
    assert len(done.submission.answers) == len(done.papers) and all(done.submission.answers)
    assert done.submission.started <= done.submission.submitted


def test_a_lapsed_lease_is_reported_and_so_is_its_late_submission(review):
    person = review.worker("a")
    held = review.market.news(0)[-1]
    review.expire()
    (lapsed,) = review.market.news(held.change)
    assert (lapsed.key, lapsed.held, lapsed.submission) == (held.key, False, None)
    person.send()
    assert any(n.key == held.key and n.submission for n in review.market.news(lapsed.change))


def test_a_stock_sent_again_deals_no_request_twice(review):
    first = review.worker("a")
    review.restock()
    asked = set(first.questions) & set(WORK)
    assert asked and asked.isdisjoint(review.worker("b").questions)


def test_a_paused_market_takes_only_the_work_under_way(review):
    person = review.worker("a")
    review.restock(state="paused")
    person.send()
    assert all(lease.submission for lease in review.market.news(0))


def test_a_worker_without_access_gets_no_more_work(review):
    person = review.worker("a")
    for _ in range(2):
        review.market.set_access("a", 0)
    person.send()
    assert not any(lease.held for lease in review.market.news(0))


def test_settling_can_be_repeated(review):
    review.worker("a")
    submission = review.market.news(0)[0].submission
    assert [review.market.settle(submission.id, approve=True) for _ in range(2)] == [True, True]
