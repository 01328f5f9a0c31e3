from collections import Counter
from random import Random

import numpy as np
from core.voting import admitted
from hypothesis import given
from hypothesis import strategies as st

from turkscreen.domain import Standing
from turkscreen.engine.dispatch import Dispatcher, OpenTask
from turkscreen.engine.gate import Record
from turkscreen.engine.packing import Packer, Queue
from turkscreen.engine.screening import Screening
from turkscreen.settings import MarketSettings, StrategySettings, TaskSettings


def gold(criteria, papers=8):
    return {q: 1 if q // criteria % 2 else -1 for q in range(papers * criteria)}


@given(st.integers(1, 12), st.integers(2, 20), st.integers(0, 999))
def test_an_entry_test_mixes_classes_and_criteria_without_repeats(criteria, length, seed):
    tests = gold(criteria)
    questions = Packer(TaskSettings(), tests, criteria, Random(seed)).entry_test(length)
    assert len(set(questions)) == len(questions) == min(length, 4 * min(criteria, 4))
    assert {tests[question] for question in questions} == {1, -1}
    assert len({question % criteria for question in questions}) == min(criteria, length, 4)


def test_the_least_gold_allowed_still_leaves_both_classes_to_hide():
    tests = gold(1, papers=4)
    packer = Packer(TaskSettings(), tests, 1, Random(0))
    record = Record(seen=set(packer.entry_test(10)))
    assert {tests.get(q) for q in packer.with_gold(list(range(50, 68)), record)} == {1, -1, None}


def test_hidden_gold_is_fresh_of_both_classes_and_anywhere_in_the_page():
    tests = gold(2)
    packer, record = Packer(TaskSettings(), tests, 2, Random(0)), Record(seen={0, 2})
    places = set()
    for _ in range(200):
        questions = packer.with_gold(list(range(100, 136, 2)), record)
        hidden = [question for question in questions if question in tests]
        assert sorted(tests[question] for question in hidden) == [-1, 1]
        assert not record.seen.intersection(hidden)
        assert {question % 2 for question in questions} == {0}
        places.update(map(questions.index, hidden))
    assert places == set(range(20))


def test_a_trusted_worker_gets_less_gold_but_some():
    packer = Packer(TaskSettings(), gold(1), 1, Random(0))
    assert len(packer.with_gold(list(range(50, 69)), Record(Standing.TRUSTED))) == 20


@given(st.lists(st.integers(0, 59), max_size=120), st.sets(st.integers(0, 59)), st.integers(1, 9))
def test_the_queue_deals_each_request_once_in_tasks_of_one_criterion(requests, skip, size):
    queue, dealt = Queue(np.array(requests, np.int64), 3), Counter()
    while task := queue.peek(size, skip):
        assert len(set(task)) == len(task) <= size
        assert len({question % 3 for question in task}) == 1
        queue.remove(task)
        dealt.update(task)
    assert dealt == Counter(question for question in requests if question not in skip)


def dispatcher(workers, fits=lambda task: True):
    screening = Screening(StrategySettings(name="sm"), 1, gold(1), np.arange(300))
    admitted(screening, workers).replan([])
    packer = Packer(TaskSettings(), gold(1), 1, Random(0))
    price = lambda task: 10 * len(task.questions)  # noqa: E731
    return screening, Dispatcher(screening, packer, MarketSettings(), price, fits, range(workers))


def test_only_an_entry_test_is_published_until_somebody_has_passed():
    orders = dispatcher(workers=0)[1].orders([], 10_000)
    assert [task.entry for task in orders.publish] == [True]


@given(st.integers(0, 3000), st.integers(0, 3))
def test_orders_stay_within_the_money_and_say_when_it_is_too_little(money, workers):
    orders = dispatcher(workers)[1].orders([], money)
    assert sum(10 * len(task.questions) * task.slots for task in orders.publish) <= money
    assert bool(orders.publish) != (orders.short_of > money)


def test_earlier_voters_are_kept_off_and_a_question_is_in_one_open_task():
    screening, pushing = dispatcher(workers=3)
    first = pushing.orders([], 10_000).publish
    work = [q for task in first for q in task.questions if q not in screening.gold]
    assert len(work) == len(set(work))
    screening.receive(1, first[0].questions, [-1] * 20)
    pushing.heard_from(1)
    rest = [OpenTask(n, task, 0, 1) for n, task in enumerate(first[1:])]
    screening.replan(q for offer in rest for q in offer.task.questions)
    again = [task for task in pushing.orders(rest, 10_000).publish if not task.entry]
    assert again
    assert not any(task.is_open_to(1) for task in again)


def test_a_paper_that_fits_no_page_is_singled_out_and_the_rest_go_on():
    screening, pushing = dispatcher(workers=3, fits=lambda task: 20 not in task.questions)
    orders = pushing.orders([], 100_000)
    assert orders.unshowable == [20]
    published = {question for task in orders.publish for question in task.questions}
    assert published >= set(range(8, 26)) - {20}
    assert screening.verdicts.decision[20] == 0
