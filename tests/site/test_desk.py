"""Who is dealt what, and what becomes of a lease."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from site_by_hand import WORK, Person, Review, truth

PAID = "reward_per_answer = 0.105\nbonus = 0.07"


@pytest.fixture
def review(tmp_path):
    return Review(tmp_path)


def wrong(paper):
    return truth(paper + 1)


def test_each_request_is_dealt_once_and_never_twice_to_one_person(review):
    review.restock(queue=WORK * 2)
    answered = [review.worker(name).exhaust() for name in ("a", "b")]
    assert all(len(set(questions)) == len(questions) for questions in answered)
    assert Counter(q for qs in answered for q in qs if q in WORK) == Counter(WORK * 2)
    assert review.newcomer("c").idle == "waiting"


def test_people_at_once_share_the_queue(review):
    people = [review.newcomer(f"p{n}") for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        answered = [q for questions in pool.map(Person.exhaust, people) for q in questions]
    assert sorted(q for q in answered if q in WORK) == WORK


def test_work_goes_on_when_gold_runs_out(review):
    review.restock(tests=list(range(4, 12)))
    assert set(review.worker("a").exhaust()) >= set(WORK)


def test_a_reload_a_restock_and_a_restart_keep_the_lease(review):
    person = review.worker("a")
    form, questions = person.form(), person.questions
    review.restock()
    assert person.get().form() == form
    review.restart()
    assert (person.get().form(), person.questions) == (form, questions)
    assert set(review.worker("b").exhaust()).isdisjoint(person.work)


def test_a_double_submit_keeps_the_first_answers(review):
    person = review.worker("a")
    first, second = person.form(), person.form(wrong)
    person.post(first)
    news = review.market.news(0)
    assert person.post(second).reply.status_code == 200
    assert review.market.news(0) == news
    assert news[1].submission.answers == [truth(paper) for paper in news[1].papers]
    assert [name for name, _ in json.loads(news[1].submission.raw)] == [f"q{n}" for n in "12345678"]


def test_the_gate_needs_no_tick_and_the_daemon_overrules_it(review):
    person = review.newcomer("a", "open").answer(wrong)
    assert person.idle == "shut_out"
    review.restart()
    assert person.get().idle == "shut_out"
    review.market.set_access("a", 7)
    assert person.get().work
    review.market.set_access("a", 0)
    assert person.get().idle == "shut_out"
    assert not review.leases("held")


def test_an_invited_person_is_not_lost_to_the_gate(review):
    assert review.newcomer("a").answer(wrong).answer(wrong).answer(wrong).answer(wrong).work


def test_rushing_the_entry_test_fails_it(review):
    review.restock(tasks={"min_seconds_per_answer": 600})
    assert review.worker("a", "open").idle == "shut_out"


def test_an_entry_test_in_parts_is_paid_by_the_answer_and_survives_restarts(tmp_path):
    review = Review(tmp_path, PAID)
    review.restock(sparing=True)
    person, asked = review.newcomer("a", "open"), []
    while not person.work:
        asked += person.questions
        review.restart()
        person.answer()
    assert len(set(asked)) == 4
    parts = [(row["reward"], row["more_tests"]) for row in review.leases("submitted")]
    assert parts == [(11, 1), (11, 1), (11, 1), (11, 0)]


def test_the_last_task_shrinks_to_the_allowance(tmp_path):
    review = Review(tmp_path, PAID)
    review.restock(allowance=53 + (84 + 7) + (53 + 7))
    person = review.worker("a")
    person.exhaust()
    assert [row["reward"] for row in review.leases()] == [53, 84, 53]
    review.restart()
    assert person.get().idle == "waiting"


def test_prolific_leases_carry_no_reward(review):
    review.restock(terms={"kind": "prolific", "endpoint": review.url, "project": "p"}, allowance=0)
    assert review.worker("a").work
    assert {row["reward"] for row in review.leases()} == {0}


@pytest.mark.parametrize(("state", "page"), [("paused", "paused"), ("over", "finished")])
def test_work_under_way_is_taken_but_none_is_dealt(review, state, page):
    person = review.worker("a")
    review.restock(state=state)
    assert person.get().answer().idle == page
    assert [row["state"] for row in review.leases()] == ["submitted"] * 2


def test_a_lapsed_page_is_dealt_again_whole_and_counts_once(review):
    person = review.worker("a")
    old, questions = person.form(), person.questions
    review.expire()
    review.restock()
    new = person.get().form()
    assert person.questions == questions and new["lease"] != old["lease"]
    person.post(old).post(new)
    assert [row["state"] for row in review.leases()] == ["submitted"] * 2 + ["lapsed", "held"]
    assert set(person.questions).isdisjoint(questions)


def test_answers_kept_from_a_lapsed_page_are_not_a_rush(review):
    review.restock(tasks={"min_seconds_per_answer": 600})
    person = review.newcomer("a", "open")
    review.db.execute("UPDATE leases SET started = 0")
    review.expire()
    assert person.get().answer().work


@pytest.mark.parametrize(("allowance", "status", "submitted"), [(91, 200, 2), (90, 410, 1)])
def test_late_work_is_taken_while_it_can_be_paid(tmp_path, allowance, status, submitted):
    review = Review(tmp_path, PAID)
    person = review.worker("a")
    review.expire()
    review.restock(allowance=allowance, after=review.market.news(0)[-1].change)
    assert person.answer().reply.status_code == status
    assert len(review.leases("submitted")) == submitted and not review.leases("held")


def test_a_lease_on_a_removed_criterion_lapses(review):
    person = review.worker("a")
    kept = review.market.news(0)[-1].criteria[0] == "imaging"
    criterion = {"id": "adults" if kept else "imaging", "question": "Is it so?"}
    review.restock(criteria=[criterion], gold={}, tests=[], examples={}, queue=[90])
    assert [paper for paper, _ in person.get().shown()] == [90]
    assert [row["state"] for row in review.leases()] == ["submitted", "lapsed", "held"]


def test_twins_never_get_the_same_work(review):
    review.restock(queue=WORK * 4)
    link = review.open_link()
    twins = [Person(review).get(link).send().practise() for _ in range(3)]
    other = Person(review, **{"User-Agent": "another"}).get(link).send().practise()
    seen = [question for twin in twins for question in twin.exhaust() if question in WORK]
    assert len(seen) == len(set(seen)) and set(seen) >= set(WORK)
    assert set(other.exhaust()) >= set(WORK)
    twin_of = review.db.rows("SELECT twin_of FROM people ORDER BY id")
    assert twin_of == [(None,), (1,), (1,), (None,)]


def test_twins_do_not_use_up_each_others_entry_gold(review):
    review.restock(tests=list(range(4, 12)), queue=WORK)
    link = review.open_link()
    twins = [Person(review).get(link).send().practise() for _ in range(5)]
    assert [len(twin.questions) for twin in twins] == [4] * 5


def test_the_roster_withholds_the_lapsed_leases_of_a_whole_family(review):
    link = review.open_link()
    twins = [Person(review).get(link).send().practise().answer() for _ in range(3)]
    review.expire()
    review.newcomer("alone")
    lapsed = [lease for lease in review.market.news(0) if not (lease.held or lease.submission)]
    *family, alone = review.market.roster().people
    assert len(lapsed) == len(twins) and not alone.withheld
    for person in family:
        assert person.family == family[0].family != alone.family
        for lease in lapsed:
            questions = set(zip(lease.papers, lease.criteria, strict=True))
            assert (questions <= person.withheld) == (lease.worker != person.name)


def test_an_invited_person_is_noticed_at_the_open_link(review):
    link = review.open_link()
    Person(review).get(link).send().get(review.invite("a"))
    Person(review, **{"User-Agent": "b"}).get(review.invite("b"))
    Person(review, **{"User-Agent": "b"}).get(link).send()
    twins = [person.twin_of for person in review.market.roster().people if person.anonymous]
    assert twins == ["a", "b"]


STEPS = st.sampled_from(["answer"] * 3 + ["reload", "replay", "expire", "restock", "restart"])


@settings(max_examples=10)
@given(st.lists(st.tuples(STEPS, st.integers(0, 1)), min_size=10, max_size=25))
def test_no_order_of_events_overspends_or_repeats_a_page(tmp_path_factory, steps):
    review = Review(tmp_path_factory.mktemp("review"), PAID)
    stock = {"queue": WORK * 2, "allowance": 400}
    review.restock(**stock)
    people, forms = [review.newcomer(name) for name in "ab"], [[], []]
    for step, number in steps:
        person, old = people[number], forms[number]
        if person.questions:
            old.append(person.form())
        {
            "answer": person.answer if person.questions else person.get,
            "reload": person.get,
            "replay": lambda person=person, old=old: old and person.post(old[len(old) // 2]),
            "expire": review.expire,
            "restock": lambda: review.restock(**stock),
            "restart": review.restart,
        }[step]()
        assert person.reply.status_code in (200, 410)
        live = [row for row in review.leases() if row["state"] != "lapsed"]
        assert sum(row["reward"] + 7 * (not row["entry"]) for row in live) <= 400
        assert len({(row["person"], row["papers"], row["criteria"]) for row in live}) == len(live)
