import csv
from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turkscreen.domain import Answer, Criterion, Paper, Section, TaskPage
from turkscreen.markets.pages import PageRenderer, read_answers
from turkscreen.rehearsal.crowd import RecordedCrowd, SimulatedCrowd
from turkscreen.rehearsal.world import World

YES, NO, UNCLEAR = Answer
ADULTS = Criterion("adults", "Were they adults?")
ANIMALS = Criterion("animals", "Were they animals?", exclude_on="yes")
CRITERIA = [ADULTS, ANIMALS]
PERFECT = World(cheat_share=0, accuracy_range=(1, 1), accuracy_factor=(1,), power=(0.5,))
PAPERS = tuple(Paper(str(i), f"Title {i}", f"The abstract of study {i}.") for i in range(600))
RENDERER = PageRenderer()
RADIOS = "{% for a in answers %}<input type=radio name={{ paper.field }} value={{ a }}>{% endfor %}"


def ask(crowd, papers, criteria=(ADULTS,), renderer=RENDERER, assignment="A"):
    page = TaskPage("", tuple(Section(criterion, (), tuple(papers)) for criterion in criteria))
    fields = crowd.fill(0, renderer.render(page), assignment)
    return read_answers(fields, len(papers) * len(criteria))


def overridden(folder, body):
    source = f"<fieldset><legend><b>{{{{ paper.title }}}}</b></legend>{body}{RADIOS}</fieldset>"
    (folder / "paper.html").write_text(source)
    return PageRenderer(folder)


def truths(crowd, papers, criteria=(ADULTS,)):
    return [crowd.truth(paper, criterion.id) for criterion in criteria for paper in papers]


def test_made_up_truth_follows_each_criterions_power_and_direction():
    crowd = SimulatedCrowd(World(power=(0.1, 0.3)), CRITERIA)
    assert truths(crowd, PAPERS).count(NO) / 600 == pytest.approx(0.1, abs=0.05)
    assert truths(crowd, PAPERS, [ANIMALS]).count(YES) / 600 == pytest.approx(0.3, abs=0.05)


def test_accuracy_differs_between_papers_that_are_in_and_out():
    crowd = SimulatedCrowd(
        PERFECT.model_copy(update={"accuracy_range": (0.7, 0.7), "out_advantage": 0.3}),
        CRITERIA[:1],
    )
    seen = Counter(zip(truths(crowd, PAPERS), ask(crowd, PAPERS), strict=True))
    assert seen[NO, YES] == 0
    assert seen[YES, YES] / (seen[YES, YES] + seen[YES, NO]) == pytest.approx(0.7, abs=0.08)


@pytest.mark.parametrize("answer", Answer)
def test_a_known_answer_is_the_truth(answer):
    crowd = SimulatedCrowd(PERFECT, CRITERIA, [(paper, "adults", answer) for paper in PAPERS[:20]])
    assert ask(crowd, PAPERS[:20]) == truths(crowd, PAPERS[:20]) == [answer] * 20


def test_work_depends_only_on_the_seed_and_the_arguments():
    def work(seed, workers=range(20), assignment="A"):
        crowd = SimulatedCrowd(World(cheat_share=1), CRITERIA, seed=seed)
        return {n: crowd.tasks(n) for n in workers}, ask(crowd, PAPERS[:40], assignment=assignment)

    tasks, answers = work(1)
    assert work(1, reversed(range(20))) == (tasks, answers)
    assert work(2)[0] != tasks
    assert work(1, assignment="B")[1] != answers


def test_workers_are_numbered_from_zero():
    crowd = SimulatedCrowd(World(mean_tasks=1), CRITERIA)
    assert [crowd.tasks(n) for n in (-1, 0, 10**9)] == [None, 1, 1]


ANY_TEXT = st.text(st.characters(exclude_categories=[]) | st.sampled_from("<&\r \x00\x85\xa0"))


@given(ANY_TEXT, ANY_TEXT)
def test_any_paper_is_recognised_on_its_page(title, abstract):
    paper = Paper("1", title, abstract)
    assert ask(RecordedCrowd(World(), CRITERIA, [(paper, "adults", NO)]), [paper]) == [NO]


@pytest.mark.parametrize(
    "body",
    [
        "<h4>{{ section.question }}</h4><div>{{ paper.abstract }}</div>",
        "<i>{{ paper.number }}</i><blockquote>\n{{ paper.abstract | wordwrap(9) }}</blockquote>",
    ],
    ids=["question inside", "question before"],
)
def test_workers_read_overridden_templates(tmp_path, body):
    papers = [*PAPERS[:20], Paper("x", ANIMALS.question, ADULTS.question + " We asked.")]
    crowd = SimulatedCrowd(PERFECT, CRITERIA)
    answers = ask(crowd, papers, CRITERIA, overridden(tmp_path, body))
    assert answers == truths(crowd, papers, CRITERIA)


@pytest.mark.parametrize("body", [None, "<p>Abstract: {{ paper.abstract }}</p>"])
def test_empty_and_repeated_titles_are_told_apart(tmp_path, body):
    papers = [Paper("", title, text) for title in ("", "Same") for text in ("A", "A rat", "")]
    answers = [YES, NO, YES, NO, YES, NO]
    recorded = [(paper, "adults", answer) for paper, answer in zip(papers, answers, strict=True)]
    renderer = overridden(tmp_path, body) if body else RENDERER
    assert ask(RecordedCrowd(World(), CRITERIA, recorded), papers, renderer=renderer) == answers


def test_only_known_wordings_and_recorded_papers_get_an_answer():
    reworded, unknown = Criterion("adults", "All over 18?"), Criterion("adults", "Grown up?")
    crowd = RecordedCrowd(World(), [ADULTS, reworded], [(PAPERS[0], "adults", YES)])
    answers = ask(crowd, PAPERS[:2], [ADULTS, reworded, unknown])
    assert answers == [YES, UNCLEAR, YES, UNCLEAR, UNCLEAR, UNCLEAR]


def test_recorded_answers_are_drawn_in_proportion():
    recorded = [(paper, "adults", answer) for paper in PAPERS for answer in (YES, YES, YES, NO)]
    answers = ask(RecordedCrowd(World(), CRITERIA, recorded), PAPERS)
    assert answers.count(NO) / 600 == pytest.approx(0.25, abs=0.05)


def test_every_real_paper_gets_one_of_its_recorded_answers(shared_data):
    def rows(name):
        path = shared_data / "reviews" / "appendicitis" / name
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    papers = {r["id"]: Paper(r["id"], r["title"], r["abstract"]) for r in rows("papers.csv")}
    criteria = [Criterion(r["criterion"], r["question"]) for r in rows("criteria.csv")]
    votes = [(papers[r["paper"]], r["criterion"], Answer(r["answer"])) for r in rows("votes.csv")]
    possible = defaultdict(set)
    for paper, criterion_id, answer in votes:
        if criterion_id == criteria[0].id:
            possible[paper.title, paper.abstract].add(answer)
    answers = ask(RecordedCrowd(World(), criteria, votes), papers.values(), criteria[:1])
    for paper, answer in zip(papers.values(), answers, strict=True):
        assert answer in possible.get((paper.title, paper.abstract), {UNCLEAR})
