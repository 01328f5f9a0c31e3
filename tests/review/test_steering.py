"""Pause, resume, stop and finish, beside a daemon and without one, and what `status` says."""

import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from review.by_hand import HONEST, hand_in, on_offer, play, take, work
from review.lead import paper, wait_for

from turkscreen.api import Review
from turkscreen.rehearsal.sandbox import Sandbox


def wait_until(lead, state):
    wait_for(lambda: lead.status()["daemon"] == state)


def test_every_command_works_beside_the_daemon_but_a_second_daemon(lead, sandbox):
    with lead.in_background("run") as daemon:
        wait_for(lambda: on_offer(sandbox))
        assert lead.status()["daemon"] == "running"
        assert "already running" in lead("run", exits=1).stderr
        assert "<fieldset" in lead("preview").stdout

        lead("pause")
        wait_for(lambda: "paused" in daemon.log.read_text())
        assert lead.status()["daemon"] == "paused"
        published = len(sandbox.books().hits)
        work(sandbox, HONEST)
        wait_for(lambda: lead.status()["money"]["spent"])
        lead.add_papers(paper("p7"), paper("p9"))
        lead.add_gold(("p9", "adults", "no"))
        assert len(sandbox.books().hits) == published

        lead("resume")
        wait_for(lambda: work(sandbox, HONEST) or daemon.poll() is not None)
        assert daemon.returncode == 0
    assert lead.status()["finished"]
    assert [lead.decisions()[name]["decided_by"] for name in ("p7", "p9")] == ["crowd", "gold"]


@pytest.mark.parametrize(("command", "exits", "left_open"), [("stop", 3, 6), ("finish", 0, 0)])
def test_a_daemon_told_to_end_first_pays_for_work_under_way(
    lead, sandbox, command, exits, left_open
):
    with lead.in_background("run") as daemon:
        wait_for(lambda: on_offer(sandbox))
        held = take(sandbox, "ASLOW")
        assert "is withdrawing" in lead(command).stderr
        wait_for(lambda: not on_offer(sandbox))
        assert lead.status()["daemon"] == "stopping"
        hand_in(sandbox, *held)
        assert daemon.wait(60) == exits
    assert [a["AssignmentStatus"] for a in sandbox.books().assignments] == ["Approved"]
    status = lead.status()
    assert (status["papers"]["open"], status["money"]["reserved"]) == (left_open, 0)


def test_stop_without_a_daemon_withdraws_and_the_next_run_only_pays(lead, sandbox):
    assert "No task is open" in lead("stop").stderr
    lead("run", "--once")
    assert "Tasks are open or unpaid" in lead.attention()
    held = take(sandbox, "ASLOW")
    assert "1 may still be submitted" in lead("stop").stderr
    assert on_offer(sandbox) == []
    hand_in(sandbox, *held)
    assert "all work is paid" in lead("run", exits=3).stderr
    assert len(sandbox.books().hits) == 1
    lead("run", "--once")
    assert on_offer(sandbox)


def test_finish_without_a_daemon_can_be_undone(lead, sandbox):
    lead("run", "--once")
    assert "6 open papers were handed" in lead("finish").stderr
    assert on_offer(sandbox) == []
    row = lead.decisions()["p0"]
    assert (row["decision"], row["decided_by"]) == ("expert", "lead")
    assert json.loads(lead("status", "--watch", "--json").stdout)["finished"]
    assert "Finished" in lead("run").stderr
    lead("resume", "--reopen")
    assert lead.status()["papers"]["open"] == 6
    play(lead, sandbox)
    assert lead.decisions()["p1"]["decision"] == "exclude"


def test_a_pause_outlasts_the_daemon(lead, sandbox):
    lead("pause")
    assert "turkscreen resume" in lead("run", exits=3).stderr
    assert lead.attention().count("paused") == 1
    assert sandbox.books().hits == []
    assert "`turkscreen run` starts" in lead("resume").stderr
    assert "paused" not in lead.attention()
    lead("run", "--once")
    assert on_offer(sandbox)


