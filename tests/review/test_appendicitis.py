"""A real review's text, with recorded answers, through the sandbox and boto3."""

import csv


def test_every_paper_gets_a_decision(newcomer, shared_data):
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
