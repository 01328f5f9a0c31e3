"""What a record says about which paper it is, freed from how its database writes it."""

import html
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from turkscreen.domain import Paper

_SYNONYMS = {
    "authors": "authors author authornames authorfullnames au",
    "year": "year publicationyear pubyear yearpublished py publicationdate date",
    "journal": "journal sourcetitle publicationtitle journalbook journalname so source",
    "volume": "volume vol vl",
    "issue": "issue is",
    "kind": "type itemtype documenttype publicationtype",
    "pages": "pages page pagination pagestart startpage firstpage bp",
    "doi": "doi di doilink",
    "pmid": "pmid pubmedid medlinepmid pm",
}
_GREEK = {
    code: f" {unicodedata.name(chr(code)).split()[-1].lower()} "
    for code in range(ord("\N{GREEK SMALL LETTER ALPHA}"), ord("\N{GREEK SMALL LETTER OMEGA}") + 1)
}
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_MARKUP = re.compile(r"</?(?:i|b|em|sub|sup|inf)>", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+|\d+")
# A sign can be all that tells two titles apart: "HER2+ tumours" and "HER2- tumours".
_SIGNED_WORD = re.compile(r"[^\W\d_]+|\d+|\+|[<>\u2264\u2265](?=[\s=]*\d)")
_INDEXERS_NOTE = re.compile(
    r"(?<=\S)\s*\[(?:review|\d+ refs|(?:article )?in \w+|\w+(?:ese|ish|ian)|french|german|dutch|"
    r"korean|czech|erratum appears[^\]]*)\]",
    re.IGNORECASE,
)
_YEAR = re.compile(r"\b(?:1[6-9]|20)\d\d\b")
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_NUMBER = re.compile(r"0*(\d+)")
# Spreadsheets turn the pages 1-4 into a date, and a supplement's number can pass for a volume.
_DATE = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_JOURNALS_TAIL = re.compile(r"[(:=\[]|\. Conference")
_TALK_OR_THESIS = re.compile(r"conf|cpaper|abst|proceedings|\bthes|dissertation", re.IGNORECASE)
_NOBODY = re.compile(r"\W*(?:anon(?:ymous)?\W*$|no author)", re.IGNORECASE)
_NO_NAME = frozenset({"and", "et", "al", "van", "von", "der", "den", "de"})
FILLERS = frozenset({"a", "an", "the", "of", "and", "in", "on", "for"})


class Citation(NamedTuple):
    """Blank, or 0, where the record does not say. `named` records came with an id."""

    title: str
    letters: str
    abstract: str
    authors: tuple[str, ...]
    year: int
    journal: tuple[str, ...]
    volume: str
    issue: str
    talk_or_thesis: bool
    page: str
    doi: str
    pmid: str
    named: bool


def citation(paper: Paper) -> Citation:
    authors, year, journal, volume, issue, kind, pages, doi, pmid = _cited_as(paper)
    names = [] if _NOBODY.match(authors) else words(authors[:60])
    title = _SIGNED_WORD.findall(_plain(_INDEXERS_NOTE.sub("", paper.title)))
    return Citation(
        " ".join(title),
        "".join(title),
        paper.abstract,
        tuple(w for w in names if len(w) > 1 and w not in _NO_NAME),
        int(found[0]) if (found := _YEAR.search(year)) else 0,
        _journal(journal),
        "" if ")" in volume and "(" not in volume else _first_number(volume),
        "" if _DATE.search(issue) else _first_number(issue),
        bool(_TALK_OR_THESIS.search(kind)),
        "" if _DATE.search(pages) else _first_number(pages),
        found[0].rstrip(".,;") if (found := _DOI.search(unquote(doi).lower())) else "",
        _first_number(pmid),
        bool(paper.id),
    )


def fingerprint(paper: Paper) -> int:
    """The same for one database's record in every export, though its citation count moves."""
    filled = {name: value for name, value in paper.fields.items() if value}
    authors, *_, doi, pmid = cited_as = _cited_as(paper)
    if authors or doi or pmid:
        return hash((paper.title, paper.abstract, cited_as, frozenset(filled)))
    return hash((paper.title, paper.abstract, frozenset(filled.items())))


def words(text: str) -> list[str]:
    return _WORD.findall(_plain(text))


def _plain(text: str) -> str:
    text = _MARKUP.sub("", html.unescape(text))
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKD", text).casefold().translate(_ACCENTS).translate(_GREEK)


def _cited_as(paper: Paper) -> tuple[str, ...]:
    fields = paper.fields
    return tuple(next(filter(None, map(fields.get, names)), "") for names in _columns(*fields))


@lru_cache(maxsize=4096)
def _columns(*names: str) -> list[list[str]]:
    """For each part of a citation, the fields that may hold it, best first."""
    by_key = {"".join(words(name)): name for name in reversed(names)}
    return [[by_key[key] for key in keys.split() if key in by_key] for keys in _SYNONYMS.values()]


@lru_cache(maxsize=4096)
def _journal(name: str) -> tuple[str, ...]:
    return tuple(word for word in words(_JOURNALS_TAIL.split(name)[0]) if word not in FILLERS)


def _first_number(text: str) -> str:
    return found[1] if (found := _NUMBER.search(text)) else ""
