"""What every `Marketplace` promises."""

import pytest
from markets.rig import DAY
from markets.stages import STAGES, offer, page

from turkscreen.domain import Answer
from turkscreen.markets.protocol import NotFound, OutOfFunds, Unavailable


@pytest.fixture(params=STAGES)
def stage(request, tmp_path):
    with STAGES[request.param].open(tmp_path) as opened:
        yield opened


@pytest.fixture
def market(stage):
    market = stage.new_market()
    market.connect()
    market.prepare("review", None)
    return market


def submitted(stage, market, key="task-1", **members):
    task = market.publish(offer(key, **members))
    stage.submit(stage.take(task, "AANN"), ["yes", "no", "unclear"])
    (submission,) = market.progress(task, 3, 0).submissions
    return submission


def test_a_stand_in_is_a_rehearsal_and_keeps_its_name(stage):
    identity = stage.new_market().connect()
    assert identity.rehearsal and identity.instance
    assert stage.new_market().connect() == identity


def test_preparing_again_finds_what_was_set_up(stage):
    market = stage.new_market()
    stage.lose_reply("prepare")
    with pytest.raises(Unavailable):
        market.prepare("review", None)
    handle = market.prepare("review", None)
    assert market.prepare("review", None) == market.prepare("review", handle) == handle
    assert market.prepare("review 2", None) != handle


def test_publishing_again_gives_the_same_task(stage, market):
    assert market.find("task-1") is None
    stage.lose_reply("publish")
    with pytest.raises(Unavailable):
        market.publish(offer())
    assert market.publish(offer()) == market.publish(offer()) == market.find("task-1")
    assert stage.count_tasks() == 1


def test_a_closed_task_is_found_weeks_later(stage, market):
    tasks = [market.publish(offer(key)) for key in ("task-1", "task-10")]
    stage.advance(30 * DAY)
    assert [stage.new_market().find(key) for key in ("task-1", "task-10")] == tasks


def test_progress_follows_a_task_to_its_end(stage, market):
    task = market.publish(offer(slots=2))

    def standing():
        progress = market.progress(task, 3, 0)
        assert progress.complete
        return progress.free, progress.held, len(progress.submissions), progress.over

    assert standing() == (2, 0, 0, False)
    first, second = stage.take(task, "AANN"), stage.take(task, "ABOB")
    assert standing() == (0, 2, 0, False)
    stage.submit(first, ["yes"] * 3)
    assert standing() == (0, 1, 1, False)
    stage.submit(second, ["no"] * 3)
    assert standing() == (0, 0, 2, True)


def test_a_submission_has_its_worker_times_and_one_answer_a_question(stage, market):
    task = market.publish(offer())
    hold = stage.take(task, "AANN")
    stage.advance(90)
    stage.submit(hold, ["unclear", "perhaps <&>"])
    (submission,) = market.progress(task, 3, 0).submissions
    assert (submission.worker, submission.answers) == ("AANN", [Answer.UNCLEAR, None, None])
    assert submission.submitted - submission.started >= 90
    assert "perhaps" in submission.raw


def test_a_withdrawn_task_takes_only_the_work_under_way(stage, market):
    task = market.publish(offer(slots=2))
    hold = stage.take(task, "AANN")
    stage.lose_reply("withdraw")
    with pytest.raises(Unavailable):
        market.withdraw(task)
    market.withdraw(task)
    assert stage.take(task, "ABOB") is None
    assert not market.progress(task, 3, 0).over
    stage.submit(hold, ["yes"] * 3)
    progress = market.progress(task, 3, 0)
    assert (progress.over, progress.free, len(progress.submissions)) == (True, 0, 1)


def test_work_is_paid_once_and_for_good(stage, market):
    submission = submitted(stage, market)
    stage.lose_reply("settle")
    with pytest.raises(Unavailable):
        market.settle(submission.id, approve=True)
    assert market.settle(submission.id, approve=True)
    assert market.settle(submission.id, approve=False)
    assert stage.spent() == 50 + market.fee(50)


def test_a_rejection_costs_nothing_and_can_be_reversed(stage, market):
    submission = submitted(stage, market)
    assert [market.settle(submission.id, approve=False) for _ in range(2)] == [False, False]
    assert stage.spent() == 0
    assert market.settle(submission.id, approve=True)
    assert stage.spent() == 50 + market.fee(50)


def test_a_bonus_is_paid_once_even_days_after_a_lost_reply(stage, market):
    submission = submitted(stage, market)
    market.settle(submission.id, approve=True)
    before = stage.spent()
    stage.lose_reply("pay_bonus")
    with pytest.raises(Unavailable):
        market.pay_bonus(submission.id, "AANN", 25)
    stage.advance(2 * DAY)
    stage.new_market().pay_bonus(submission.id, "AANN", 25)
    assert stage.spent() - before == 25 + market.fee(25)


def test_the_stated_fee_is_the_one_charged(stage, market):
    for reward, slots in [(r, s) for r in (1, 2, 7, 8, 13, 199) for s in (1, 9, 10)]:
        before = stage.spent()
        submission = submitted(stage, market, f"{reward} {slots}", reward=reward, slots=slots)
        market.settle(submission.id, approve=True)
        assert stage.spent() - before == reward + market.fee(reward, slots)


@pytest.mark.parametrize(
    ("members", "takers"),
    [
        ({"entry": True}, ["ANEW"]),
        ({"entry": False}, ["AONE", "ATWO"]),
        ({"entry": False, "avoid": (1,)}, ["ATWO"]),
        ({"entry": False, "only": (1,)}, ["AONE"]),
    ],
)
def test_access_decides_who_may_take_a_task(stage, market, members, takers):
    test = market.publish(offer("test", slots=3))
    for worker, numbers in {"AONE": [1, 1], "ATWO": [0, 2], "AOUT": [3, 0]}.items():
        stage.submit(stage.take(test, worker), ["yes"] * 3)
        for number in numbers:
            market.set_access(worker, number)
    task = market.publish(offer(slots=4, **members))
    assert [w for w in ("ANEW", "AONE", "ATWO", "AOUT") if stage.take(task, w)] == takers


def test_without_funds_nothing_is_published(stage, market):
    stage.set_funds(49)
    assert market.balance() == 49
    with pytest.raises(OutOfFunds):
        market.publish(offer())
    assert stage.count_tasks() == 0


def test_a_forgotten_task_is_not_found(stage, market):
    task = market.publish(offer())
    stage.forget(task)
    with pytest.raises(NotFound):
        market.progress(task, 3, 0)


def test_an_ordinary_page_fits_and_a_huge_one_does_not(market):
    assert market.fits(page())
    assert not market.fits(page(abstract="word " * 1_000_000))
