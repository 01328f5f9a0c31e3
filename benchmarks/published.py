"""The screening paper's results, reproduced on turkscreen's simulator."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from benchmarks.common import DOCS, FIRST_SEED, RECORDINGS, WORLDS, table
from benchmarks.published_trials import AUTHORS_SETUP, Trial, price_per_label, trial
from turkscreen.inference.aggregate import MODELS
from turkscreen.settings import StrategySettings

NAMES = {"single-run": "Single run", "m-runs": "M-runs", "sm": "SM"}
TESTS = (3, 5, 10)
PLOT = "images/price-loss.png"
SM_TARGET_SECONDS = 0.4
SHIPPED = {f"strategy.{key}": value for key, value in StrategySettings()}


class Point(NamedTuple):
    price: float
    loss: float
    precision: float
    true_positives: float
    false_positives: float


# The authors' data for their Figure 2, at J = 3.
PUBLISHED = {
    ("single-run", 3): Point(12.0, 0.466, 0.885, 0.935, 0.274),
    ("single-run", 5): Point(13.0, 0.321, 0.919, 0.959, 0.189),
    ("single-run", 10): Point(15.0, 0.199, 0.948, 0.978, 0.118),
    ("m-runs", 3): Point(9.26, 0.394, 0.905, 0.907, 0.214),
    ("m-runs", 5): Point(10.0, 0.278, 0.932, 0.940, 0.152),
    ("m-runs", 10): Point(11.06, 0.181, 0.955, 0.965, 0.100),
    ("sm", 3): Point(9.58, 0.135, 0.968, 0.968, 0.073),
    ("sm", 5): Point(8.16, 0.101, 0.974, 0.987, 0.059),
    ("sm", 10): Point(6.62, 0.081, 0.979, 0.992, 0.048),
}
PUBLISHED_HARD = {
    "single-run": Point(13.0, 0.783, 0.812, 0.833, 0.431),
    "m-runs": Point(10.0, 0.567, 0.867, 0.782, 0.269),
    "sm": Point(9.36, 0.352, 0.940, 0.736, 0.109),
}
_HEADINGS = {
    "price": "Price",
    "answers_per_paper": "All answers",
    "loss": "Loss",
    "precision": "Precision",
    "true_positives": "Recall of exclusions",
    "false_positives": "Relevant papers lost",
    "area": "ROC area",
}
_OUTCOME = ("price", "loss", "precision", "true_positives")


class Trials:
    """Runs each variation on the authors' set-up once."""

    def __init__(self, seeds: int) -> None:
        self.seeds = seeds
        self._done: dict[str, Trial] = {}

    def __call__(
        self,
        name: str,
        tests: int = 5,
        changes: Mapping[str, Any] | None = None,
        *,
        world: str = "paper",
        accuracy_factor: float = 1.0,
    ) -> Trial:
        settings = {**AUTHORS_SETUP, "strategy.name": name, "strategy.tests": tests}
        settings |= changes or {}
        if (key := repr((world, settings, accuracy_factor))) not in self._done:
            self._done[key] = trial(self.seeds, world, settings, accuracy_factor)
        return self._done[key]


def _figures(
    title: str,
    rows: Mapping[str, Trial],
    columns: tuple[str, ...] = _OUTCOME,
    published: Mapping[str, Point] | None = None,
) -> str:
    def cell(row: str, column: str) -> str:
        digits = 1 if column in ("price", "answers_per_paper") else 3
        theirs = getattr(published[row], column, None) if published else None
        return f"{rows[row][column]:.{digits}f}" + (f" ({theirs:.{digits}f})" if theirs else "")

    body = ([row, *(cell(row, column) for column in columns)] for row in rows)
    return table([title, *(_HEADINGS[column] for column in columns)], body)


