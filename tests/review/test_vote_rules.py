"""Decisions derive from the raw answers, one person has one vote, and doubt keeps a paper."""

from collections import Counter

from review.by_hand import HONEST, play, work
from review.lead import CRITERIA, paper, truth, write_table

from turkscreen.api import Review


def crowd_decisions(lead):
    return {name: row for name, row in lead.decisions().items() if name.startswith("p")}


def test_correcting_gold_reopens_papers_and_correcting_it_back_restores_the_votes(lead, sandbox):
    play(lead, sandbox)
    decided, votes = crowd_decisions(lead), lead.table("votes")
    assert [n for n, row in decided.items() if row["decision"] == "exclude"] == ["p1", "p3", "p5"]
    raw = lead.query("SELECT answers, raw FROM submissions")

    gold = [(f"g{n}", c.id) for n in range(12) for c in CRITERIA]
    flip = {"yes": "no", "no": "yes"}
    said = lead.add_gold(*((*question, flip[truth(*question)]) for question in gold)).stderr
    assert "0 added, 24 corrected" in said
    assert "6 papers rested on votes that no longer count" in said
    assert set(lead.standings().values()) == {"failed"}
    assert {row["decision"] for row in crowd_decisions(lead).values()} == {"open"}
    assert not lead.status()["finished"]

    lead.add_gold(*((*question, truth(*question)) for question in gold))
    assert lead.table("votes") == votes
    assert lead.query("SELECT answers, raw FROM submissions") == raw
    history = lead.query("SELECT decision FROM decision_log WHERE paper = 1 ORDER BY id")
    assert history == [("exclude",), ("open",), ("exclude",)]

    assert "1 added" in lead.add_gold(("p0", "mice", "yes")).stderr
    row = lead.decisions()["p0"]
    assert (row["decision"], row["reason"], row["decided_by"]) == ("exclude", "mice", "gold")


def test_one_person_cannot_exclude_a_paper_however_often_they_come(lead, sandbox):
    lead.set(strategy={"votes": 1, "exclude_threshold": 0.51}, marketplace={"idle_hours": 24})
    for _ in range(30):
        if "Finished" in lead("run", "--once").stderr:
            break
        work(sandbox, {"AALONE": truth})
        sandbox.advance(5 * 3600)
    decisions = crowd_decisions(lead)
    assert max(int(row["adults_no"]) for row in decisions.values()) == 1
    assert {row["decision"] for row in decisions.values()} <= {"include", "expert"}


def test_a_question_met_again_is_one_vote_and_gold_met_again_is_no_test(newcomer, sandbox):
    lead = newcomer.prepare(papers=12, gold=6)
    seen = Counter()

    def right_only_at_first_sight(name, criterion):
        seen[name, criterion] += 1
        answer = truth(name, criterion)
        return answer if seen[name, criterion] == 1 else {"yes": "no", "no": "yes"}[answer]

    play(lead, sandbox, {"AFICKLE": right_only_at_first_sight} | HONEST)
    assert max(times for (name, _), times in seen.items() if name.startswith("g")) > 1
    [fickle] = [row for row in lead.table("workers") if row["worker"] == "AFICKLE"]
    assert (fickle["standing"], fickle["gold_wrong"]) == ("admitted", "0")
    assert int(fickle["gold_right"]) == sum(name.startswith("g") for name, _ in seen)
    counted = [row for row in lead.table("votes") if row["counted"] == "1"]
    assert len({(v["paper"], v["criterion"], v["worker"]) for v in counted}) == len(counted)
    assert len(counted) == lead.status()["votes"]


def test_unclear_answers_and_missing_abstracts_go_to_the_experts(lead, sandbox):
    bare = write_table(lead.folder / "bare.csv", [paper("p7") | {"abstract": " "}])
    assert Review(lead.folder).import_papers(bare)[0].without_abstract == 1

    def unsure_of_p1(name, criterion):
        return "unclear" if name == "p1" else truth(name, criterion)

    play(lead, sandbox, dict.fromkeys(HONEST, unsure_of_p1))
    decisions = lead.decisions()
    assert (decisions["p1"]["decision"], decisions["p1"]["included"]) == ("expert", "")
    assert int(decisions["p1"]["adults_unclear"]) >= 3
    assert (decisions["p7"]["decision"], decisions["p7"]["reason"]) == ("expert", "no abstract")
    assert not any("Study-p7" in hit["Question"] for hit in sandbox.books().hits)
    for name in ("p3", "p5"):
        assert (decisions[name]["decision"], decisions[name]["reason"]) == ("exclude", "adults")
        assert int(decisions[name]["adults_no"]) >= 2

    lead.set(strategy={"min_votes_to_exclude": 9})
    assert lead.decisions()["p3"]["decision"] != "exclude"