def test_a_daemon_follows_edits_to_its_settings_and_survives_wrong_ones(lead, sandbox):
    with lead.in_background("run") as daemon:
        wait_for(lambda: on_offer(sandbox))
        lead.set(budget=0.01)
        wait_until(lead, "waiting")
        assert "already spent or promised" in lead.attention()

        lead.set(budget=500, marketplace={"reward_per_answer": 1})
        wait_until(lead, "running")
        work(sandbox, HONEST)
        wait_for(lambda: any(float(hit["Reward"]) >= 5 for hit in on_offer(sandbox)))

        lead.write_settings("budget = $5")
        assert "not valid TOML" in lead("status", exits=2).stderr
        lead("resume")
        lead("stop")
        assert daemon.wait(60) == 3
    assert on_offer(sandbox) == []


def test_status_says_why_a_daemon_is_stalled(lead, tmp_path):
    with Sandbox(tmp_path / "market.db") as market:
        lead.set(marketplace={"kind": "mturk", "endpoint": market.url})
        with lead.in_background("run") as daemon:
            wait_for(lambda: lead.status()["open_tasks"] and on_offer(market))
            for operation in ("GetHIT", "GetAccountBalance"):
                market.inject(operation, "outage", 10_000)
            wait_until(lead, "stalled")
            assert "503" in lead.attention()
            daemon.send_signal(signal.SIGINT)
            assert daemon.wait(60) == 0
            assert "Interrupted" in daemon.log.read_text()
    assert lead.status()["daemon"] == "not running"
    assert f"Cannot reach {market.url}" in lead("run", exits=1).stderr


def test_status_notices_a_daemon_that_has_gone_silent(lead, sandbox):
    lead.set(marketplace={"poll_seconds": 600})
    with lead.in_background("run") as daemon:
        wait_for(lambda: "reserved" in daemon.log.read_text())
        age = "UPDATE meta SET value = json_set(value, '$.at', json_extract(value, '$.at') - 7200)"
        lead.query(f"{age} WHERE key = 'pulse'")
        assert lead.status()["daemon"] == "stalled"
        assert re.search(r"not finished a tick for 12\d minutes", lead.attention())
        daemon.terminate()
        assert daemon.wait(60) == 0


def test_commands_that_look_for_a_daemon_do_not_take_each_other_for_one(lead):
    with ThreadPoolExecutor(8) as pool:
        assert not any(pool.map(lambda _: Review(lead.folder).is_running, range(200)))


def test_single_ticks_screen_a_review_on_the_built_in_sandbox(lead):
    for _ in range(200):
        if "Finished" in lead("run", "--once").stderr:
            break
    status = lead.status()
    assert status["finished"]
    assert status["votes"] > 0


def test_a_review_runs_on_a_sandbox_in_another_process(lead):
    with lead.in_background("sandbox", "--port", "0") as server:
        wait_for(lambda: "Ctrl-C" in server.log.read_text())
        [url] = re.findall(r"http://127\.0\.0\.1:\d+", server.log.read_text())
        assert "Another sandbox is serving" in lead("sandbox", "--port", "0", exits=2).stderr
        lead.set(marketplace={"kind": "mturk", "endpoint": url})
        lead("run")
        server.terminate()
        assert server.wait(60) == 0
    status = lead.status()
    assert (status["finished"], status["rehearsal"]) == (True, True)
    assert status["votes"] > 0


def test_the_sandbox_starts_outside_a_review_with_no_crowd(newcomer):
    assert "need a review's gold" in newcomer("sandbox", "--crowd", "paper", exits=2).stderr
    with newcomer.in_background("sandbox", "--port", "0") as server:
        wait_for(lambda: "Ctrl-C" in server.log.read_text())
        assert "nobody is simulated" in server.log.read_text()
