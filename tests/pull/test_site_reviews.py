"""Reviews on the worker site, with a real daemon and site process."""

import json
import random
import time
from collections import Counter

import pytest
from markets.doomed import STEPS, launched
from pull.visitor import Visitor, links, right_answer, work_while
from review.lead import truth, wait_for

NAMES = ("ann", "bob", "cat", "dan")


def team(lead, *names):
    return [Visitor(link) for link in links(lead, *(names or NAMES)).values()]


def open_link(lead):
    return next(word for word in lead("invite", "--anyone").stdout.split() if word[:4] == "http")


def screen(lead, visitors, *words, exits=0):
    with lead.in_background("run", *words) as daemon:
        work_while(lambda: daemon.poll() is None, visitors)
    assert daemon.returncode == exits, daemon.log.read_text()
    return daemon.log.read_text()


def assert_screened_rightly(lead):
    rows = [row for name, row in lead.decisions().items() if name.startswith("p")]
    for row in rows:
        assert (row["decision"] == "exclude") == (truth(row["id"], "adults") == "no"), row
        assert row["decision"] != "exclude" or int(row["adults_no"]) >= 2
    assert lead.status()["finished"]


def assert_each_answer_kept_once(lead, visitors):
    stored = Counter(
        (lease, *field)
        for lease, raw in lead.query("SELECT remote_id, raw FROM submissions")
        for field in json.loads(raw)
    )
    assert stored == Counter(answer for visitor in visitors for answer in visitor.answered)
    asked = Counter((r["paper"], r["criterion"], r["worker"]) for r in lead.table("votes"))
    assert max(asked.values()) == 1


def test_volunteers_need_no_budget_and_one_slip_on_gold_loses_nobody(lead):
    path = lead.folder / "review.toml"
    path.write_text(path.read_text().replace("budget = 500\n", ""))
    visitors = [Visitor(link) for link in links(lead, *NAMES, "--group", "students").values()]
    slips = [True]

    def slipping(title, text):
        answer = right_answer(title, text)
        if visitors[0].lease and slips and slips.pop():
            return {"yes": "no", "no": "yes"}[answer]
        return answer

    visitors[0].answer = slipping
    log = screen(lead, visitors)
    assert_screened_rightly(lead)
    assert_each_answer_kept_once(lead, visitors)
    ann = next(row for row in lead.table("workers") if row["worker"] == "ann")
    assert (ann["gold_wrong"], ann["group"]) == ("1", "students")
    assert ann["standing"] in ("admitted", "trusted")
    written = log + "".join(str(lead.table(what)) for what in ("votes", "workers", "decisions"))
    assert not any(visitor.link.rsplit("/", 1)[1] in written for visitor in visitors)


def test_two_people_who_disagree_leave_the_papers_to_the_experts(lead):
    ann, bob = team(lead, "ann", "bob")
    bob.answer = lambda title, text: "unclear" if "-p" in title else right_answer(title, text)
    screen(lead, [ann, bob])
    assert {r["decision"] for n, r in lead.decisions().items() if n[0] == "p"} <= {
        "expert",
        "include",
    }


def test_a_pause_longer_than_idle_hours_hands_nothing_over(lead):
    links(lead, *NAMES)

    def offers(state):
        return (
            f'"state":"{state}"'
            in lead.query(
                "SELECT coalesce(max(value ->> '$'), '') FROM meta WHERE key = 'stock'",
                file="site.db",
            )[0][0]
        )

    with lead.in_background("run") as daemon:
        wait_for(lambda: offers("open"))
        lead("pause")
        wait_for(lambda: offers("paused"))
        lead.set(marketplace={"idle_hours": 3 / 3600})
        time.sleep(3.5)
        lead("resume")
        wait_for(lambda: not offers("paused"))
        assert offers("open") and daemon.poll() is None


def test_a_waiting_tab_does_not_keep_the_open_link_waiting(lead):
    ann, bob = team(lead, "ann", "bob")
    bob.answer = lambda title, text: "unclear" if "-p" in title else right_answer(title, text)
    open_link(lead)
    with lead.in_background("run") as daemon:
        work_while(
            lambda: not (ann.idle and bob.idle and "--anyone --revoke" in lead.attention()),
            [ann, bob],
        )
        # Their tabs stay open: however slow the machine, they have only just been seen.
        lead.query("UPDATE people SET last_active = last_active + 3600", file="site.db")
        lead.set(marketplace={"idle_hours": 2 / 3600})
        work_while(lambda: daemon.poll() is None, [ann, bob])
    assert lead.status()["finished"]
    assert "no more answers could be obtained" in {r["reason"] for r in lead.decisions().values()}


