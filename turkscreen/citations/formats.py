"""Telling citation formats apart by their content."""

import re
from collections.abc import Iterator
from pathlib import Path

from turkscreen.citations.medline import read_medline
from turkscreen.citations.ris import read_ris
from turkscreen.citations.web_of_science import read_web_of_science
from turkscreen.domain import Paper
from turkscreen.errors import InputError

_RIS, _MEDLINE, _BIBTEX, _WEB_OF_SCIENCE = "RIS", "PubMed text", "BibTeX", "Web of Science text"
_ENDNOTE = re.compile(r"\s*(<[?!][^>]*>[\s\]>]*)*(<xml[^>]*>\s*)?<records\b")
_FIRST_LINES = {
    _RIS: r"TY[ \t\xa0]+[-\u2013\u2014]\s|T[I1]  - (?=(?s:.){0,20000}?[\r\n]ER  -)",
    _MEDLINE: r"PMID- *\d",
    _BIBTEX: r"@[A-Za-z]+ *[{(](?=[^=]{0,500}=)",
    _WEB_OF_SCIENCE: r"PT [A-Z] *[\r\n]+[A-Z][A-Z0-9] ",
}
_STARTS = {n: re.compile(rf"\n[ \t\ufeff]*(?:{line})") for n, line in _FIRST_LINES.items()}


def find_records(text: str) -> dict[str, int]:
    """Where the first record of each tagged format begins, for the formats in the text."""
    lines = "\n" + text.replace("\r", "\n")
    return {
        name: found.start() for name, start in _STARTS.items() if (found := start.search(lines))
    }


def is_endnote(text: str) -> bool:
    return bool(_ENDNOTE.match(text[:2000]))


def read_records(path: Path, text: str, starts: dict[str, int]) -> Iterator[Paper]:
    name, *others = sorted(starts, key=starts.__getitem__)
    if others:
        line = text.count("\n", 0, starts[others[0]]) + 1
        raise InputError(
            f"{path}, line {line}: {others[0]} begins here, in a file of {name}. "
            "Save each format in a file of its own."
        )
    if name == _BIBTEX:
        from turkscreen.citations.bibtex import read_bibtex

        return read_bibtex(path, text)
    return {_RIS: read_ris, _MEDLINE: read_medline, _WEB_OF_SCIENCE: read_web_of_science}[name](
        text
    )
