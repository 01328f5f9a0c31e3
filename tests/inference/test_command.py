import csv
import io

import pytest
from click.testing import CliRunner

from turkscreen.api import aggregating
from turkscreen.citations.votes import read_votes
from turkscreen.cli.aggregating import MODEL_NAMES, aggregate
from turkscreen.cli.group import main
from turkscreen.inference.aggregate import MODELS

HEADER = "paper,criterion,worker,answer"
EXPORT = f"""{HEADER},counted,note,submitted,origin
p1,rct,a,yes,1,,,sandbox
p1,rct,cheat,no,0,the worker failed the test,,sandbox
p1,rct,b,,0,no valid answer,,sandbox
g1,rct,a,no,0,gold,,sandbox
g1,rct,cheat,yes,0,gold,,sandbox
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(votes, *options, gold=None):
        (tmp_path / "votes.csv").write_text(votes)
        if gold:
            (tmp_path / "gold.csv").write_text(gold)
            options += ("--gold", "gold.csv")
        return CliRunner().invoke(main, [aggregate.name, "votes.csv", *options])

    return run


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def answers(result):
    assert result.exit_code == 0, result.output
    return [(row["paper"], row["criterion"], row["answer"]) for row in rows(result.stdout)]


def test_the_command_offers_every_model():
    assert tuple(MODELS) == MODEL_NAMES


@pytest.mark.parametrize("model", MODELS)
def test_every_question_gets_a_row_in_the_order_of_the_file(run, model):
    votes = f"{HEADER}\nz,rct,a,yes\nz,RCT,b,Yes\na,rct,a,unclear\nz,age,a,yes\nz,age,b,no\n"
    tie = run(f"{HEADER}\nz,age,a,yes\nz,age,b,no\n", "--model", model)
    assert tie.stdout.splitlines() == ["paper,criterion,answer,p_yes", "z,age,unclear,0.5"]
    labels = answers(run(votes, "--model", model))
    assert labels[:2] == [("z", "rct", "yes"), ("a", "rct", "unclear")]
    assert [label[:2] for label in labels[2:]] == [("z", "age")]


def test_crowd_kits_columns_and_gold(run):
    votes = "task,worker,label\nt1,a,1\nt1,b,1\nt2,a,0\nt2,b,0\nt3,a,1\n"
    result = run(votes, gold="task,true_label\nt3,0\nt9,1\n")
    assert answers(result) == [("t1", "", "yes"), ("t2", "", "no"), ("t3", "", "no")]
    assert "not in the votes file, left out: 1" in result.stderr


def test_only_a_workers_first_answer_counts(run):
    result = run("paper,worker,answer\np,a,no\np,a,yes\np,a,yes\nq,a,unclear\nq,a,yes\n")
    assert answers(result) == [("p", "", "no"), ("q", "", "unclear")]
    assert "one question, left out: 3" in result.stderr


def test_an_exports_uncounted_votes_are_left_out(run):
    result = run(EXPORT)
    assert answers(result) == [("p1", "rct", "yes"), ("g1", "rct", "unclear")]
    assert "not counted, left out: 4" in result.stderr
    assert "rehearsal" in result.stderr


def test_with_gold_an_exports_tests_anchor_the_workers_who_count(run, tmp_path):
    result = run(EXPORT, "--workers", "w.csv", gold="paper,criterion,answer\ng1,RCT,no\n")
    assert answers(result) == [("p1", "rct", "yes"), ("g1", "rct", "no")]
    assert [(r["worker"], r["votes"]) for r in rows((tmp_path / "w.csv").read_text())] == [
        ("a", "2")
    ]


def test_the_workers_file_tells_good_from_bad_and_holds_no_formula(run, tmp_path):
    lines = [f"{HEADER},group"]
    for n in range(40):
        lines += [f"={n},rct,{name},{n % 2},staff" for name in "abc"] + [f"={n},rct,@lazy,1,"]
    assert answers(run("\n".join(lines), "--workers", "w.csv"))[1] == ("'=1", "rct", "yes")
    good, *_, lazy = rows((tmp_path / "w.csv").read_text())
    assert [(row["worker"], row["group"]) for row in (good, lazy)] == [
        ("a", "staff"),
        ("'@lazy", ""),
    ]
    assert float(lazy["specificity_high"]) < 0.5 < float(good["specificity_low"])


@pytest.mark.parametrize(
    ("votes", "gold", "message"),
    [
        (f"{HEADER}\n", None, "has no votes"),
        ("paper,answer\np,yes\n", None, "no column 'worker'"),
        (f"{HEADER}\np,c,a,yes\np,c,b,2\n", None, "line 3: in column 'answer', '2' is not"),
        (f"{HEADER}\np,c,a,\n", None, "line 2: the answer is blank"),
        (f"{HEADER}\np,c,,yes\n", None, "line 2: in column 'worker'"),
        (f"{HEADER}\np,,a,yes\n", None, "line 2: in column 'criterion'"),
        (f"{HEADER},counted\np,c,a,yes,maybe\n", None, "line 2: in column 'counted'"),
        (f"{HEADER},group\np,c,a,yes,x\nq,c,a,no,y\n", None, "line 3: worker 'a' is in group 'y'"),
        (f"{HEADER}\np,c,a,yes\n", "paper,answer\np,yes\n", "no column 'criterion'"),
        (f"{HEADER}\np,c,a,yes\n", "paper,criterion,answer\nq,c,yes\n", "answers no question"),
        (f"{HEADER}\np,c,a,yes\n", "paper,criterion,answer\np,c,1\np,c,0\n", "contradicts line 2"),
        (HEADER + "".join(f"\np,c{n},a,1" for n in range(101)), None, "criteria is 101"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(run, tmp_path, votes, gold, message):
    result = run(votes, "--workers", "w.csv", gold=gold)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not (tmp_path / "w.csv").exists()


def test_the_input_is_never_overwritten(run, tmp_path):
    assert run(EXPORT, "--workers", "./votes.csv").exit_code == 2
    assert (tmp_path / "votes.csv").read_text() == EXPORT


def test_a_real_recording_is_labelled_much_as_by_its_majority(shared_data):
    path = shared_data / "reviews" / "appendicitis" / "votes.csv"
    ours, majority = (
        aggregating.aggregate_votes(path, m).fit.p for m in ("correlated", "majority")
    )
    assert len(read_votes(path).workers) == 21
    assert ((ours > 0.5) == (majority > 0.5)).mean() > 0.9
