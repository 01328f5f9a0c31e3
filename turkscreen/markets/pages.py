"""Task pages: the HTML form that a worker fills in, and the answers that it posts."""

import itertools
import re
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import jinja2
import lxml.html
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from turkscreen.domain import Answer, Paper, TaskPage
from turkscreen.errors import InputError
from turkscreen.markets.page_text import ascii_page, shown_abstract, shown_title

_ANSWERS = {answer.value: answer for answer in Answer}
_CURE = "Correct the template, or remove it to use the built-in one."


class PageRenderer:
    """Renders the packaged templates, or those of the same name in the folder `overrides`."""

    def __init__(self, overrides: Path | None = None, *, reload: bool = True) -> None:
        packaged = jinja2.PackageLoader("turkscreen.templates", "")
        self._overrides = _OverrideLoader([overrides] if overrides else [])
        self._environment = SandboxedEnvironment(
            loader=jinja2.ChoiceLoader(
                [self._overrides, packaged, jinja2.PrefixLoader({"default": packaged})]
            ),
            autoescape=True,
            auto_reload=reload,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
        )

    def render(self, page: TaskPage) -> str:
        """One self-contained ASCII document. Raises InputError if an override is broken."""
        html = ascii_page(self.render_template("task.html", _variables(page)))
        if self._overrides.used:
            self._require_fields(html, page)
        return html

    def render_on_site(
        self, page: TaskPage, keywords: Sequence[str], variables: Mapping[str, object]
    ) -> str:
        """The same page with the worker site's transport, and `keywords` highlighted."""
        html = self.render_template("site/task.html", {**variables, **_variables(page, keywords)})
        if self._overrides.used:
            self._require_fields(html, page, hidden=("csrf", "lease"))
        return html

    def render_template(self, name: str, variables: Mapping[str, object]) -> str:
        try:
            return self._environment.get_template(name).render(variables)
        except Exception as error:  # a template can raise anything
            if isinstance(error, InputError) or not self._overrides.used:
                raise
            raise InputError(f"{self._place(error)}: {_cause(error)}. {_CURE}") from error

    def _place(self, error: Exception) -> str:
        # Jinja puts each template's file and line into the traceback, for syntax errors too.
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            if frame.filename in self._overrides.used:
                return f"{frame.filename}, line {frame.lineno}"
        return self._overrides.names()

    def _require_fields(self, html: str, page: TaskPage, hidden: Sequence[str] = ()) -> None:
        document = lxml.html.document_fromstring(f"<html>{html}")  # lxml refuses an empty page
        offered = {
            (field.name, field.get("value"))
            for field in document.xpath("//form//input[not(@disabled)]")
            if field.type == "radio"
        }
        for number, _ in enumerate(page.questions(), 1):
            for answer in _ANSWERS:
                if (_field(number), answer) not in offered:
                    raise InputError(
                        f"{self._overrides.names()}: the page's form has no "
                        f'<input type="radio" name="{_field(number)}" value="{answer}">, '
                        f"so workers could not answer it. {_CURE}"
                    )
        if not set(hidden) <= set(document.xpath("//form//input/@name")):
            raise InputError(
                f"{self._overrides.names()}: the page's form lacks the block named transport, "
                f"so the worker site could not take its answers. {_CURE}"
            )


def read_answers(fields: Iterable[tuple[str, str]], count: int) -> list[Answer | None]:
    """The answers to a page of `count` questions; None where missing, nonsense or conflicting."""
    given: defaultdict[str, set[str]] = defaultdict(set)
    for name, value in fields:
        # A market may join the values of a repeated field with "|".
        given[name.strip().lower()].update(part.strip() for part in value.lower().split("|"))
    replies = (given[_field(number)] for number in range(1, count + 1))
    return [_ANSWERS.get(reply.pop()) if len(reply) == 1 else None for reply in replies]


class _OverrideLoader(jinja2.FileSystemLoader):
    """Remembers the files it has read, so that an error can name them."""

    def __init__(self, folders: list[Path]) -> None:
        super().__init__(folders, encoding="utf-8-sig")
        self.used: set[str] = set()

    def get_source(
        self, environment: jinja2.Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]]:
        try:
            source, filename, is_current = super().get_source(environment, template)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{Path(self.searchpath[0], template)}, line {line}: the text is not UTF-8. "
                "Save the file as UTF-8."
            ) from error
        except PermissionError as error:
            raise InputError(f"{error.filename}: {error.strerror}. Make it readable.") from error
        self.used.add(filename)
        return source, filename, is_current

    def names(self) -> str:
        return ", ".join(sorted(self.used))


def _field(number: int) -> str:
    return f"q{number}"


def _cause(error: Exception) -> str:
    if isinstance(error, jinja2.TemplateNotFound):
        return f"there is no template named {error.name!r}"
    if isinstance(error, RecursionError):
        return 'the template uses itself; the built-in ones are named like "default/task.html"'
    return str(error).rstrip(".")


def paper_text(paper: Paper, keywords: Sequence[str] = ()) -> dict[str, object]:
    pattern = _keyword_pattern(tuple(keywords))
    texts = {"title": shown_title(paper), "abstract": shown_abstract(paper)}
    return {name: _marked(text, pattern) if pattern else text for name, text in texts.items()}


@lru_cache(maxsize=4)
def _keyword_pattern(keywords: tuple[str, ...]) -> re.Pattern[str] | None:
    """Whole words and phrases in any case, the longest first. A final * stands for any ending."""
    choices = [
        r"\s+".join(map(re.escape, words)) + r"\w*" * keyword.endswith("*")
        for keyword in sorted(keywords, key=len, reverse=True)
        if (words := keyword.rstrip("*").split())
    ]
    return re.compile(rf"(?<!\w)({'|'.join(choices)})(?!\w)", re.IGNORECASE) if choices else None


@lru_cache(maxsize=4096)
def _marked(text: str, pattern: re.Pattern[str]) -> Markup:
    mark = Markup("<mark>{}</mark>")
    parts = enumerate(pattern.split(text))
    return Markup().join(mark.format(part) if place % 2 else part for place, part in parts)


def _variables(page: TaskPage, keywords: Sequence[str] = ()) -> dict[str, object]:
    """Templates get no paper IDs or imported fields, so no override can give gold away by them."""
    numbers = itertools.count(1)
    sections = [
        {
            "number": part,
            "question": section.criterion.question,
            "guidance": section.criterion.guidance,
            "examples": [
                paper_text(example.paper, keywords)
                | {"answer": example.answer, "explanation": example.explanation}
                for example in section.examples
            ],
            "papers": [
                paper_text(paper, keywords) | {"number": number, "field": _field(number)}
                for paper, number in zip(section.papers, numbers, strict=False)
            ],
        }
        for part, section in enumerate(page.sections, 1)
    ]
    return {
        "review_title": page.review_title,
        "entry_test": page.entry_test,
        "count": sum(len(section.papers) for section in page.sections),
        "answers": list(_ANSWERS),
        "sections": sections,
    }
