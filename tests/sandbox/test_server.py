import http.client
import json
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pytest
from botocore.exceptions import BotoCoreError, ConnectionClosedError
from sandbox.requester import DAY, balance, clock, connect, publish, refused, standing, work

from turkscreen.domain import STAND_IN_HEADER
from turkscreen.errors import InputError
from turkscreen.rehearsal.sandbox import Faults, Sandbox

SERVE = """
import sys, pathlib
from turkscreen.rehearsal.sandbox import Sandbox
with Sandbox(pathlib.Path(sys.argv[1])) as sandbox:
    print(sandbox.url, flush=True)
    sys.stdin.read()
"""


def post(sandbox, operation, body, **headers):
    with closing(http.client.HTTPConnection(urlsplit(sandbox.url).netloc)) as connection:
        target = {"X-Amz-Target": f"MTurkRequesterServiceV20170117.{operation}"}
        connection.request("POST", "/", body, target | headers)
        reply = connection.getresponse()
        return reply.status, reply.getheader(STAND_IN_HEADER), reply.read()


@pytest.mark.parametrize(
    ("operation", "body", "kind"),
    [
        ("NotifyWorkers", "{}", "UnknownOperationException"),
        ("GetHIT", "{", "SerializationException"),
        ("GetHIT", "[]", "ParameterValidationError"),
        ("GetHIT", "{}", "ParameterValidationError"),
        ("GetHIT", '{"HITId": 3}', "ParameterValidationError"),
        ("GetHIT", '{"HITId": "lower"}', "ParameterValidationError"),
        ("UpdateExpirationForHIT", '{"HITId": "A", "ExpireAt": NaN}', "ParameterValidationError"),
    ],
)
def test_a_bad_call_gets_an_error_that_names_the_sandbox(sandbox, operation, body, kind):
    status, name, reply = post(sandbox, operation, body)
    assert (status, name.split()[0], json.loads(reply)["__type"]) == (400, "sandbox", kind)


def test_other_hosts_and_huge_bodies_are_refused(sandbox):
    status, name, _ = post(sandbox, "ListHITs", "{}", Host="localhost:1")
    assert status == 200
    assert post(sandbox, "ListHITs", "{}", Host="other.invalid")[:2] == (400, name)
    assert post(sandbox, "ListHITs", "{}" + " " * 1_000_000)[:2] == (413, name)
    assert sandbox.books().calls == {"ListHITs": 1}


@pytest.mark.parametrize(
    ("fault", "code"), [("throttle", "ThrottlingException"), ("outage", "ServiceUnavailable")]
)
def test_throttling_and_outages_do_nothing(sandbox, mturk, fault, code):
    sandbox.inject("CreateHIT", fault, times=2)
    for _ in range(2):
        with refused(code):
            publish(mturk)
    publish(mturk)
    assert (len(sandbox.books().hits), sandbox.books().calls["CreateHIT"]) == (1, 3)


def test_a_lost_reply_was_carried_out_and_boto3_resends_it(sandbox, mturk, caplog):
    sandbox.inject("CreateHIT", "lost_reply")
    with pytest.raises(ConnectionClosedError):
        publish(mturk)
    assert len(sandbox.books().hits) == 1
    sandbox.inject("CreateHIT", "lost_reply")
    with refused("HitAlreadyExists"):
        publish(connect(sandbox.url, attempts=2), UniqueRequestToken="t")
    assert not [record for record in caplog.records if record.exc_info]


def test_lag_hides_what_exists(sandbox, mturk):
    hit = publish(mturk)
    assignment = work(sandbox, hit)
    sandbox.inject("GetHIT", "lag")
    sandbox.inject("ApproveAssignment", "lag")
    with refused("HITDoesNotExist"):
        mturk.get_hit(HITId=hit)
    with refused("InvalidAssignmentState", "null"):
        mturk.approve_assignment(AssignmentId=assignment)
    assert standing(mturk, hit) == ("Reviewable", 0, 0, 0)


def test_garbage_reaches_the_caller_as_a_reply_with_nothing_in_it(sandbox, mturk):
    sandbox.inject("ListHITs", "garbage")
    assert list(mturk.list_hits()) == ["ResponseMetadata"]


@pytest.mark.parametrize("wrong", [("GetHit", "lag"), ("GetHIT", "slow"), ("CreateHIT", "lag")])
def test_a_fault_that_could_never_strike_is_refused(sandbox, wrong):
    with pytest.raises(InputError, match="Choose from"):
        sandbox.inject(*wrong)


def test_random_faults_follow_the_seed(tmp_path):
    def statuses(name, seed):
        with Sandbox(tmp_path / name, faults=Faults(throttle=0.2, outage=0.2), seed=seed) as box:
            return [post(box, "ListHITs", "{}")[0] for _ in range(30)]

    first = statuses("a", 1)
    assert set(first) == {200, 400, 503}
    assert statuses("b", 1) == first != statuses("c", 2)


def test_one_server_to_a_port_and_to_a_state_file(sandbox, tmp_path):
    port = urlsplit(sandbox.url).port
    with pytest.raises(InputError, match=f"port {port}"), Sandbox(tmp_path / "new", port=port):
        pass
    assert not (tmp_path / "new").exists()
    with pytest.raises(InputError, match="Another sandbox"), Sandbox(tmp_path / "sandbox.db"):
        pass


def test_another_kind_of_file_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("Not a database. " * 20)
    with closing(sqlite3.connect(tmp_path / "review.db")) as db:
        db.execute("CREATE TABLE papers (id)")
    for path in tmp_path / "notes", tmp_path / "review.db":
        before = path.read_bytes()
        with pytest.raises(InputError, match=path.name), Sandbox(path):
            pass
        assert path.read_bytes() == before


@pytest.mark.parametrize("setting", [{"speed": 0}, {"port": 70_000}, {"dropout": 2}])
def test_settings_out_of_range_are_refused(tmp_path, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Sandbox(tmp_path / "state", **setting)


def test_a_restart_keeps_the_name_clock_money_and_held_work(tmp_path):
    with Sandbox(tmp_path / "state", balance=500) as first:
        mturk = connect(first.url)
        first.advance(100 * DAY)
        held = first.accept(publish(mturk), "AONE")
        name, time = post(first, "ListHITs", "{}")[1], clock(mturk)
    with Sandbox(tmp_path / "state", port=urlsplit(first.url).port) as second:
        second.submit(held, [("q", "yes")])
        assert post(second, "ListHITs", "{}")[1] == name
        assert clock(mturk) >= time
        assert balance(mturk) == ("3.80", "1.20")


def test_every_answered_call_survives_a_kill(tmp_path):
    command = [sys.executable, "-c", SERVE, tmp_path / "state"]
    answered, busy = [], threading.Event()

    def flood(mturk):
        with suppress(BotoCoreError):
            while True:
                answered.append(publish(mturk))
                if len(answered) > 30:
                    busy.set()

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        mturk = connect(server.stdout.readline().decode().strip())
        with ThreadPoolExecutor() as pool:
            floods = [pool.submit(flood, mturk) for _ in range(3)]
            busy.wait(60)
            server.kill()
    assert [each.result() for each in floods] == [None] * 3
    with Sandbox(tmp_path / "state") as sandbox:
        kept = sandbox.books().hits
        assert len(answered) > 30
        assert set(answered) <= {hit["HITId"] for hit in kept}
        assert all("HTMLQuestion" in hit["Question"] for hit in kept)
        assert balance(connect(sandbox.url))[1] == f"{len(kept) * 1.2:.2f}"
