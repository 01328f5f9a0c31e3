"""Writing the report: one page, and its parts as files of their own."""

import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

import jinja2

from turkscreen.citations.spreadsheet import drafting, write_csv
from turkscreen.errors import InputError
from turkscreen.reports import trail
from turkscreen.reports.flow import read_flow
from turkscreen.reports.methods import methods_paragraph
from turkscreen.reports.prisma import lay_out
from turkscreen.reports.wording import origin, timestamp
from turkscreen.store.replay import Replay

_PAGE = "report.html"
_REHEARSAL = "REHEARSAL: these votes are not real, and must not be reported."
_DIAGRAM_TOP, _BANNER_HEIGHT = 56, 44


def write_report(replay: Replay, folder: Path) -> Path:
    """Returns the page. No file is replaced until all are whole."""
    store = replay.store
    flow = read_flow(store, [criterion.id for criterion in replay.criteria])
    if not flow.screened:
        raise InputError("There is nothing to report. Add papers with `turkscreen import FILE`.")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"Cannot write the report in {folder}: it is a file. Name a folder.")
    warning = _REHEARSAL if store.get("market", {}).get("rehearsal") else ""
    methods = f"{warning} {methods_paragraph(replay, flow)}".strip()
    closest, costs = trail.closest_exclusions(store), trail.costs(replay)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("turkscreen.templates", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    shown = {
        "title": replay.settings.title,
        "written": timestamp(time.time()),
        "warning": warning,
        "flow": flow,
        "diagram": lay_out(flow, _DIAGRAM_TOP + _BANNER_HEIGHT * bool(warning)),
        "methods": methods,
        "closest": closest,
        "costs": costs,
    }
    texts = {
        _PAGE: templates.get_template("page.html").render(shown),
        "prisma.svg": templates.get_template("prisma.html").render(shown),
        "methods.txt": f"{methods}\n",
    }
    tables: dict[str, tuple[Sequence[str], Iterable[Sequence[object]]]] = {
        "closest-exclusions.csv": (trail.CLOSEST, closest),
        "vote-log.csv": (trail.VOTE_LOG, trail.vote_log(replay)),
        "costs.csv": (trail.COSTS, costs),
    }
    mark = {"origin": origin(store)} if warning else {}
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for name, text in texts.items():
            drafts.enter_context(drafting(folder / name)).write_text(text, "utf-8")
        for name, (header, rows) in tables.items():
            draft = drafts.enter_context(drafting(folder / name))
            with draft.open("w", encoding="utf-8", newline="") as stream:
                write_csv(stream, [*header, *mark], ([*row, *mark.values()] for row in rows))
    return folder / _PAGE
