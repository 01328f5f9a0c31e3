"""The report, as a lead gets it."""

import csv
import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from review.lead import Lead, paper, write_table

from turkscreen.api import Review
from turkscreen.domain import Paper
from turkscreen.reports.flow import read_flow
from turkscreen.store.database import Store
from turkscreen.store.duplicates import add_duplicates
from turkscreen.store.labels import StoredLabel, add_labels
from turkscreen.store.papers import add_papers

FATES = [
    None,
    *[("include", "", by) for by in ("crowd", "gold", "expert")],
    *[("exclude", why, by) for why in ("a", "removed") for by in ("crowd", "gold", "expert")],
    ("expert", "no_abstract", "rule"),
]


@settings(max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("xyz"), st.sampled_from(FATES), st.integers(0, 2))))
def test_the_counts_add_up(tmp_path_factory, records):
    store = Store(tmp_path_factory.mktemp("flow") / "review.db")
    with store.transaction():
        for n, (source, fate, copies) in enumerate(records):
            add_papers(store, source, [Paper(f"p{n}", "Title", "Text", {})])
            add_duplicates(store, "y", [(n, "same", Paper("", "Title", "", {}))] * copies)
            if fate:
                store.execute("INSERT INTO decisions VALUES (?, ?, ?, 0.5, ?, 0)", n, *fate)
            if fate and fate[2] == "expert":
                add_labels(store, "file", [(n, StoredLabel(fate[0] == "include", fate[1]))] * 2)
    flow = read_flow(store, ["a", "b"])
    store.close()
    fates = Counter(fate and fate[0] for _, fate, _ in records)
    assert flow.identified.total() - flow.duplicates == flow.screened == len(records)
    assert flow.excluded.total() + flow.open + flow.sought.total() == flow.screened
    assert (flow.excluded.total(), flow.open) == (fates["exclude"], fates[None])


def test_a_rehearsal_is_marked_everywhere_and_names_nobody(lead):
    lead("run")
    lead("report")
    parts = {path.name: path.read_text("utf-8") for path in (lead.folder / "report").iterdir()}
    assert len(parts) == 6
    for name, text in parts.items():
        if name != "closest-exclusions.csv" or len(text.splitlines()) > 1:
            assert "rehearsal" in text.lower(), name
        assert not [worker for worker in lead.standings() if worker in text]
    log, status = list(csv.DictReader(parts["vote-log.csv"].splitlines())), lead.status()
    assert sum(row["counted"] == "1" for row in log) == status["votes"]
    assert len({row["voter"] for row in log}) == len(lead.standings())
    assert f"Total spent,{status['money']['spent']:.2f}" in parts["costs.csv"]
    assert f"Records excluded (n = {status['papers']['exclude']})" in parts["prisma.svg"]


@pytest.mark.parametrize("strategy", ["adaptive", "sm", "m-runs", "single-run"])
def test_the_methods_tell_what_happened(lead, strategy):
    lead.set(strategy={"name": strategy})
    said = [("ann", "no"), ("bob", "no"), ("cy", "yes")]
    votes = [{"paper": "p1", "criterion": "adults", "worker": w, "answer": a} for w, a in said]
    lead("votes", write_table(lead.folder / "votes.csv", votes))
    text = Review(lead.folder).report().with_name("methods.txt").read_text("utf-8")
    assert "3 votes from 3 screeners on 1 record" in text
    assert "33.3% agreed" in text
    assert {"sm": "multi-run"}.get(strategy, strategy) in text
    assert not re.search("REHEARSAL|entry test", text)


def test_status_says_when_the_report_is_stale(lead):
    label = write_table(lead.folder / "labels.csv", [{"paper": "p1", "include": "no"}])
    for change in (
        lambda: lead.add_papers(paper("p9")),
        lambda: lead("label", label),
        lambda: lead.set(strategy={"votes": 5}),
    ):
        lead("report")
        assert "stale" not in lead.attention().replace(str(lead.folder), "")
        change()
        assert "is stale" in lead.attention()


def test_bad_requests_are_refused(lead, tmp_path):
    assert "Name a folder" in lead("report", "-o", lead.folder / "gold.csv", exits=2).output
    empty = Lead(tmp_path)
    empty.set()
    assert "nothing to report" in empty("report", exits=2).output
    assert not (tmp_path / "report").exists()


def test_names_stay_text_and_fit_their_boxes(lead, browser):
    lead.set(title="<b>Bold</b>")
    names = ["W" * 150, "<b>&\x01", "検索" * 30, "a long name " * 12, *map(str, range(12))]
    files = [write_table(lead.folder / f"{x}.csv", [paper(f"s{n}")]) for n, x in enumerate(names)]
    lead("import", *files)
    path = Review(lead.folder).report()
    assert "<b>&" in "".join(ElementTree.parse(path.with_name("prisma.svg")).getroot().itertext())
    with browser.new_page() as page:
        page.goto(path.as_uri())
        assert page.inner_text("h1") == "<b>Bold</b>"
        sizes = page.eval_on_selector_all(
            ".box",
            "all => all.map(g => [g, g.firstElementChild].map(e => e.getBBox())"
            ".map(b => [Math.round(b.width), Math.round(b.height)]))",
        )
    assert len(sizes) == 9
    assert all(whole == frame for whole, frame in sizes)
