"""Reads a task page as a worker does: by what it shows, with no knowledge of who made it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import lxml.html
from lxml import etree

from turkscreen.domain import Criterion, Paper
from turkscreen.markets.page_text import readable, shown_abstract, shown_title

_RADIO_NAME = etree.XPath("string(.//input[translate(@type, 'RADIO', 'radio') = 'radio']/@name)")
_MARKED = etree.XPath(".//*[@class][contains(concat(' ', normalize-space(@class), ' '), $name)]")
_BODY_TEXT = etree.XPath(".//text()[not(ancestor::legend or ancestor::label)]")


class ShownPaper(NamedTuple):
    """A paper's text with no white space, which is the same in the review and on any page."""

    title: str
    abstract: str


@dataclass(frozen=True)
class Question:
    """One group of radio buttons. `criterion` is None if its wording is unknown."""

    field: str
    paper: ShownPaper
    criterion: str | None


def as_shown(paper: Paper) -> ShownPaper:
    return _as_shown(paper.title, paper.abstract)


class PageReader:
    """Finds the questions on a page. Knowing `papers` helps where abstracts are not marked."""

    def __init__(self, criteria: Sequence[Criterion], papers: Iterable[ShownPaper]) -> None:
        self._criteria = {_squash(readable(c.question)): c.id for c in criteria}
        self._abstracts: dict[str, list[str]] = {}
        for paper in papers:
            self._abstracts.setdefault(paper.title, []).append(paper.abstract)

    def questions(self, html: str) -> Iterator[Question]:
        document = lxml.html.document_fromstring(f"<html>{html}")  # lxml refuses an empty page
        etree.strip_elements(document, "head", "script", "style", etree.Comment, with_tail=False)
        for fieldset in document.iter("fieldset"):
            field = str(_RADIO_NAME(fieldset))
            if field and fieldset.find(".//fieldset") is None:
                paper = self._paper(fieldset)
                yield Question(field, paper, self._criterion(fieldset, paper))

    def _paper(self, fieldset: lxml.html.HtmlElement) -> ShownPaper:
        title = _squash(fieldset.xpath("string(legend)"))
        abstract = _marked_text(fieldset, "abstract")
        if abstract is None:
            blocks = [_squash(text) for text in _BODY_TEXT(fieldset)]
            body = "".join(blocks)
            known = [text for text in self._abstracts.get(title, ()) if text in body]
            prose = [block for block in blocks if block not in self._criteria]
            abstract = max(known or prose, key=len, default="")
        return ShownPaper(title, abstract)

    def _criterion(self, fieldset: lxml.html.HtmlElement, paper: ShownPaper) -> str | None:
        asked = _marked_text(fieldset, "question")
        if asked is not None:
            return self._last_question(asked)
        # A title or an abstract may itself quote a criterion's question.
        text = _squash(fieldset.text_content())
        text = text.replace(paper.abstract, "", 1).replace(paper.title, "", 1)
        return self._last_question(text) or self._last_question(
            _squash("".join(fieldset.xpath("preceding::text()[not(ancestor::fieldset//input)]")))
        )

    def _last_question(self, text: str) -> str | None:
        """The criterion whose question ends last in `text`; the longer, if one holds another."""
        found = [
            (start + len(question), len(question), criterion)
            for question, criterion in self._criteria.items()
            if (start := text.rfind(question)) >= 0
        ]
        return max(found)[2] if found else None


@lru_cache(maxsize=4096)  # a recording names each paper once for every vote
def _as_shown(title: str, abstract: str) -> ShownPaper:
    paper = Paper("", title, abstract)
    return ShownPaper(_squash(shown_title(paper)), _squash(shown_abstract(paper)))


def _squash(text: str) -> str:
    return "".join(text.split())


def _marked_text(fieldset: lxml.html.HtmlElement, css_class: str) -> str | None:
    marked = _MARKED(fieldset, name=f" {css_class} ")
    return _squash("".join(part.text_content() for part in marked)) if marked else None
