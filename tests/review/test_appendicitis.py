"""A real review's text, with recorded answers, through the sandbox and boto3."""

import csv

from review.lead import write_table


def test_every_paper_gets_a_decision_and_the_experts_come_to_an_end(newcomer, shared_data):
    recording = shared_data / "reviews" / "appendicitis"
    newcomer("init", ".", "--recording", recording)
    newcomer("import", recording / "papers.csv")
    newcomer("gold", recording / "gold.csv")
    newcomer("run")
    newcomer("export", "-o", newcomer.folder / "decisions.csv")

    with (newcomer.folder / "decisions.csv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert len(rows) == 1664
    assert {row["decision"] for row in rows} <= {"include", "exclude", "expert"}
    assert sum(row["decided_by"] == "crowd" for row in rows) > 1500
    assert sum(row["decision"] == "exclude" for row in rows) > 400
    status = newcomer.status()
    assert (status["finished"], status["title"]) == (True, "appendicitis")
    [(spent,)] = newcomer.query("SELECT spent FROM market", file="sandbox.db")
    assert round(100 * status["money"]["spent"]) == spent

    with (recording / "truth.csv").open(encoding="utf-8", newline="") as stream:
        truth = {row["paper"]: row["include"] for row in csv.DictReader(stream)}
    while queue := newcomer.table("queue"):
        labels = [{"paper": row["paper"], "include": truth[row["paper"]]} for row in queue]
        newcomer("label", write_table(newcomer.folder / "labels.csv", labels))
    assert newcomer.status()["finished"]
    decisions = newcomer.decisions()
    kept = [decisions[paper]["decision"] != "exclude" for paper in truth if truth[paper] == "1"]
    assert sum(kept) > 0.9 * len(kept)
    assert sum(row["decided_by"] == "expert" for row in decisions.values()) < len(decisions) / 2
