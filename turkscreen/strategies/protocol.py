"""What a strategy is told, and what it must answer.

A *question* is the number `paper * criteria + criterion`: an index into any flattened
(papers, criteria) array.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from turkscreen.domain import Decision

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

CERTAIN = 40.0
"""Log-odds given to a question that the lead has answered."""


@dataclass(frozen=True)
class Evidence:
    """The accepted votes, one a person and question, and what may still be asked.

    Attributes:
        answers: (answers,) columns of worker, question and `Vote`, gold questions included.
        counted: (answers,) which of them are accepted.
        outs, ins: (papers, criteria) votes to exclude and to keep, gold questions aside.
        known: (papers, criteria) the lead's `Vote` on gold questions, and 0 elsewhere.
        pending: (papers, criteria) votes asked for and not yet given.
        room: (papers, criteria) how many more answers a question may get.
        standing: (papers,) each `Decision` so far. One whose votes changed is open again.
        decidable: (papers,) the papers that are the crowd's to decide.
        lottery: the papers for the crowd, in a random order that later imports only extend.
    """

    answers: tuple[Ints, Ints, Ints]
    counted: Mask
    outs: Ints
    ins: Ints
    known: Ints
    pending: Ints
    room: Ints
    standing: Ints
    decidable: Mask
    lottery: Ints

    @cached_property
    def undecided(self) -> Mask:
        return np.asarray(self.standing == Decision.OPEN)


@dataclass(frozen=True)
class Plan:
    """Verdicts, and the votes to buy next.

    Attributes:
        papers: every undecided paper, and any decidable one that the strategy judges anew.
        decision: (papers,) a `Decision`. An open paper has a vote pending or requested, or
            waits for votes on other papers that are.
        ground: (papers,) the criterion that an exclusion rests on.
        p_exclude: (papers,) the probability that some criterion applies.
        requests: questions, most valuable first, each as often as it wants a vote.
        power, accuracy: (criteria,) current estimates.
    """

    papers: Ints
    decision: Ints
    ground: Ints
    p_exclude: Floats
    requests: Ints
    power: Floats
    accuracy: Floats


class Strategy(Protocol):
    def plan(self, evidence: Evidence) -> Plan:
        """The same evidence always gives the same plan."""


def is_backed(outs: Ints, ins: Ints, min_votes: int) -> Mask:
    """Whether enough people agree for a question to exclude its paper. No strategy skips this."""
    return np.asarray((outs >= min_votes) & (outs > ins))


def grounds_for_exclusion(
    outs: Ints, ins: Ints, belief: Floats, min_votes: int
) -> tuple[Mask, Ints]:
    """Whether a criterion backs excluding each paper, and which of those is most believed."""
    backed = is_backed(outs, ins, min_votes)
    return np.any(backed, axis=1), np.where(backed, belief, -np.inf).argmax(axis=1)
