"""The commands that set a review up."""

import sys
from pathlib import Path

import click

from turkscreen.cli.group import FILE, current_review, main, review_folder, say


@main.command()
@click.argument("folder", metavar="DIR", type=FILE)
@click.option(
    "--from",
    "preset",
    default="local-sandbox",
    metavar="PRESET",
    help="local-sandbox (the default), site, prolific, prolific-sandbox, amazon-sandbox or "
    "production.",
)
@click.option("--recording", type=FILE, help="Take the criteria and the crowd from a recording.")
def init(folder: Path, preset: str, recording: Path | None) -> None:
    """Make a review folder with a commented review.toml."""
    from turkscreen.api import Review

    folder = review_folder() / folder
    Review.create(folder, preset, recording=recording)
    say(
        f"Wrote {folder / 'review.toml'}. Set its title, budget and criteria. Then, in that folder:"
    )
    say("  turkscreen import papers.csv\n  turkscreen gold gold.csv\n  turkscreen run")


@main.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=FILE)
def import_(files: tuple[Path, ...]) -> None:
    """Add papers from CSV files, all or nothing."""
    for file in current_review().import_papers(*files):
        line = f"{file.path}: {file.records:,} records, {file.added:,} added"
        if file.added < file.records:
            line += f", {file.records - file.added:,} already in the review"
        if file.without_abstract:
            line += f"; {file.without_abstract:,} have no abstract and go to the experts"
        say(f"{line}.")


@main.command()
@click.argument("file", type=FILE)
def gold(file: Path) -> None:
    """Add or correct test questions.

    FILE is a CSV with the columns paper, criterion, answer and, if you like, explanation.
    """
    review = current_review()
    change = review.add_gold(file)
    say(f"{file}: {change.added:,} added, {change.corrected:,} corrected.")
    if change.reopened:
        say(f"{change.reopened:,} papers rested on votes that no longer count, and are open again.")
    for note in review.status().attention:
        say(note)


@main.command()
@click.option("--criterion", metavar="ID", help="The criterion to show; by default the first.")
@click.option("--entry-test", is_flag=True, help="Show an entry test.")
@click.option("-o", "output", type=FILE, help="Write the page to this file.")
def preview(criterion: str | None, entry_test: bool, output: Path | None) -> None:
    """Show a task as a worker will see it.

    It opens in your browser. If standard output is not a terminal, the HTML goes there.
    """
    review = current_review()
    html = review.preview(criterion, entry_test=entry_test)
    if not output and not sys.stdout.isatty():
        click.echo(html, nl=False)
        return
    path = output or review.folder / "preview.html"
    if path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("the file's name must end in .html", param_hint="-o")
    path.write_text(html, "ascii")
    say(f"Wrote {path}.")
    if not output:
        click.launch(str(path))