def _nine_points(run: Trials) -> list[str]:
    rows, far_off = [], []
    for (name, tests), theirs in PUBLISHED.items():
        ours = run(name, tests)
        losses = ours.each("loss")
        rows.append(
            [
                NAMES[name],
                tests,
                f"{theirs.price:.1f} / {theirs.loss:.3f}",
                f"**{ours['price']:.1f} / {ours['loss']:.3f}**",
                f"{losses.std() / np.sqrt(len(losses)):.3f}",
                f"{losses.max():.3f}",
                f"{ours['answers_per_paper']:.1f}",
            ]
        )
        if max(ours["price"] / theirs.price, ours["loss"] / theirs.loss) > 1.25:
            far_off.append(f"{NAMES[name]} with {tests} tests")
    header = ["Strategy", "Tests", "Published price / loss", "Ours", "Standard error of loss"]
    duels = {
        "SM against M-runs": (run("sm"), run("m-runs")),
        "M-runs against the single run": (run("m-runs"), run("single-run")),
        "The same, giving M-runs four votes a question": (
            run("m-runs", changes={"strategy.votes": 4}),
            run("single-run"),
        ),
    }
    return [
        table([*header, "Worst seed's loss", "All answers"], rows),
        f"![Price against loss for the three strategies, ours and published]({PLOT})",
        f"Over 25% worse than published in price or loss: {'; '.join(far_off) or 'none'}.",
        table(
            ["With 5 tests", "Price", "Loss", "Better in both"],
            (
                [
                    duel,
                    f"{a['price']:.1f} against {b['price']:.1f}",
                    f"{a['loss']:.3f} against {b['loss']:.3f}",
                    "yes" if a["price"] < b["price"] and a["loss"] < b["loss"] else "no",
                ]
                for duel, (a, b) in duels.items()
            ),
        ),
        "M-runs beats the single run at equal price. At equal votes a question it is cheaper, but "
        "its model has fewer votes to go on, so it need not also lose less.",
        "The two simulators differ, so the points need not coincide:",
        "- Each of the authors' workers gives 40 votes. Ours give 160 on average, so aggregation "
        "knows them better, and the check on agreement can bar them.\n"
        "- Their SM estimates accuracy once, from the baseline run. Ours renews the estimate at "
        "every step.\n"
        "- Their published prices are rounded down to whole votes in each run.",
        "SM's worst seeds are its stopping rule at work. When accuracy looks poor, no short run of "
        "votes reaches 0.99, and it leaves the papers to the experts. Our baseline run is done by "
        "a handful of people, so a few weak ones can cause that.",
    ]


def _plot(run: Trials) -> None:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for (name, label), colour in zip(NAMES.items(), ("#0072b2", "#d55e00", "#009e73"), strict=True):
        ours = [(run(name, tests)["price"], run(name, tests)["loss"]) for tests in TESTS]
        theirs = [(PUBLISHED[name, tests].price, PUBLISHED[name, tests].loss) for tests in TESTS]
        axes.plot(*np.transpose(ours), "o-", color=colour, label=f"{label}, ours")
        axes.plot(*np.transpose(theirs), "s:", color=colour, mfc="w", label=f"{label}, published")
        for points, offset in ((ours, (-17, -4)), (theirs, (5, 4))):
            for tests, point in zip(TESTS, points, strict=True):
                axes.annotate(f"{tests:2}", point, offset, textcoords="offset points", c=colour)
    axes.set(xlabel="Price a paper, in votes, as the authors count", ylabel="Loss", xlim=(4, 16))
    axes.set(ylim=(0, 0.52), title="Points are labelled with the length of the entry test")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, fontsize="small", loc="upper left")
    (DOCS / PLOT).parent.mkdir(exist_ok=True)
    figure.savefig(DOCS / PLOT, dpi=110)


def _our_setups(run: Trials) -> list[str]:
    shipped = {n: trial(run.seeds, "paper", SHIPPED | {"strategy.name": n}) for n in NAMES}
    rows = {f"{NAMES[n]}, push": run(n, changes={"world.market": "push"}) for n in NAMES}
    rows |= {f"{NAMES[name]}, shipped defaults": result for name, result in shipped.items()}
    models = {f"`{m}`": run("single-run", changes={"strategy.aggregation": m}) for m in MODELS}
    columns, multi = ("answers_per_paper", "loss", "false_positives"), shipped["m-runs"]
    return [
        "### Push markets, shipped defaults and aggregation",
        "*Push* is the set-up above with 5 tests, through the dispatcher that serves MTurk. "
        "*Shipped defaults* are a new review's [settings](settings.md), on the pull market.",
        _figures("Set-up", rows, columns),
        f"With the shipped defaults, M-runs' formulae forecast {multi['forecast_votes']:.1f} votes "
        f"a paper, and that {multi['forecast_false_exclusions']:.1%} of papers are excluded on a "
        f"criterion that does not apply. It bought {multi['votes']:.1f}, and {multi['lost']:.1%} "
        "of papers were relevant and excluded.",
        _figures("Single run, 5 tests", models, ("loss", "false_positives")),
    ]


