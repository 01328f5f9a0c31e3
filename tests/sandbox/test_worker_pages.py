import pytest
import urllib3
from playwright.sync_api import expect
from sandbox.requester import connect, needs, new_type, publish, question, standing

from turkscreen.domain import Answer, Criterion, Example, Paper, Section, TaskPage
from turkscreen.markets.mturk.question_xml import answer_fields, html_question
from turkscreen.markets.pages import PageRenderer
from turkscreen.rehearsal.crowd import RecordedCrowd
from turkscreen.rehearsal.sandbox import Sandbox
from turkscreen.rehearsal.world import World

CRITERION = Criterion("adults", "Were the patients adults?")
PAPERS = tuple(
    Paper(str(n), f"Trial {n} of CT & <b>MRI</b>", "We imaged a[b[0]]>1 patients \U0001f600. " * 20)
    for n in range(3)
)
EXAMPLES = (Example(PAPERS[2], Answer.YES, "All were over 18."),)
PAGE = TaskPage("Imaging", (Section(CRITERION, EXAMPLES, PAPERS[:2]),))
TASK = html_question(PageRenderer().render(PAGE))


@pytest.fixture
def phone(browser):
    with browser.new_context(viewport={"width": 360, "height": 700}) as context:
        yield context.new_page()


def fetch(sandbox, method, path, **options):
    return urllib3.request(method, sandbox.url + path, redirect=False, **options)


def test_a_person_previews_accepts_and_submits_the_task_page(sandbox, mturk, phone):
    hit = publish(mturk, Question=TASK, Title="Screen <i>two</i> abstracts")
    phone.goto(sandbox.url)
    expect(phone.get_by_text("Rehearsal.")).to_be_visible()
    phone.get_by_label("Worker name").fill("AVOLUNTEER")
    phone.get_by_role("button", name="Use name").click()
    expect(phone.get_by_text("sees you as AVOLUNTEER")).to_be_visible()
    expect(phone.get_by_role("heading", name="Screen <i>two</i> abstracts")).to_be_visible()
    phone.get_by_role("link", name="Preview").click()
    frame = phone.frame_locator("iframe")
    expect(frame.locator("[type=submit]")).to_be_disabled()
    phone.get_by_role("button", name="Accept").click()
    expect(phone.get_by_role("button", name="Return")).to_be_visible()
    frame.locator("[name=q1][value=yes]").check()
    frame.locator("[name=q2][value=unclear]").check()
    assert phone.evaluate("document.documentElement.scrollWidth <= innerWidth")
    frame.locator("[type=submit]").click()
    expect(frame.get_by_role("heading", name="Submitted")).to_be_visible()
    expect(phone.get_by_role("button", name="Return")).to_have_count(0)
    [assignment] = mturk.list_assignments_for_hit(HITId=hit)["Assignments"]
    assert assignment["WorkerId"] == "AVOLUNTEER"
    assert answer_fields(assignment["Answer"]) == [("q1", "yes"), ("q2", "unclear")]


def test_a_hit_is_confined_to_its_frame_and_can_be_returned(sandbox, mturk, phone):
    hit = publish(mturk, Question=question("<body><script>document.write(origin)</script>"))
    phone.goto(sandbox.url)
    phone.get_by_role("button", name="Accept").click()
    expect(phone.frame_locator("iframe").locator("body")).to_have_text("null", use_inner_text=True)
    phone.goto(f"{sandbox.url}/hits/{hit}/content")
    assert phone.evaluate("origin") == "null"
    phone.goto(sandbox.url)
    phone.get_by_role("link", name="Continue").click()
    phone.get_by_role("button", name="Return").click()
    expect(phone.get_by_role("button", name="Accept")).to_be_visible()
    assert standing(mturk, hit) == ("Assignable", 1, 0, 0)


def test_the_crowd_fills_in_the_same_page(tmp_path):
    recorded = [(PAPERS[0], CRITERION.id, Answer.NO)]
    with Sandbox(tmp_path / "state", RecordedCrowd(World(), [CRITERION], recorded)) as sandbox:
        publish(connect(sandbox.url), Question=TASK, MaxAssignments=3)
        sandbox.advance(20_000)
        answers = [answer_fields(each["Answer"]) for each in sandbox.books().assignments]
    assert answers == [[("q1", "no"), ("q2", "unclear")]] * 3


@pytest.mark.parametrize(
    ("guarded", "listed", "preview"),
    [
        ("Accept", True, 200),
        ("PreviewAndAccept", True, 400),
        ("DiscoverPreviewAndAccept", False, 400),
    ],
)
def test_requirements_guard_the_pages(sandbox, mturk, guarded, listed, preview):
    requirement = needs(new_type(mturk), "Exists", ActionsGuarded=guarded)
    hit = publish(mturk, QualificationRequirements=[requirement])
    assert (b"Screen abstracts" in fetch(sandbox, "GET", "/").data) == listed
    assert fetch(sandbox, "GET", f"/hits/{hit}").status == preview
    assert b"do not have the qualifications" in fetch(sandbox, "POST", f"/hits/{hit}/accept").data


def test_a_form_counts_once_and_only_for_a_held_assignment(sandbox, mturk):
    def submit(assignment):
        fields = {"assignmentId": assignment, "q1": "no"}
        return fetch(sandbox, "POST", "/mturk/externalSubmit", fields=fields).status

    held = sandbox.accept(publish(mturk), "AONE")
    assert fetch(sandbox, "POST", f"/assignments/{held}/return?name=ATWO").status == 400
    tries = ["ASSIGNMENT_ID_NOT_AVAILABLE", "UNKNOWN", held, held]
    assert [submit(each) for each in tries] == [400, 400, 200, 400]


def test_another_site_cannot_accept_for_a_visitor(sandbox, mturk):
    path = f"/hits/{publish(mturk)}/accept"
    assert fetch(sandbox, "POST", path, headers={"Origin": "null"}).status == 403
    assert fetch(sandbox, "POST", path, headers={"Origin": sandbox.url}).status == 303
