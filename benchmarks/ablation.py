"""What each idea in `adaptive` earns: the same runs with that idea taken out."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from benchmarks import alterations
from benchmarks.cases import FEWER_SEEDS, Alteration, Case, standard_error
from benchmarks.common import FIRST_SEED, RECORDINGS, WORLDS, table
from benchmarks.recordings import HEADINGS

EVERYWHERE: dict[str, Alteration] = {
    "Look ahead 1 vote, not 6": partial(alterations.depth, 1),
    "Look ahead 2 votes": partial(alterations.depth, 2),
    "All workers weighed alike": alterations.workers_alike,
    "Errors taken as independent": alterations.independent_errors,
}
RELEASE: dict[str, Alteration] = {"Poor workers not let go": alterations.nobody_let_go}
GOLD: dict[str, Alteration] = {
    "Entry test not ended at the first wrong answer": alterations.whole_entry_test,
    "As much hidden gold as SM": alterations.full_hidden_gold,
}
MACHINES: dict[str, Alteration] = {
    "With a machine voter, 90% right": partial(alterations.machine_voter, 0.9),
    "With a machine voter that flips a coin": partial(alterations.machine_voter, 0.5),
}
TEXT: dict[str, Alteration] = {
    "No text": alterations.no_text,
    "Text shuffled among the papers": alterations.shuffled_text,
}
LABELS: dict[str, Alteration] = {
    "Labels only overrule": alterations.labels_only_overrule,
}


def _ablate(
    title: str, case: Case, changes: Mapping[str, Alteration], columns: list[str], seeds: int
) -> str:
    results = {name: replace(case, alteration=a).measure(seeds) for name, a in changes.items()}
    whole, rows = case.measure(seeds), []
    for name, result in {"Unchanged": whole, **results}.items():
        gap = result.each("cost") - whole.each("cost")
        rows.append(
            [
                name,
                f"{result['answers_per_paper']:.2f}",
                *(f"{result[column]:.3f}" for column in columns),
                f"{result['cost']:.2f}",
                "" if result is whole else f"{gap.mean():+.2f} ± {standard_error(gap):.2f}",
            ]
        )
    headings = (HEADINGS.get(column, column.title()) for column in columns)
    return table([title, "Answers", *headings, "Cost", "Change in cost"], rows)


def run(seeds: int) -> str:
    seeds = min(seeds, FEWER_SEEDS)
    lazy, recorded = Case(str(WORLDS / "stop-trying.toml")), Case(str(RECORDINGS / "appendicitis"))
    blocks = [
        "## Ablation",
        f"Each row patches one part of `adaptive`, on {seeds} seeds from {FIRST_SEED}. A change "
        "moves both price and loss, so *Cost* adds them as the strategy does: answers, plus "
        "`expert_cost` for each irrelevant paper left to experts, plus `expert_cost` x "
        "`loss_ratio` for each relevant one lost, over the papers. Its change is against the same "
        "seeds unchanged, ± one standard error. A change within two of those shows nothing.",
        _ablate("`paper`", Case(), EVERYWHERE | RELEASE | GOLD | MACHINES, ["loss"], seeds),
        "The machine voters are simulated. Their answers are free, and their errors are "
        "independent of the crowd's, which a language model's need not be.",
        _ablate("`stop-trying`", lazy, RELEASE, ["loss"], seeds),
    ]
    if not RECORDINGS.is_dir():
        return "\n\n".join([*blocks, "`appendicitis` was skipped: `../shared/data` is absent."])
    recalls, read = ["recall", "final_recall"], replace(recorded, experts=True)
    blocks += [
        _ablate("`appendicitis`", recorded, EVERYWHERE | TEXT, [*recalls, "excluded"], seeds),
        "A recorded crowd takes no tests and cannot be let go. Shuffled text should do no worse "
        "than none. The default `loss_ratio` makes recall outweigh all else in this cost, so even "
        "excluding almost nothing can lower it: read it beside *Excluded*.",
        _ablate("`appendicitis`, with experts", read, LABELS, [*recalls, "expert_share"], seeds),
    ]
    return "\n\n".join(blocks)
