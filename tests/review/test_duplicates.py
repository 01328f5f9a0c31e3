import pytest
from hypothesis import given
from hypothesis import strategies as st
from review.lead import write_table

from turkscreen.citations.duplicates import Catalogue
from turkscreen.citations.duplicates_keys import citation
from turkscreen.domain import Paper

TITLE = "Breakfast habits of night-shift tram drivers"
CITED = {"Authors": "Author, A.", "Year": "2020", "Source title": "Example Journal of Nutrition"}
CITED |= {"Volume": "12", "Pages": "101-108", "DOI": "10.5555/example.101"}
FIRST = {"title": TITLE, "abstract": "", **CITED, "Cited by": "1"}
SECOND = {"title": f"{TITLE.upper()}.", "abstract": "We asked them.", "au": "Author A"}
SECOND |= {"doi": "https://doi.org/10.5555/EXAMPLE.101"}


def merged(one, other):
    catalogue = Catalogue()
    catalogue.add(0, citation(one))
    return catalogue.find(citation(other)) is not None


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Part I", "Part II", False),
        ("Study-p1", "Study-p2", False),
        ("in men", "in women", False),
        ("and vitamin A", "and vitamin", False),
        ("microvascular", "macrovascular", False),
        ("hypertension", "hypotension", False),
        ("HER2+", "HER2-", False),
        ("aged <65", "aged >65", False),
        ("aged <65", "aged &lt; 65", True),
        ("", "Erratum", False),
        ("randomised", "randomized", True),
        ("with anaemia", "with anemia [Review]", True),
        ("TNF-\N{GREEK SMALL LETTER ALPHA}", "<i>TNF</i> alpha", True),
    ],
)
def test_titles_decide_when_all_else_agrees(one, other, same):
    assert merged(*(Paper("", f"{TITLE}: {end}", "", CITED) for end in (one, other))) == same


@pytest.mark.parametrize(
    "other",
    [
        {},
        CITED | {"DOI": "10.5555/other"},
        CITED | {"DOI": "", "Pages": "S40"},
        CITED | {"Authors": "Writer, B."},
        {"Authors": "Author, A.", "Year": "2020", "type": "CONF"},
        {"Authors": "Author, A.", "Year": "2020", "Item Type": "thesis"},
    ],
)
def test_a_title_is_no_proof(other):
    assert not merged(Paper("", TITLE, "", CITED), Paper("", TITLE, "", other))


@pytest.mark.parametrize(
    ("pages", "abstract", "same"),
    [
        ("", "", False),
        ("1", "They ate nothing. " * 20, False),
        ("1", "We asked them. " * 20, True),
    ],
)
def test_another_issue_needs_the_same_page_and_abstract(pages, abstract, same):
    cited = CITED | {"DOI": "", "Pages": pages}
    first = Paper("", TITLE, "We asked them. " * 20, cited | {"Issue": "1"})
    assert merged(first, Paper("", TITLE, abstract, cited | {"Issue": "7"})) == same


@given(st.text(), st.lists(st.integers(0, 9999), min_size=2, max_size=2, unique=True))
def test_titles_that_differ_in_a_number_stay_apart(text, numbers):
    assert not merged(*(Paper("", f"{n} {TITLE} {text}", "", CITED) for n in numbers))


@pytest.mark.parametrize(("blanked", "share"), [((), 0.995), (("doi", "abstract"), 0.95)])
def test_a_real_search_loses_no_paper(shared_data, request, monkeypatch, blanked, share):
    monkeypatch.syspath_prepend(request.config.rootpath)
    from benchmarks.duplicates import score

    total, missed, lost = score(shared_data / "duplicates" / "records.csv", blanked)
    assert lost == 0
    assert 1 - missed / total >= share


def test_a_merge_is_listed_lends_its_abstract_and_is_undone_for_good(lead):
    assert "1 have no abstract" in lead.add_papers(FIRST).stderr
    assert lead.decisions()["19"]["decision"] == "expert"
    second = write_table(lead.folder / "second.csv", [SECOND])
    assert "0 added, 1 duplicates" in lead("import", second).stderr
    assert lead.decisions()["19"]["decision"] == "open"
    assert "1 already" in lead("import", second).stderr
    assert "1 already" in lead.add_papers(FIRST | {"Cited by": "7"}).stderr
    [row] = lead.table("duplicates")
    assert (row["merged_into"], row["source"], row["au"]) == ("19", "second.csv", "Author A")
    assert "DOI" in row["reason"]

    assert "99" in lead("unmerge", row["record"], 99, exits=2).stderr
    lead("unmerge", row["record"])
    assert "1 already" in lead("import", second).stderr
    assert lead.table("duplicates") == []
    assert [lead.decisions()[id_]["abstract"] for id_ in ("19", "20")] == ["", "We asked them."]


def test_duplicates_can_be_kept(lead):
    file = write_table(lead.folder / "twice.csv", [FIRST, FIRST])
    assert "2 added" in lead("import", "--keep-duplicates", file).stderr


def test_a_merged_id_reaches_its_paper_and_text_with_votes_stays(lead):
    short, long = (FIRST | {"id": id_, "abstract": id_} for id_ in ("a", "bb"))
    lead.add_papers(short, long)
    assert "2 already" in lead.add_papers(short, long).stderr
    assert "'bb'" in lead.add_gold(("a", "mice", "no"), ("bb", "mice", "yes"), exits=2).stderr
    lead.add_gold(("bb", "mice", "no"))
    assert "0 added, 1 corrected" in lead.add_gold(("a", "mice", "yes")).stderr
    vote = {"paper": "bb", "criterion": "adults", "worker": "w", "answer": "yes"}
    lead("votes", write_table(lead.folder / "votes.csv", [vote]))
    lead("label", write_table(lead.folder / "labels.csv", [{"paper": "bb", "include": "yes"}]))
    lead.add_papers(FIRST | {"id": "c", "abstract": "The longest of all."})
    assert [row["paper"] for row in lead.table("votes")] == ["a"]
    assert (lead.decisions()["a"]["decision"], lead.decisions()["a"]["abstract"]) == (
        "include",
        "bb",
    )
