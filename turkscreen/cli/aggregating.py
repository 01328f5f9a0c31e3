"""The command that labels a table of votes."""

import sys
from pathlib import Path

import click

from turkscreen.cli.group import FILE, main, say
from turkscreen.errors import InputError

# Named here so that `--help` need not load the models.
MODEL_NAMES = ("majority", "dawid-skene", "truthfinder", "two-coin", "correlated")


@main.command()
@click.argument("votes", type=FILE)
@click.option(
    "--model",
    type=click.Choice(MODEL_NAMES),
    default="correlated",
    show_default=True,
    help="How to weigh the votes.",
)
@click.option("--workers", type=FILE, help="Write each worker's quality to this .csv file.")
@click.option("--gold", type=FILE, help="A table of known answers: paper, criterion, answer.")
def aggregate(votes: Path, model: str, workers: Path | None, gold: Path | None) -> None:
    """Label every question in a table of votes, as CSV. Needs no review.

    VOTES has the columns paper, worker and answer (or task, worker and label), and may have
    criterion and group. Answers are yes, no and unclear, or 1 and 0.
    """
    from turkscreen.api.aggregating import aggregate_votes

    if workers and workers.resolve() in {path.resolve() for path in (votes, gold) if path}:
        raise InputError(f"--workers would overwrite the input {workers}. Name a new file.")
    result = aggregate_votes(votes, model, gold)
    if workers:
        result.write_workers(workers)
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    result.write_labels(sys.stdout)
    for what, count in {
        "Rows marked as not counted": result.votes.uncounted,
        "Repeated answers by one worker to one question": result.votes.repeats,
        "Gold questions that are not in the votes file": result.votes.unused_gold,
    }.items():
        if count:
            say(f"{what}, left out: {count:,}.")
    if result.votes.rehearsal:
        say("These votes come from a rehearsal. They are not real, and must not be reported.")
