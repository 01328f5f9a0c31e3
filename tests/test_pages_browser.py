"""The task page in Chromium, posting to a market on loopback."""

import threading
from urllib.parse import urlencode

import pytest
from flask import Flask, request
from playwright.sync_api import expect
from werkzeug.serving import make_server

from turkscreen.domain import Answer, Criterion, Example, Paper, Section, TaskPage
from turkscreen.markets.pages import PageRenderer

PAPERS = tuple(Paper(str(i), f"Title {i}", "Some words. " * 120) for i in range(3))
EXAMPLES = (Example(PAPERS[0], Answer.YES, "Adults."), Example(PAPERS[1], Answer.NO, "Infants."))


def task(papers=PAPERS, parts=1):
    return TaskPage("A review", (Section(Criterion("a", "Adults?"), EXAMPLES, papers),) * parts)


class Market:
    def __init__(self, tab):
        self.tab, self.html, self.posts = tab, "", []
        app = Flask(__name__)
        app.add_url_rule("/", "page", lambda: self.html)
        app.add_url_rule("/mturk/externalSubmit", "submit", self.receive, methods=["POST"])
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        self.url = f"http://127.0.0.1:{self.server.port}"

    def receive(self):
        self.posts.append((request.path, list(request.form.items(multi=True))))
        return "Thanks"

    def open(self, page=None, overrides=None, **query):
        self.html = PageRenderer(overrides).render(page or task())
        query = {"assignmentId": "A1", "turkSubmitTo": self.url} | query
        self.tab.goto(f"{self.url}/?{urlencode({k: v for k, v in query.items() if v})}")

    def answer_all(self):
        for radio in self.tab.get_by_label("Yes", exact=True).all():
            radio.check()

    def submitted(self):
        self.tab.wait_for_url("**/externalSubmit")
        [(path, fields)] = self.posts
        assert path == "/mturk/externalSubmit"
        return fields


@pytest.fixture
def tab(browser):
    errors = []
    with browser.new_page(viewport={"width": 360, "height": 640}) as tab:
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
    assert not errors


@pytest.fixture
def market(tab):
    market = Market(tab)
    threading.Thread(target=market.server.serve_forever, args=[0.01]).start()
    yield market
    market.server.shutdown()


@pytest.mark.parametrize("slash", ["", "/"])
def test_a_task_can_be_done_from_the_keyboard(market, tab, slash):
    market.open(turkSubmitTo=market.url + slash)
    tab.keyboard.press("n")
    expect(tab.get_by_role("status")).to_have_text("0 of 3 answered")  # none was in view
    for key in ["Y", "ArrowDown", "Tab", "u", "Enter"]:
        tab.keyboard.press(key)
    expected = [("assignmentId", "A1"), ("q1", "yes"), ("q2", "no"), ("q3", "unclear")]
    assert market.submitted() == expected


def test_keys_stop_at_the_examples_of_a_new_question(market, tab):
    market.open(task(PAPERS[:1], parts=2))
    tab.keyboard.type("yy")
    expect(tab.get_by_text("Part 2 of 2")).to_be_in_viewport()
    expect(tab.get_by_role("status")).to_have_text("1 of 2 answered")


def test_keys_reach_a_short_last_paper_on_a_tall_screen(market, tab):
    tab.set_viewport_size({"width": 1000, "height": 1400})
    market.open(task((Paper("1", "Title", "Brief."),) * 8))
    tab.focus("[name=q1]")
    tab.keyboard.type("n" * 8)
    expect(tab.get_by_role("status")).to_have_text("8 of 8 answered")


def test_a_half_done_task_points_to_its_first_gap(market, tab):
    market.open()
    tab.check("[name=q1][value=no]")
    tab.get_by_role("button").click()
    expect(tab.get_by_role("status")).to_have_text("1 of 3 answered. Paper 2 needs an answer.")
    expect(tab.locator("[name=q2][value=yes]")).to_be_focused()
    expect(tab.get_by_role("group", name="Title 1")).to_be_in_viewport()
    assert market.posts == []


def test_a_second_submit_is_stopped(market, tab):
    market.open()
    market.answer_all()
    allowed = tab.evaluate(
        """() => [1, 2].map(() =>
            document.forms[0].dispatchEvent(new Event("submit", {cancelable: true})))"""
    )
    assert allowed == [True, False]
    expect(tab.get_by_role("button")).to_be_disabled()


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ({"assignmentId": "ASSIGNMENT_ID_NOT_AVAILABLE"}, "preview"),
        ({"assignmentId": None}, "preview"),
        ({"turkSubmitTo": None}, "no address"),
        ({"turkSubmitTo": "javascript:void(0)//"}, "no address"),
    ],
)
def test_a_page_that_cannot_be_sent_says_why(market, tab, query, reason):
    market.open(**query)
    expect(tab.locator("#notice")).to_be_in_viewport()
    market.answer_all()
    expect(tab.get_by_role("status")).to_contain_text(reason)
    expect(tab.get_by_role("button")).to_be_disabled()


def test_odd_text_reaches_the_worker_and_fits_a_phone(market, tab):
    text = "<script>oops()</script> ]]> &amp; 😀 ± " + "ACGT" * 80
    market.open(task((Paper("1", text, text + " 3\x965\x00\x81\x0cdays"),)))
    assert tab.text_content("legend") == text
    assert tab.text_content("fieldset .abstract") == text + " 3\N{EN DASH}5 days"
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    expect(tab.get_by_role("radiogroup", name="Adults?").get_by_role("radio")).to_have_count(3)


def test_an_override_may_hold_any_character_in_scripts_and_styles(market, tab, tmp_path):
    source = "<style>h1::after{content:'é1😀'}</style><script>document.title='é1😀'</script>"
    (tmp_path / "instructions.html").write_text(source, encoding="utf-8")
    market.open(overrides=tmp_path)
    assert market.html.isascii()
    assert tab.title() == "é1😀"
    assert tab.eval_on_selector("h1", "h => getComputedStyle(h, '::after').content") == '"é1😀"'
