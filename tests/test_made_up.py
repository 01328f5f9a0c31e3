import re
from collections import Counter

import pytest

from turkscreen.domain import Answer
from turkscreen.errors import InputError
from turkscreen.rehearsal.made_up import write_made_up_review
from turkscreen.rehearsal.recording import read_recording


def made_up(folder, **options):
    write_made_up_review(folder, **options)
    return read_recording(folder)


@pytest.mark.parametrize(("papers", "least_gold"), [(20, 3), (200, 10), (3000, 10)])
def test_it_is_a_recording_fit_to_screen(tmp_path, papers, least_gold):
    review = made_up(tmp_path / "new", papers=papers)
    assert len({paper.title for paper in review.papers}) == papers
    assert sum(review.include.values()) == papers // 5
    for paper, kept in review.include.items():
        assert kept == all(review.truth[paper, c.id] == Answer.YES for c in review.criteria)

    blank = {paper.id for paper in review.papers if not paper.abstract}
    assert len(blank) == 2
    for gold in review.gold:
        assert gold.explanation and gold.paper not in blank
        assert gold.answer == review.truth[gold.paper, gold.criterion]
    counts = Counter((gold.criterion, gold.answer) for gold in review.gold)
    assert len(counts) == 6 and min(counts.values()) >= least_gold


def test_the_abstract_decides_each_criterion(tmp_path):
    review = made_up(tmp_path)
    for paper in (paper for paper in review.papers if paper.abstract):
        youngest, oldest = map(int, re.search(r"(\d+) to (\d+)", paper.abstract).groups())
        assert (youngest >= 18) == (oldest >= 18)
        reading = {
            "adults": youngest >= 18,
            "exercise": re.search("walked|swam|danced|squats|rode|jogged|sprinted", paper.abstract),
            "sleep": re.search("sleep|insomnia|night waking", paper.abstract),
        }
        for criterion, met in reading.items():
            assert review.truth[paper.id, criterion] == (Answer.YES if met else Answer.NO)


def test_the_seed_fixes_the_review(tmp_path):
    assert made_up(tmp_path / "a") == made_up(tmp_path / "b") != made_up(tmp_path / "c", seed=1)


def test_too_few_papers_are_refused_before_writing(tmp_path):
    with pytest.raises(InputError, match="Ask for 20 to"):
        write_made_up_review(tmp_path, papers=5)
    assert not list(tmp_path.iterdir())
