"""`adaptive` against SM: price and loss on the `paper` world and its variations."""

from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from benchmarks.cases import FEWER_SEEDS, Case, met, standard_error
from benchmarks.common import DOCS, FIRST_SEED, WORLDS, table
from benchmarks.published import SHIPPED, TESTS
from benchmarks.published_trials import Trial

PRICE = "answers_per_paper"
EXPERT_COSTS = (10, 14, 20, 50, 100, 200)
TARGETS = {4.0: 0.10, 6.1: 0.010}
"""The most loss at each price."""
TARGET_SECONDS = 1.5
PLOT = "images/adaptive-price-loss.png"
VARIATIONS = {
    "hard-criterion": "One criterion has accuracy 0.55",
    "short-stays": "Workers stay for two tasks",
    "rare-relevant": "3% of papers are relevant",
    "misleading": "A tenth of questions mislead everybody",
    "stop-trying": "Workers pass the test and stop trying",
    "one-criterion": "One criterion",
    "ten-criteria": "Ten criteria",
    "team-of-four": "Four honest, permanent workers",
}
SM = {"strategy.name": "sm"}


def _loss_at(price: float, curve: Iterable[Trial]) -> float:
    """Linear between points. Past the dearest it is that point's; below the cheapest, NaN."""
    prices, losses = zip(*sorted((point[PRICE], point["loss"]) for point in curve), strict=True)
    return float(np.interp(price, prices, losses, left=np.nan))


def _loss(result: Trial) -> str:
    return f"{result['loss']:.4f} ± {standard_error(result.each('loss')):.4f}"


def _plot(curves: Mapping[str, Mapping[int, Trial]]) -> None:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for (label, curve), colour in zip(curves.items(), ("#0072b2", "#009e73"), strict=True):
        points = [(result[PRICE], result["loss"]) for result in curve.values()]
        errors = [standard_error(result.each("loss")) for result in curve.values()]
        axes.errorbar(*np.transpose(points), errors, fmt="o-", color=colour, label=label)
        for setting, point in zip(curve, points, strict=True):
            axes.annotate(str(setting), point, (6, 5), textcoords="offset points", c=colour)
    axes.plot(list(TARGETS), list(TARGETS.values()), "*", ms=13, color="#d55e00", label="Targets")
    axes.set(xlabel="Answers a paper, tests included", ylabel="Loss (log scale)", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(axis="y", which="both", alpha=0.2)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, fontsize="small", loc="lower left")
    figure.savefig(DOCS / PLOT, dpi=110)


def _paper_world(seeds: int) -> list[str]:
    ours = {n: Case(changes={"strategy.expert_cost": n}).measure(seeds) for n in EXPERT_COSTS}
    sm = {n: Case(changes=SM | {"strategy.tests": n}).measure(seeds) for n in TESTS}
    _plot({"adaptive, by expert_cost": ours, "SM, by entry tests": sm})
    rows = {f"`adaptive`, `expert_cost = {n}`": result for n, result in ours.items()}
    rows |= {f"SM, {n} tests": result for n, result in sm.items()}
    for setup, changes in {"push": {"world.market": "push"}, "shipped defaults": SHIPPED}.items():
        rows[f"`adaptive`, {setup}"] = Case(changes=changes).measure(seeds)
        rows[f"SM, {setup}"] = Case(changes=changes | SM).measure(seeds)
    reached = {price: _loss_at(price, ours.values()) for price in TARGETS}
    slowest = max(result["seconds"] for result in ours.values())
    targets = [
        [f"Loss at {price} answers", most, f"{reached[price]:.4f}", met(reached[price] <= most)]
        for price, most in TARGETS.items()
    ]
    speed = [TARGET_SECONDS, f"{slowest:.2f}", met(slowest <= TARGET_SECONDS)]
    return [
        f"![Price against loss for adaptive and SM, with the two targets]({PLOT})",
        table(
            ["Measure", "Target", "`adaptive`", "Met"],
            [*targets, ["Seconds a run, at the curve's slowest point", *speed]],
        ),
        "Loss at a price is interpolated linearly between the points below. *Push* is the "
        "dispatcher that serves MTurk, at the default `expert_cost`. *Shipped defaults* are a new "
        "review's [settings](settings.md), which guard recall harder than this loss rewards.",
        table(
            ["Set-up", "Answers", "Loss", "Recall", "Excluded", "Seconds a run"],
            (
                [
                    name,
                    f"{r[PRICE]:.2f}",
                    _loss(r),
                    *(f"{r[share]:.3f}" for share in ("recall", "excluded")),
                    f"{r['seconds']:.2f}",
                ]
                for name, r in rows.items()
            ),
        ),
    ]


def _variation(name: str, seeds: int) -> list[str]:
    world, curve = str(WORLDS / f"{name}.toml"), []
    sm = Case(world, SM).measure(seeds)
    for expert_cost in reversed(EXPERT_COSTS):
        curve.append(Case(world, {"strategy.expert_cost": expert_cost}).measure(seeds))
        if curve[-1][PRICE] <= sm[PRICE]:
            break
    loss = _loss_at(sm[PRICE], curve)
    return [
        VARIATIONS[name],
        f"{sm[PRICE]:.1f} / {_loss(sm)}",
        "never as cheap" if np.isnan(loss) else f"{loss:.4f}",
        "; ".join(f"{point[PRICE]:.1f} / {_loss(point)}" for point in curve[:-3:-1]),
        met(loss < sm["loss"]),
    ]


def run(seeds: int) -> str:
    fewer = min(seeds, FEWER_SEEDS)
    header = ["World", "SM's answers / loss", "`adaptive`'s loss at that price", "From its points"]
    return "\n\n".join(
        [
            "## Adaptive against SM",
            f"Means over {seeds} seeds from {FIRST_SEED} on the `paper` world, with its objective: "
            "`loss_ratio = 5`, and one vote enough to exclude. Answers are a paper, and include "
            "every test and all hidden gold. ± and the plot's bars are one standard error.",
            *_paper_world(seeds),
            "### Other worlds",
            f"The files in `benchmarks/worlds`, on {fewer} seeds. SM has 10 tests. Where even "
            f"`expert_cost = {EXPERT_COSTS[-1]}` is cheaper than SM, that point's loss is given.",
            table([*header, "Less loss"], (_variation(name, fewer) for name in VARIATIONS)),
        ]
    )