def _other_findings(run: Trials) -> list[str]:
    labels = {key: f"{NAMES[key[0]]}, {key[1]} tests" for key in PUBLISHED}
    hard = str(WORLDS / "hard-criterion.toml")
    misjudged = {
        f"{tests} tests, estimate x {factor}": run("sm", tests, accuracy_factor=factor)
        for tests in (3, 10)
        for factor in (0.9, 1.0, 1.1)
    }
    baselines = {
        f"{papers} papers, J = {votes}": run(
            "sm", changes={"strategy.baseline_papers": papers, "strategy.votes": votes}
        )
        for papers, votes in ((10, 3), (50, 1), (50, 3), (50, 5), (100, 3))
    }
    stops = {
        str(n): run("sm", changes={"strategy.stop_threshold": n}) for n in (30, 100, 150, 1000)
    }
    return [
        "### Precision, recall and ROC of exclusions",
        "As in the paper, precision and recall here are of exclusions. Recall and the share of "
        "relevant papers lost are the strategy's point on the ROC plane. The area is under "
        "the curve of each paper's last `p_exclude`. Published figures are in brackets.",
        _figures(
            "Strategy",
            {label: run(*key) for key, label in labels.items()},
            ("precision", "true_positives", "false_positives", "area"),
            {label: PUBLISHED[key] for key, label in labels.items()},
        ),
        "### A criterion with accuracy 0.55",
        "The paper finds SM's loss the most robust. Here every honest worker is right 55% of the "
        "time on the strongest criterion, in the entry test too.",
        _figures(
            "5 tests",
            {label: run(name, world=hard) for name, label in NAMES.items()},
            published={NAMES[name]: point for name, point in PUBLISHED_HARD.items()},
        ),
        "### Mis-estimated accuracy",
        "The paper finds that an underestimate raises precision, and with weak workers makes SM "
        "give up early. Here SM's running estimate is multiplied by a factor.",
        _figures("SM", misjudged),
        "### Baseline size",
        "The paper finds 40 to 50 papers enough, and fewer than three votes a question too few.",
        _figures("SM, 5 tests", baselines),
        "### Stopping threshold",
        "The paper finds little difference between 100 and 150. One seed in which SM gives up "
        "early can move a mean loss by over 0.01, here and in the two tables above.",
        _figures("SM, 5 tests", stops),
    ]


def _price_per_label(run: Trials) -> list[str]:
    rows = (
        [
            tests,
            f"{price_per_label(tests):.2f}",
            f"{ours['votes_per_worker']:.0f}",
            f"{price_per_label(tests, ours['votes_per_worker']):.2f}",
            f"{ours['answers_per_paper'] / ours['votes']:.2f}",
        ]
        for tests, ours in ((tests, run("sm", tests)) for tests in TESTS)
    )
    header = ["Tests", "Equation 1, N = 40", "Our N", "Equation 1, our N", "All answers a vote"]
    return [
        "### Price per label",
        "Equation 1 prices a vote at `(N + tests) / N`, where a worker who passes gives N votes. "
        "It leaves out failed tests, which turkscreen pays for. These are SM's runs.",
        table(header, rows),
    ]


def _amt_votes(run: Trials) -> list[str]:
    heading, folder = "### The paper's own MTurk votes", RECORDINGS / "loneliness-votes"
    if not folder.is_dir():
        return [heading, "Skipped: `loneliness-votes` in `../shared/data` is absent."]
    rows = {label: run(name, world=str(folder)) for name, label in NAMES.items()}
    return [
        heading,
        "`loneliness-votes` is replayed in the same set-up, with no tests. It has 100 papers, so "
        "the baseline run covers half, and 17 of them are relevant. Seeds reorder the same votes.",
        _figures(
            "Strategy",
            rows,
            ("answers_per_paper", "loss", "precision", "true_positives", "false_positives"),
        ),
    ]


def _speed(run: Trials) -> list[str]:
    large = {"strategy.name": "sm", "world.papers": 10_000}
    seconds = np.median(trial(run.seeds, "paper", large).each("cpu"))
    return [
        "### Speed",
        "With the `paper` world's own settings, SM screens 10,000 papers to the end, the gate and "
        f"the simulated workers included, in a median {seconds:.2f} s of CPU time. "
        f"The target is {SM_TARGET_SECONDS} s.",
    ]


def run(seeds: int) -> str:
    trials = Trials(seeds)
    method = [
        "## The screening paper",
        'Krivosheev, Casati and Benatallah, "Crowd-based Multi-Predicate Screening of Papers in '
        'Literature Reviews" (2018). Published figures are from the data for its Figure 2, in '
        "github.com/TrentoCrowdAI/crowd-multi-predicate-classification. Ours are means over "
        f"{seeds} seeds from {FIRST_SEED} on the `paper` world, in the authors' set-up: no hidden "
        "gold, J = 3 votes a question, TruthFinder, 50 baseline papers, both thresholds 0.99, "
        "a stopping threshold of 100, and one vote enough to exclude.",
        "*Price* is counted as they count it: votes a paper, plus `tests / 40` for each vote, or "
        "in SM for each baseline vote. We include votes that were later voided. *All answers* is "
        "what turkscreen pays for: every answer, with tests passed and failed.",
    ]
    parts = (_nine_points, _our_setups, _other_findings, _price_per_label, _amt_votes, _speed)
    text = "\n\n".join([*method, *(block for part in parts for block in part(trials))])
    _plot(trials)
    return text + "\n"
