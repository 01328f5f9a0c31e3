import csv

import pytest

from turkscreen.citations.gold import read_gold
from turkscreen.citations.papers import read_papers
from turkscreen.domain import Answer, Criterion, Gold, Paper
from turkscreen.errors import InputError

CRITERIA = [Criterion("Adults", "Adults?"), Criterion("sleep", "Sleep?")]


@pytest.fixture
def file(tmp_path):
    def write(text):
        path = tmp_path / "input.csv"
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.mark.parametrize("folder", ["citations", "citations/awkward"])
def test_real_exports_are_read(shared_data, folder):
    listing = (shared_data / folder / "expected.csv").read_text(encoding="utf-8")
    for expected in csv.DictReader(listing.splitlines()):
        path = shared_data / folder / expected["file"]
        papers = read_papers(path)
        assert len(papers) == int(expected["records"]), path
        assert sum(bool(p.abstract) for p in papers) == int(expected["with_abstract"]), path
        assert (papers[0].id, papers[0].title) == ("", expected["first_title"])


def test_other_columns_become_fields_in_order(file):
    papers = read_papers(file("Year,ID,Article Title,Abstract Note,DOI\n2020,a,T,A,\n2021,b,,,x\n"))
    assert papers == [
        Paper("a", "T", "A", {"Year": "2020", "DOI": ""}),
        Paper("b", "", "", {"Year": "2021", "DOI": "x"}),
    ]
    assert list(papers[0].fields) == ["Year", "DOI"]


@pytest.mark.parametrize(
    ("text", "paper"),
    [
        ("title\nTea, milk; sugar\n", Paper("", "Tea, milk; sugar", "")),
        ("abstract\nText\n", Paper("", "", "Text")),
        (
            "Title,My search\n\nTitle,Year,DOI\nT,1,d\n",
            Paper("", "T", "", {"Year": "1", "DOI": "d"}),
        ),
        (",Title,Type\n0,T,Abstract\n", Paper("", "T", "", {"column 1": "0", "Type": "Abstract"})),
        ("PT\tTI\tID\tAB\nJ\tT\tsleep\tA\n", Paper("", "T", "A", {"type": "J", "ID": "sleep"})),
        ("id,title,ID\n1,T,sleep\n", Paper("1", "T", "", {"ID": "sleep"})),
        ('title,notes\nT,"x\nTY  - JOUR"\n', Paper("", "T", "", {"notes": "x\nTY  - JOUR"})),
    ],
)
def test_unusual_headers(file, text, paper):
    assert read_papers(file(text)) == [paper]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,title\n1,A\n2,B\n1,C\n", "line 4: the id '1' is also on line 2"),
        ("id,title\n1,A\n,B\n", "line 3: the id is blank"),
        ("id,name\n1,A\n", "no column 'title' or 'abstract'"),
        ("Name,Type\nA,Article\nB,Abstract\nC,Article\n", "no header row"),
        ("title,abstract\n", "no papers"),
        ("TY  - JOUR\nER  - \n", "no record with a title"),
        ("TY  - JOUR\nTI  - A\nER  - \nPMID- 1\nTI  - B\n", "line 4: PubMed text begins"),
        ("@book{a,title={T}}\n@book{b,title={{U}\n@book{c,title={V}}", "line 2: .* braces"),
        ("<xml><records><record><titles>", "broken XML"),
        ('<!DOCTYPE xml [<!ENTITY a "b">]><xml><records/></xml>', "entities"),
        ("<?xml version='1.0'?><PubmedArticleSet/>", "is XML or HTML"),
        ("%0 Journal Article\n%T A\n", "is EndNote tagged text"),
        ("PK\x03\x04", "damaged Excel workbook"),
    ],
)
def test_bad_papers_are_refused(file, text, message):
    with pytest.raises(InputError, match=message):
        read_papers(file(text))


@pytest.mark.parametrize(("yes", "no"), [("YES", "No"), ("y", "N"), ("1", "0"), ("TRUE", "false")])
def test_gold_accepts_spellings_and_joins_repeats(file, yes, no):
    text = (
        f"paper,criterion,answer,explanation\np1,ADULTS,{yes}\np1,sleep,{no}\np1,adults,yes,Why\n"
    )
    assert read_gold(file(text), CRITERIA, {"p1"}) == [
        Gold("p1", "Adults", Answer.YES, "Why"),
        Gold("p1", "sleep", Answer.NO),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("p11,sleep,no", "'p11' is not the id of a paper. The nearest is 'p1'"),
        ("p1,adult,no", "Did you mean 'Adults'"),
        ("p1,adults,unclear", "'unclear' is not a definite answer"),
        ("p1,adults,", "a blank cell"),
        ("p1,sleep,no", "is no on 'sleep' here, but yes on line 2"),
    ],
)
def test_bad_gold_is_refused_with_its_line(file, row, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read_gold(file(f"paper,criterion,answer\np1,sleep,yes\n{row}\n"), CRITERIA, {"p1"})
