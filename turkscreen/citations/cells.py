"""The columns and words that tables of answers share. Parsers suit `Table.parsed`."""

from collections.abc import Callable, Container, Iterable, Sequence
from difflib import get_close_matches

from turkscreen.citations.tables import Column
from turkscreen.domain import Answer, Criterion

PAPER = Column("paper", ("paper id", "id"))
CRITERION = Column("criterion", ("criterion id", "criteria"))
WORKER = Column("worker", ("worker id",))
ANSWER = Column("answer")

_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0"), Answer.YES),
    **dict.fromkeys(("no", "n", "false", "0", "0.0"), Answer.NO),
    "unclear": Answer.UNCLEAR,
}


def parse_answer(cell: str) -> Answer:
    if (answer := _ANSWERS.get(cell.casefold())) is None:
        raise ValueError(f"{_shown(cell)} is not an answer. Write yes, no or unclear.")
    return answer


def parse_yes_or_no(cell: str) -> Answer:
    if (answer := _ANSWERS.get(cell.casefold(), Answer.UNCLEAR)) == Answer.UNCLEAR:
        raise ValueError(f"{_shown(cell)} is not a definite answer. Write yes or no.")
    return answer


def parse_flag(cell: str) -> bool:
    return parse_yes_or_no(cell) == Answer.YES


def parse_filled(cell: str) -> str:
    if not cell:
        raise ValueError("the cell is blank. Fill it in, or delete the row.")
    return cell


def criterion_parser(criteria: Sequence[Criterion]) -> Callable[[str], str]:
    """A parser that gives a criterion's own id, however the cell is capitalised."""
    ids = [criterion.id for criterion in criteria]
    spellings = {id_.casefold(): id_ for id_ in ids} | {id_: id_ for id_ in ids}

    def parse(cell: str) -> str:
        if id_ := spellings.get(cell) or spellings.get(cell.casefold()):
            return id_
        nearest = get_close_matches(cell.casefold(), spellings, n=1)
        hint = f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
        raise ValueError(f"{_shown(cell)} is not a criterion.{hint} Use one of: {', '.join(ids)}.")

    return parse


def paper_parser(paper_ids: Container[str]) -> Callable[[str], str]:
    """A parser that accepts these ids, and suggests the nearest if they can be listed."""

    def parse(cell: str) -> str:
        if cell in paper_ids:
            return cell
        nearest = get_close_matches(cell, paper_ids if isinstance(paper_ids, Iterable) else [], n=1)
        hint = f" The nearest is {nearest[0]!r}." if nearest else ""
        raise ValueError(
            f"{_shown(cell)} is not the id of a paper.{hint} Correct it, or add that paper first."
        )

    return parse


def _shown(cell: str) -> str:
    return repr(cell[:80]) if cell else "a blank cell"
