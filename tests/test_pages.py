import csv
import re

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from turkscreen.domain import Answer, Criterion, Example, Paper, Section, TaskPage
from turkscreen.errors import InputError
from turkscreen.markets.mturk.question_xml import MAX_QUESTION_BYTES, html_question
from turkscreen.markets.page_text import shown_abstract
from turkscreen.markets.pages import PageRenderer, read_answers

ADULTS = Criterion("adults", "Were the patients adults?", guidance="Adults are 18 or older.")
TRIAL = Criterion("trial", "Is it a trial?")
EXAMPLES = (
    Example(Paper("secret-y", "Hips at eighty", "Old hips."), Answer.YES, "They are eighty."),
    Example(Paper("secret-n", "Infant colic", "Babies."), Answer.NO, "They are infants."),
)
RENDERER = PageRenderer()


def papers(count):
    return tuple(
        Paper(f"secret-{i}", f"Title {i}", f"Abstract {i}", {"doi": "secret"}) for i in range(count)
    )


def task(*shown):
    return TaskPage("A review", (Section(ADULTS, EXAMPLES, shown or papers(3)),))


def render_with(folder, name, source):
    (folder / name).write_bytes(source if isinstance(source, bytes) else source.encode())
    return PageRenderer(folder).render(task())


def test_fields_are_numbered_across_the_sections_of_an_entry_test():
    sections = (Section(ADULTS, EXAMPLES, papers(2)), Section(TRIAL, EXAMPLES, papers(3)))
    page = TaskPage("A review", sections, entry_test=True)
    html = RENDERER.render(page)
    fieldsets = lxml.html.fromstring(html).xpath("//form//fieldset")
    for number, (box, (paper, criterion)) in enumerate(
        zip(fieldsets, page.questions(), strict=True), 1
    ):
        assert box.findtext("legend") == paper.title
        assert [p.text for p in box.iter("p")] == [paper.abstract, criterion.question]
        assert [(radio.name, radio.get("value")) for radio in box.iter("input")] == [
            (f"q{number}", answer) for answer in Answer
        ]
    assert "short paid test" in html


def test_a_work_task_explains_itself_and_gives_nothing_away():
    html = RENDERER.render(task())
    for words in ["18 or older", "They are infants", "fair answer", "known answers", "language"]:
        assert words in html
    assert not re.search(r"secret|gold|paid test|\bsrc=|\bhref=|url\(|@import", html)


@pytest.mark.parametrize("title", ["", " \n", "\x00"])
def test_an_empty_title_is_named(title):
    assert "<legend>(no title)</legend>" in RENDERER.render(task(Paper("1", title, "Text")))


@given(st.text(st.characters(exclude_categories=[]) | st.sampled_from("<>&]\x00\x0c\x81\x96")))
def test_any_abstract_stays_text_in_valid_ascii_xml(text):
    paper = Paper("1", "Title", text.replace("\r", "") + "]]></fieldset><script>")
    html = etree.fromstring(html_question(RENDERER.render(task(paper))).encode("ascii"))[0].text
    assert lxml.html.fromstring(html).findtext(".//fieldset/p") == shown_abstract(paper)


def test_twenty_real_abstracts_fit_one_hit(shared_data):
    path = shared_data / "reviews" / "appendicitis" / "papers.csv"
    with path.open(encoding="utf-8", newline="") as file:
        real = [Paper(row["id"], row["title"], row["abstract"]) for row in csv.DictReader(file)]
    for start in range(0, len(real) - 22, 22):
        examples = tuple(Example(paper, Answer.YES) for paper in real[start : start + 2])
        page = TaskPage("", (Section(ADULTS, examples, tuple(real[start + 2 : start + 22])),))
        assert len(html_question(RENDERER.render(page))) < MAX_QUESTION_BYTES


def test_an_override_replaces_only_its_own_part(tmp_path):
    html = render_with(tmp_path, "instructions.html", "\ufeff<p>Voilà {{ count }}</p>")
    assert "\n<p>Voil&#224; 3</p>" in html
    assert "fair answer" not in html
    assert html.count("<fieldset>") == 3


def test_an_override_can_extend_the_built_in_page(tmp_path):
    source = '{% extends "default/task.html" %}{% block transport %}<i>mine</i>{% endblock %}'
    html = render_with(tmp_path, "task.html", source)
    assert "<i>mine</i>" in html
    assert "assignmentId" not in html


def test_a_review_needs_no_templates_folder(tmp_path):
    assert PageRenderer(tmp_path / "templates").render(task()) == RENDERER.render(task())


@pytest.mark.parametrize("name", ["task.html", "paper.html"])
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"{% if %}", "Expected an expression"),
        (b"{{ cuont }}", "'cuont' is undefined"),
        (b"{{ count | nope }}", "No filter named 'nope'"),
        (b"{{ count / 0 }}", "division by zero"),
        (b"{% include 'gone.html' %}", "no template named 'gone.html'"),
        (b"caf\xe9", "not UTF-8"),
    ],
)
def test_a_broken_override_names_its_file_and_line(tmp_path, name, source, cause):
    with pytest.raises(InputError) as refusal:
        render_with(tmp_path, name, b"<p>\n" + source)
    assert f"{tmp_path / name}, line 2: " in str(refusal.value)
    assert cause in str(refusal.value)


def test_an_override_that_extends_itself_is_told_the_cure(tmp_path):
    with pytest.raises(InputError, match=r"task\.html, line 1: .*default/task\.html"):
        render_with(tmp_path, "task.html", '{% extends "task.html" %}')


@pytest.mark.parametrize(
    ("name", "source", "missing"),
    [
        ("task.html", "", 'name="q1" value="yes"'),
        ("paper.html", "<input type=radio name={{ paper.field }} value=yes>", 'value="no"'),
        (
            "paper.html",
            "{% for a in answers %}<input type=radio name=q1 value={{a}}>{% endfor %}",
            "q2",
        ),
    ],
)
def test_a_page_that_nobody_could_answer_is_refused(tmp_path, name, source, missing):
    with pytest.raises(InputError, match=f"{name}: .*{missing}"):
        render_with(tmp_path, name, source)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([" YES\n"], Answer.YES),
        (["unclear"], Answer.UNCLEAR),
        (["no", "No"], Answer.NO),
        (["no | no"], Answer.NO),
        ([], None),
        ([""], None),
        (["maybe"], None),
        (["yes|no"], None),
        (["yes", "no"], None),
        (["yes", "maybe"], None),
    ],
)
def test_reading_one_answer(values, expected):
    fields = [("assignmentId", "A"), ("q3", "yes"), *((" Q2", value) for value in values)]
    assert read_answers(fields, 2) == [None, expected]


@given(st.lists(st.sampled_from(Answer), max_size=25), st.randoms())
def test_answers_are_read_in_any_order(answers, random):
    fields = [(f"q{i}", answer.value) for i, answer in enumerate(answers, 1)]
    random.shuffle(fields)
    assert read_answers(fields, len(answers)) == answers
