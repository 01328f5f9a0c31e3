"""Review folders that match the `paper` world, for benchmarks of the real daemon."""

from pathlib import Path

import numpy as np

from turkscreen.api.folder import SETTINGS_FILE, open_store
from turkscreen.api.review import Review
from turkscreen.domain import Answer, Gold, Paper
from turkscreen.rehearsal.world import World
from turkscreen.store.papers import add_papers, put_gold

WORLD = World()
CRITERIA = [f"c{number}" for number in range(len(WORLD.power))]
_WORDS, _TITLE, _ABSTRACT = 5000, 8, 60


def make_review(folder: Path, papers: int, seed: int, tables: str) -> tuple[Review, list[Paper]]:
    """`papers` of random words, then the gold ones, which meet every criterion or none in turn."""
    criteria = "".join(f'[[criteria]]\nid = "{c}"\nquestion = "Is it {c}?"\n' for c in CRITERIA)
    settings = f'title = "Benchmark"\nbudget = 90000\n{criteria}{tables}'
    (folder / SETTINGS_FILE).write_text(settings, "utf-8")
    rng, words = np.random.default_rng(seed), np.array([f"w{n}" for n in range(_WORDS)], object)
    made = [
        Paper(str(n), *(" ".join(rng.choice(words, size)) for size in (_TITLE, _ABSTRACT)))
        for n in range(papers + WORLD.gold_per_criterion)
    ]
    gold = [
        Gold(paper.id, criterion, Answer.NO if n % 2 else Answer.YES, "")
        for n, paper in enumerate(made[papers:])
        for criterion in CRITERIA
    ]
    with open_store(folder) as store:
        add_papers(store, "made up", made)
        put_gold(store, gold)
    return Review(folder), made[:papers]
