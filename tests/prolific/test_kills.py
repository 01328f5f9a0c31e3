"""A real daemon process is killed, again and again, and the books still agree."""

import random
from contextlib import closing

from markets.rig import write_toml
from markets.test_kills import KILLED, crowd_for, wait
from prolific.bench import assert_books_agree, free_port
from prolific.condemned import launched

from turkscreen.api import Review
from turkscreen.api.folder import open_store
from turkscreen.markets.prolific.client import Client
from turkscreen.markets.prolific.studies import Studies
from turkscreen.rehearsal.made_up import write_made_up_review
from turkscreen.rehearsal.prolific import Faults, ProlificStandIn
from turkscreen.rehearsal.recording import read_recording
from turkscreen.store import places

PAY = "POST /bulk-bonus-payments/{id}/pay/"


def live(folder, *doom, **options):
    with launched(folder, *doom, **options) as process:
        return wait(process, folder)


def kill_around(bench, *calls):
    for call in calls:
        for when in ("before", "after"):
            assert live(bench.folder, call, when, site=False) == KILLED, (call, when)


def test_a_kill_just_before_and_after_each_write(make_bench, prolific):
    bench = make_bench(start=False)
    kill_around(bench, "POST /participant-groups/ ", "POST /studies/ ", "PUBLISH")
    bench.visit("ann", seconds=720)
    bench.visit("bob", seconds=720, wrong=True)
    kill_around(bench, "POST .*/participants/", "APPROVE", "PATCH")
    bench.review.pause()
    kill_around(bench, "PAUSE")
    bench.review.resume()
    kill_around(bench, "START")
    bench.restart()
    bench.review.stop()
    bench.close()
    kill_around(bench, "STOP", "bonus-payments/ ")
    assert live(bench.folder, "/pay/", "after", site=False) == KILLED
    prolific.advance(300)
    bench.restart()
    bench.play(workers=False)
    books = prolific.books()
    assert [len(books.studies), len(books.groups), len(books.bonuses)] == [1, 1, 2]
    assert books.groups[0]["participant_ids"] == ["bob"]
    bench.check_books()


def test_a_kill_just_before_a_top_up_is_sent_puts_it_to_the_lead(bench):
    submission = bench.visit(seconds=720)
    bench.review.stop()
    bench.close()
    assert live(bench.folder, "/pay/", "before", site=False) == KILLED
    bench.restart()
    bench.play(workers=False)
    assert not bench.calls(PAY) and submission in bench.attention()


def made_up(folder):
    write_made_up_review(folder / "made-up", papers=50)
    return read_recording(folder / "made-up")


def make_review(folder, recording, **terms):
    terms |= {"kind": "prolific", "port": free_port(), "poll_seconds": 0.05, "workers": 5}
    tables = {"marketplace": terms | {"answers_per_place": 30}, "tasks": {"size": 10}}
    write_toml(folder, 2000, {c.id: c.question for c in recording.criteria}, tables)
    review = Review(folder)
    review.import_papers(folder / "made-up" / "papers.csv")
    review.add_gold(folder / "made-up" / "gold.csv")
    return review


def pay_by_hand_what_was_put_to_the_lead(folder, prolific):
    with open_store(folder) as store, closing(Client(prolific.url)) as client:
        website = Studies(client, prolific.project)
        for place in places.top_ups(store, "unknown"):
            if not website.bonuses(place.remote_id):
                website.send_bonus(
                    website.draft_bonus(place.study, place.remote_id, place.top_up)[0]
                )


def test_a_crowd_finishes_a_review_through_faults_and_kills_at_random(tmp_path):
    rng, recording = random.Random(0), made_up(tmp_path)
    options = {"faults": Faults(*[0.02] * 4), "seconds_taken": 1500, "bonus_delay": 0}
    state, port = tmp_path / "market.db", free_port()
    with ProlificStandIn(state, crowd_for(recording, 0), port=port, **options) as prolific:
        review = make_review(tmp_path, recording, endpoint=prolific.url, project=prolific.project)
        for _ in range(3):
            assert live(tmp_path, ".", "after", rng.randrange(15, 40)) == KILLED
        assert live(tmp_path) == 0
    with ProlificStandIn(state, port=port, bonus_delay=0) as prolific:
        pay_by_hand_what_was_put_to_the_lead(tmp_path, prolific)
        assert live(tmp_path, site=False) == 0
        books, status = prolific.books(), review.status()
    assert status.finished and status.papers.exclude and books.bonuses
    assert len(books.studies) == 1
    assert_books_agree(tmp_path, books)


def test_a_kill_that_takes_the_built_in_stand_in_along(tmp_path):
    review = make_review(tmp_path, made_up(tmp_path), endpoint="sandbox", crowd="made-up")
    assert live(tmp_path, "APPROVE", "after", 2) == KILLED
    assert live(tmp_path) == 0
    assert review.status().finished
    with ProlificStandIn(tmp_path / "prolific.db") as prolific:
        assert_books_agree(tmp_path, prolific.books())
