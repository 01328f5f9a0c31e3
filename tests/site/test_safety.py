"""What the site refuses, and what it keeps to itself."""

import re

import lxml.html
import pytest
from site_by_hand import Person, Review

from turkscreen.markets.site.people import close_to_strangers
from turkscreen.web import doors, guards
from turkscreen.web.limits import RateLimit


@pytest.fixture
def review(tmp_path):
    return Review(tmp_path)


def people(review):
    return review.db.value("SELECT count(*) FROM people")


def test_gold_looks_like_any_other_paper(review):
    person = review.worker("a")
    assert 0 < len(person.work) < len(person.questions)
    boxes = [lxml.html.tostring(box, with_tail=False) for box in person.page.iter("fieldset")]
    assert len({re.sub(rb"\d+", b"", box) for box in boxes}) == 1
    assert "id-" not in person.reply.text


@pytest.mark.parametrize("path", ["/", "/contribution", "/join/x", "/open/x", "/review.db"])
def test_a_stranger_gets_nothing(review, path):
    review.open_link()
    reply = Person(review).get(path).reply
    assert reply.status_code in (403, 404) and "Set-Cookie" not in reply.headers
    assert reply.headers["Cache-Control"] == "no-store"
    assert reply.headers["Referrer-Policy"] == "no-referrer"
    assert "default-src 'none'" in reply.headers["Content-Security-Policy"]


@pytest.mark.parametrize("token_hash", [None, "another"])
def test_revoking_or_replacing_a_link_signs_its_browser_out(review, token_hash):
    person = review.newcomer("a")
    review.db.execute("UPDATE people SET token_hash = ?", token_hash)
    assert person.answer().reply.status_code == 403 and "withdrawn" in person.heading
    assert person.get("/join/token-of-a").reply.status_code == 404
    assert "withdrawn" in person.get(review.open_link()).heading
    assert not review.leases("submitted")


def test_forged_and_oversized_forms_change_nothing(review):
    person, other = review.newcomer("a"), review.newcomer("b")
    form, theirs, before = person.form(), other.form(), review.leases()
    for change, status in [
        ({"csrf": ""}, 403),
        ({"csrf": "é"}, 403),
        ({"csrf": theirs["csrf"]}, 403),
        ({"lease": theirs["lease"]}, 404),
        ({"lease": "' OR 1 --"}, 404),
        ({"q1": "y" * 100}, 400),
        ({"q1": ["yes"] * 500}, 400),
        ({"note1": "x" * guards.MAX_BODY_BYTES}, 413),
    ]:
        assert person.post(form | change).reply.status_code == status
    assert Person(review).post(form).reply.status_code == 403
    assert review.leases() == before


def test_a_cookie_signed_with_another_key_is_nobody(review):
    person = review.newcomer("a")
    review.app.secret_key = "another"
    assert person.get().heading == "You need a link"


def test_practice_shows_only_examples(review):
    person = Person(review).get(review.invite("a")).send()
    for step in ("4", "-1", "x", "9" * 5000):
        assert "The answer is" not in person.send(step=step).page.text_content()


def test_only_consent_makes_a_person_and_only_once(review):
    link = review.open_link()
    person = Person(review).get(link)
    assert people(review) == 0 and person.reply.request.path == "/"
    name, form = review.app.config["SESSION_COOKIE_NAME"], person.form()
    anonymous = person.client.get_cookie(name).value
    person.send().get(link)
    person.client.set_cookie(name, anonymous)
    assert person.post(form, "/consent").heading == "Practice 1 of 4"
    assert review.db.rows("SELECT kind, group_name FROM people") == [("open", "open link")]


def test_a_closed_link_admits_nobody(review):
    person = Person(review).get(review.open_link())
    close_to_strangers(review.db)
    assert person.send().reply.status_code == 403 and people(review) == 0


@pytest.mark.parametrize(
    ("limit", "value", "status"), [("MAX_STRANGERS", 2, 403), ("STRANGER_RATE", (2, 0), 429)]
)
def test_arrivals_are_capped(review, monkeypatch, limit, value, status):
    monkeypatch.setattr(doors, limit, value)
    review.restart()
    link = review.open_link()
    replies = [Person(review).get(link).send().reply.status_code for _ in range(3)]
    assert replies == [200, 200, status] and people(review) == 2


def test_one_persons_haste_does_not_stop_another(review, monkeypatch):
    hasty, other = review.newcomer("a"), review.newcomer("b")
    monkeypatch.setattr(guards, "PERSON_RATE", (2, 0))
    review.restart()
    assert [hasty.get().reply.status_code for _ in range(3)] == [200, 200, 429]
    assert other.get().reply.status_code == 200


def test_a_bucket_refills_up_to_its_burst():
    times = iter([0, 0, 0, 1, 1, 100, 100, 100])
    limit = RateLimit(2, 1, lambda: next(times))
    assert [int(limit.allows()) for _ in range(8)] == [1, 1, 0, 1, 0, 1, 1, 0]


@pytest.mark.parametrize(
    ("market", "twins"), [("", [None, 1, 1]), ('public_url = "http://localhost"', [None, None, 1])]
)
def test_only_a_proxy_names_the_address(tmp_path, market, twins):
    review = Review(tmp_path, market)
    link = review.open_link()
    for chain in ("192.0.2.1", "192.0.2.2", "192.0.2.3, 192.0.2.1"):
        Person(review, **{"X-Forwarded-For": chain}).get(link).send()
    assert [twin for (twin,) in review.db.rows("SELECT twin_of FROM people ORDER BY id")] == twins
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("*.db*"))
    assert b"192.0.2" not in stored and b"for-anyone" not in stored


def test_a_failure_is_logged_without_the_token(review, caplog):
    link = review.invite("a")
    review.db.execute("ALTER TABLE people RENAME TO lost")
    assert Person(review).get(link).reply.status_code == 500
    assert "no such table" in caplog.text and "token-of-a" not in caplog.text