def test_three_twins_count_as_one_person_and_the_review_ends(lead):
    link = open_link(lead)
    twins = [Visitor(link) for _ in range(3)]
    with lead.in_background("run") as daemon:
        for twin in twins:
            twin.reach_task()
        lead("invite", "--anyone", "--revoke")
        work_while(
            lambda: not (all(t.idle for t in twins) and "1 can come" in lead.attention()), twins
        )
        lead.set(marketplace={"idle_hours": 2 / 3600})
        work_while(lambda: daemon.poll() is None, twins)
    assert lead.status()["finished"]


def test_the_review_waits_for_an_absent_person_until_their_link_is_revoked(lead):
    ann, bob, _ = team(lead, "ann", "bob", "cat")
    with lead.in_background("run") as daemon:
        work_while(
            lambda: not (ann.idle and bob.idle and "only by cat" in lead.attention()), [ann, bob]
        )
        assert daemon.poll() is None
        lead("invite", "--revoke", "cat")
        work_while(lambda: daemon.poll() is None, [ann, bob])
    assert lead.status()["finished"]


def test_when_nobody_comes_the_papers_go_to_the_experts(lead):
    lead.set(marketplace={"idle_hours": 0.0003})
    screen(lead, [])
    assert lead.decisions()["p1"]["reason"] == "no worker was available"


def test_a_lapsed_lease_is_dealt_again_and_its_late_answers_are_kept(lead):
    slow, *others = team(lead)
    with lead.in_background("run") as daemon:
        slow.reach_task()
        slow.step()
        late = slow.reach_task()
        wait_for(lambda: lead.status()["open_tasks"] == 1)
        lead.query("UPDATE leases SET expires = 0", file="site.db")
        wait_for(lambda: lead.status()["open_tasks"] == 0)
        work_while(lambda: daemon.poll() is None, [slow, *others])
    assert lead.query("SELECT count(*) FROM submissions WHERE remote_id = ?", late) == [(1,)]
    assert_each_answer_kept_once(lead, [slow, *others])


def test_a_paid_site_stops_at_its_budget(lead):
    lead.set(budget=6, marketplace={"reward_per_answer": 0.1})
    assert "budget has run out" in screen(lead, team(lead), "--yes", exits=3)
    money = lead.status()["money"]
    assert 5 < money["spent"] <= 6 and money["reserved"] == 0
    assert sum(float(row["earned"]) for row in lead.table("workers")) == pytest.approx(
        money["spent"]
    )


def test_stop_lets_work_under_way_be_handed_in_and_deals_no_more(lead):
    ann, _ = team(lead, "ann", "bob")
    with lead.in_background("run") as daemon:
        ann.reach_task()
        wait_for(lambda: lead.status()["open_tasks"] == 1)
        lead("stop")
        wait_for(lambda: "paused" in str(lead.query("SELECT value FROM meta", file="site.db")))
        work_while(lambda: daemon.poll() is None, [ann])
    assert daemon.returncode == 3
    assert lead.query("SELECT state, submitted FROM tasks") == [("closed", 1)]


def test_kills_at_each_step_and_at_random_lose_no_answer_and_count_none_twice(lead):
    lead.add_papers(
        *({"id": f"p{n}", "title": f"Study-p{n}", "abstract": f"On {n}."} for n in range(30, 200))
    )
    lead.set(marketplace={"poll_seconds": 0.1})
    visitors, rng = team(lead), random.Random(0)

    def work_a_little(daemon):
        def given():
            return sum(len(visitor.answered) for visitor in visitors)

        enough = given() + rng.randrange(1, 20)
        work_while(lambda: daemon.is_alive() and given() < enough, visitors)

    for step in STEPS:
        with launched(lead.folder, step, "after", nth=3) as daemon:
            work_a_little(daemon)
            daemon.join(60)
            assert daemon.exitcode == -9, (lead.folder / "daemon.log").read_text()
    for _ in range(2):
        with launched(lead.folder) as daemon:
            work_a_little(daemon)
            time.sleep(rng.random() / 10)
    assert not lead.status()["finished"]
    screen(lead, visitors)
    assert_screened_rightly(lead)
    assert_each_answer_kept_once(lead, visitors)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["ann", "Ann"], "given twice"),
        (["a\nb"], "cannot be a name"),
        (["--revoke", "an"], "Did you mean 'ann'"),
        ([], "Give names"),
    ],
)
def test_a_bad_invitation_changes_nothing(lead, words, message):
    links(lead, "ann")
    before = lead.query("SELECT * FROM people", file="site.db")
    assert message in lead("invite", *words, exits=2).stderr
    assert lead.query("SELECT * FROM people", file="site.db") == before
