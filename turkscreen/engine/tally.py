"""Running counts of the accepted votes, corrected as workers are admitted and barred."""

import numpy as np

from turkscreen.engine.answers import Answers
from turkscreen.strategies.protocol import Ints, Mask


class Tally:
    """Only what changed is counted again, so the cost follows the news and not the history.

    Attributes:
        ins, unclear, outs: (papers, criteria) accepted votes.
        attempts: (papers, criteria) people's answers of any kind.
        checksum: (papers,) changes when a paper's accepted votes do.
    """

    def __init__(self, papers: int, criteria: int) -> None:
        self._by_vote = np.zeros((3, papers, criteria), np.int64)
        self.ins, self.unclear, self.outs = self._by_vote
        self.attempts = np.zeros((papers, criteria), np.int64)
        self.checksum = np.zeros(papers, np.int64)
        self._accepted = np.zeros(0, bool)

    def update(self, answers: Answers, accepted: Mask, by_people: Mask) -> None:
        """Count the `accepted` ones among `answers`, which extends those given last time.

        A machine's vote is part of the checksum, and of no count.
        """
        known = len(self._accepted)
        np.add.at(self.attempts.ravel(), answers.question[known:][by_people[known:]], 1)
        changed = accepted.copy()
        changed[:known] ^= self._accepted
        rows = np.flatnonzero(changed)
        worker, question, vote = answers.worker[rows], answers.question[rows], answers.vote[rows]
        sign = np.where(accepted[rows], 1, -1)
        np.add.at(
            self._by_vote.ravel(),
            (vote + 1) * self.attempts.size + question,
            sign * by_people[rows],
        )
        marks = scramble((worker * 3 + vote) * 1_000_003 + question)
        np.add.at(self.checksum, question // self.attempts.shape[1], sign * marks)
        self._accepted = accepted


def scramble(numbers: Ints) -> Ints:
    """Well-mixed 31-bit values."""
    mixed = numbers * 0x2545F4914F6CDD1D
    return ((mixed ^ (mixed >> 29)) * 0x1B03738712FAD5C9 >> 33) & 0x7FFFFFFF
