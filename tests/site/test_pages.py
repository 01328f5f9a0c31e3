"""What the site's pages say, and the process that serves them."""

import signal
import socket
import subprocess
from contextlib import closing
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from site_by_hand import ABSTRACT, Person, Review, truth
from werkzeug.test import Client

from turkscreen.api.folder import read_settings
from turkscreen.domain import Paper
from turkscreen.errors import InputError
from turkscreen.markets.pages import paper_text
from turkscreen.rehearsal.reading import PageReader, as_shown
from turkscreen.store.database import Store
from turkscreen.web import app
from turkscreen.web.context import Context


@pytest.fixture
def review(tmp_path):
    return Review(tmp_path, 'consent = "Ethics <b>approval</b> 12."\nkeywords = ["ct", "stud*"]')


def test_consent_then_practice_then_the_entry_test(review):
    person = Person(review).get(review.invite("a"))
    text = person.page.text_content()
    assert "language model" in text and "Ethics <b>approval</b> 12." in text
    assert person.send().heading == "Practice 1 of 4"
    assert "The methods say" not in person.reply.text
    text = person.send(lambda _: "no").page.text_content()
    assert "You said No. The answer is Yes." in text and "The methods say yes." in text
    assert person.get().heading == "Practice 2 of 4" and not review.leases()
    assert "Right. The answer is No." in person.send().page.text_content()
    assert "entry test" in person.get().practise().page.text_content()
    assert review.market.roster().people[0].last_active > 0
    assert Person(review).get("/join/token-of-a").form() == person.form()


def test_a_page_waits_for_the_first_stock(review):
    review.db.execute("DELETE FROM meta WHERE key = 'stock'")
    person = Person(review).get(review.invite("a"))
    assert person.idle == "waiting"
    review.restock()
    assert person.get().send().heading == "Practice 1 of 4"


def test_the_made_up_crowd_can_read_a_highlighted_page(review):
    person, criteria = review.worker("a"), read_settings(review.folder).criterion_list
    assert {mark.text for mark in person.page.iter("mark")} == {"CT", "Study"}
    read = [(q.paper, q.criterion) for q in PageReader(criteria, []).questions(person.reply.text)]
    assert read == [
        (as_shown(Paper("", f"Study {paper}", ABSTRACT)), criteria[criterion].id)
        for paper, criterion in person.shown()
    ]


WORDS = st.lists(st.sampled_from([*"<>&*( a", "amp", "mark", "lt", "<b>"])).map("".join)


@given(WORDS, st.lists(WORDS, min_size=1, max_size=3))
def test_highlighting_changes_no_text(text, keywords):
    title = paper_text(Paper("", f"x {text} x", ""), [*keywords, "x"])["title"]
    element = lxml.html.fragment_fromstring(f"<p>{title}</p>")
    assert element.text_content() == f"x {text} x"
    assert {child.tag for child in element.iterdescendants()} == {"mark"}


def test_flags_and_the_contribution(review):
    person = review.worker("a").answer(unclear1="1", note1="Is 17 adult?")
    criterion = review.market.news(0)[1].criteria[0]
    assert review.db.rows("SELECT criterion, note FROM flags") == [(criterion, "Is 17 adult?")]
    assert person.get("/contribution").page.xpath("//dd/text()")[:2] == ["12", "1"]


def test_the_reviews_templates_win(review):
    templates = review.folder / "templates"
    templates.mkdir()
    (templates / "instructions.html").write_text("<p>CT means computed tomography.</p>")
    review.restart()
    assert "computed tomography" in review.worker("a").reply.text
    (templates / "task.html").write_text(
        "{% set section = sections[0] %}<form>{% for paper in section.papers %}"
        '{% include "paper.html" %}{% endfor %}</form>'
    )
    with pytest.raises(InputError, match=r"task\.html.*block named transport"):
        review.restart()


def test_pages_do_not_wait_for_the_reviews_lock(review):
    with closing(Store(review.folder / "review.db")) as store, store.transaction():
        assert review.worker("a").work


def test_links_and_cookies_follow_the_public_url(tmp_path):
    review = Review(tmp_path, 'public_url = "https://reviews.example/screen/"')
    client = Client(review.app, use_cookies=False)
    reply = client.get(review.invite("a"))
    cookie, *marks = reply.headers["Set-Cookie"].split("; ")
    assert reply.location == "/screen/"
    assert {"Secure", "HttpOnly", "SameSite=Lax", "Path=/screen"} <= set(marks)
    assert 'action="/screen/consent"' in client.get("/", headers={"Cookie": cookie}).text


def test_a_recruiter_signs_people_in_and_ends_their_visits(review, monkeypatch):
    context, asked = Context(review.folder, read_settings(review.folder)), []

    def check(person, visit, situation):
        asked.append((person.name, visit, situation))
        return context.notice("Done", "") if len(asked) > 2 else None

    def arrive():
        context.sign_in(1, "visit-1")
        return context.notice("Welcome", "")

    monkeypatch.setattr(app, "Context", lambda *_: context)
    review.restart()
    review.invite("a", "prolific")
    review.app.add_url_rule("/arrive", view_func=arrive)
    context.visit_check = check
    person = Person(review).get("/arrive").get().send().practise().get().answer().answer()
    assert person.heading == "Done"
    assert [row["visit"] for row in review.leases()] == ["visit-1"] * 2
    review.restock(state="paused")
    assert person.get().heading == "Done"
    assert asked == [("a", "visit-1", situation) for situation in ["lease"] * 3 + ["paused"]]


def test_the_process_ignores_ctrl_c_and_ends_with_its_input(review):
    with review.serving() as process:
        process.send_signal(signal.SIGINT)
        with build_opener(ProxyHandler({})).open(f"{review.url}/wait.js") as reply:
            assert reply.status == 200
        assert process.communicate(timeout=60) == ("", "") and process.returncode == 0


def test_a_taken_port_is_reported(review):
    with socket.create_server(("127.0.0.1", review.port)):
        ended = subprocess.run(review.command(), capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert f"port {review.port}" in ended.stderr and "Traceback" not in ended.stderr


def test_an_acknowledged_answer_survives_a_kill(review):
    form = review.newcomer("a").form()
    opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
    with review.serving():
        opener.open(f"{review.url}/join/token-of-a").close()
        opener.open(review.url, urlencode(form).encode()).close()
    test = review.market.news(0)[0]
    assert test.submission.answers == [truth(paper) for paper in test.papers]
