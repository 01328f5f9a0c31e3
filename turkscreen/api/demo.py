"""A made-up review to try turkscreen on."""

from itertools import count
from pathlib import Path

from turkscreen.api.review import PathLike, Review
from turkscreen.errors import InputError


def make_demo(folder: PathLike | None = None, *, within: PathLike = ".") -> Review:
    """A review ready to `run` on the sandbox, by default in a new `turkscreen-demo` folder."""
    from turkscreen.rehearsal.made_up import TITLE, write_made_up_review

    names = (Path(within, f"turkscreen-demo{f'-{n}' if n > 1 else ''}") for n in count(1))
    home = Path(folder) if folder else next(name for name in names if not name.exists())
    if home.exists() and (not home.is_dir() or any(home.iterdir())):
        raise InputError(f"{home} exists and is not an empty folder. Name a new one for the demo.")
    recording = home / "made-up"
    recording.mkdir(parents=True)
    write_made_up_review(recording)
    review = Review.create(home, recording=recording, title=TITLE)
    review.import_papers(recording / "papers.csv")
    review.add_gold(recording / "gold.csv")
    return review
