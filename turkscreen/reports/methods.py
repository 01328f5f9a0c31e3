"""The methods paragraph. Each sentence comes from what is stored, or is left out."""

import numpy as np

from turkscreen.domain import Vote
from turkscreen.reports.flow import Flow
from turkscreen.settings import StrategySettings
from turkscreen.store.audit import recall_statement
from turkscreen.store.database import Store
from turkscreen.store.labels import count_look
from turkscreen.store.replay import Replay
from turkscreen.strategies.aggregated import loss_threshold

_PLATFORMS = {
    "site": "the review's own worker site",
    "prolific": "Prolific",
    "prolific-sandbox": "a stand-in for Prolific",
    "mturk": "a marketplace reached through the Mechanical Turk API",
    "mturk-sandbox": "Amazon's Mechanical Turk sandbox",
    "sandbox": "turkscreen's sandbox",
}


def methods_paragraph(replay: Replay, flow: Flow) -> str:
    sentences = [
        f"We imported {_some(flow.identified.total(), 'record')} from "
        f"{_some(len(flow.identified), 'file')} and removed {_some(flow.duplicates, 'duplicate')}, "
        f"leaving {flow.screened:,} for title and abstract screening with turkscreen.",
        *_crowd(replay),
        *_machines(replay),
        *_experts(replay.store),
        f"In all, {flow.excluded.total():,} were excluded and {flow.sought.total():,} kept"
        + (f"; screening is unfinished, with {flow.open:,} still open." if flow.open else "."),
        recall_statement(replay.store),
    ]
    return " ".join(sentences)


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _crowd(replay: Replay) -> list[str]:
    votes, criteria = replay.screening.accepted_votes(), len(replay.criteria)
    if not len(votes.vote):
        return ["No votes by people have been counted."]
    readings = np.unique(np.column_stack([votes.question // criteria, votes.worker]), axis=0)
    people = np.unique(readings[:, 0], return_counts=True)[1]
    questions = "; ".join(f"“{criterion.question}”" for criterion in replay.criteria)
    return [
        f"Screeners answered yes, no or unclear to {_some(criteria, 'question')} ({questions}), "
        f"{_platforms(replay.store)}.",
        f"We counted {_some(len(votes.vote), 'vote')} from "
        f"{_some(len(np.unique(votes.worker)), 'screener')} on {_some(len(people), 'record')}, "
        f"each of which was read by a median of {np.median(people):g} of them "
        f"(range {people.min()} to {people.max()}).",
        *_tests(replay.store),
        _rule(replay.settings.strategy),
        "Exclusion by the crowd also needed excluding votes on one criterion from at least "
        f"{_some(replay.settings.strategy.min_votes_to_exclude, 'screener')}, and “unclear” never "
        "counted toward it.",
        *_agreement(replay),
    ]


def _platforms(store: Store) -> str:
    origins = store.rows("SELECT DISTINCT origin FROM submissions ORDER BY 1")
    places = [f"on {_PLATFORMS.get(origin, origin)}" for (origin,) in origins]
    if store.value("SELECT 1 FROM workers WHERE outside AND NOT machine"):
        places.append("outside turkscreen, from where their votes were imported")
    return " and ".join(places)


def _tests(store: Store) -> list[str]:
    [(failed, barred, released, checks)] = store.rows(
        "SELECT total(standing = 'failed'), total(standing = 'barred'), "
        "total(standing = 'released'), total(gold_right + gold_wrong + gold_unclear) "
        "FROM workers WHERE NOT machine"
    )
    tested = store.value(
        "SELECT count(DISTINCT worker) FROM submissions JOIN tasks t ON t.id = task WHERE entry"
    )
    gold = _some(store.value("SELECT count(*) FROM gold"), "question")
    sentences = []
    if checks:
        sentences.append(
            f"Screeners were checked {_some(int(checks), 'time')} against the review team's "
            f"answers to {gold}."
        )
    if tested:
        sentences.append(f"An entry test was taken by {tested:,} and failed by {failed:,.0f}.")
    if barred:
        sentences.append(f"We barred {_some(int(barred), 'screener')} and voided their votes.")
    if released:
        sentences.append(
            f"We released {_some(int(released), 'screener')} for low accuracy, and their votes "
            "could not back an exclusion."
        )
    return sentences


def _rule(strategy: StrategySettings) -> str:
    if strategy.name == "adaptive":
        return (
            "Votes were requested adaptively, while one more was expected to save more than it "
            "cost, and weighted by each screener's estimated sensitivity and specificity; a record "
            "was excluded when that had the lower expected loss, with a lost relevant record "
            f"costing at least {strategy.loss_ratio:g} times an irrelevant one kept."
        )
    source = "(Krivosheev, Casati and Benatallah, 2018)"
    if strategy.name == "sm":
        return (
            f"Under the short adaptive multi-run strategy {source}, votes were requested one at a "
            "time after a baseline sample, and a record was excluded when the estimated "
            f"probability that it failed a criterion exceeded {strategy.exclude_threshold:g}."
        )
    asked = {"m-runs": "each criterion in turn until one excluded it"}.get(
        strategy.name, "every criterion"
    )
    return (
        f"Under the {strategy.name} strategy {source}, {_some(strategy.votes, 'vote')} per record "
        f"were requested on {asked} and aggregated by the {strategy.aggregation} model; a record "
        "was excluded when the estimated probability that it failed a criterion exceeded "
        f"{loss_threshold(strategy):.3f}."
    )


def _agreement(replay: Replay) -> list[str]:
    votes, tally = replay.screening.accepted_votes(), replay.screening.tally
    outs, ins = (tally(votes.question[votes.vote == side]) for side in (Vote.OUT, Vote.IN))
    pairs = int(((outs + ins) * (outs + ins - 1)).sum()) // 2
    if not pairs:
        return []
    return [
        f"Of {_some(pairs, 'pair')} of yes or no votes on the same record and question, "
        f"{1 - (outs * ins).sum() / pairs:.1%} agreed (not corrected for chance)."
    ]


def _machines(replay: Replay) -> list[str]:
    screening, sentences = replay.screening, []
    votes = screening.machine_votes()
    if len(votes.vote):
        sentences.append(
            f"We also imported {_some(len(votes.vote), 'vote')} from "
            f"{_some(len(np.unique(votes.worker)), 'automated screener')}."
        )
    learns = replay.settings.strategy.models_workers and len(screening.log)
    if learns and screening.text() is not None:
        sentences.append(
            "The strategy could also draw on a text model, trained on this review's own titles, "
            "abstracts and votes."
        )
    if not sentences:
        return ["No automated screener or text model was used."]
    return [*sentences, "No record was excluded by a machine alone."]


def _experts(store: Store) -> list[str]:
    [(read, kept)] = store.rows("SELECT count(*), total(include) FROM current_labels")
    sentences = []
    if by_gold := store.value("SELECT count(*) FROM decisions WHERE decided_by = 'gold'"):
        sentences.append(f"The review team's test answers decided {_some(by_gold, 'record')}.")
    sentences.append(
        f"Experts, whose decisions overrule the crowd's, read {_some(read, 'record')} and kept "
        f"{kept:,.0f}."
        if read
        else "No expert decisions have been recorded."
    )
    first, second = count_look(store, "first"), count_look(store, "second")
    if first or second:
        sentences.append(
            f"Experts have yet to read {_some(first, 'kept record')} and "
            f"{_some(second, 'doubtful exclusion')}."
        )
    return sentences
