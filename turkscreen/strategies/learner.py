"""Keeping the review's model fitted as votes and labels arrive."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from turkscreen.domain import Vote
from turkscreen.inference.beliefs import Beliefs, Votes
from turkscreen.inference.difficulty import chance_in, state_prior
from turkscreen.inference.text import Features, held_out_scores
from turkscreen.inference.votes import VoteTable
from turkscreen.strategies.protocol import Evidence, Floats, Ints

_STEPS = 2
_ROUNDS_FROM_COLD = 4
_STEPS_A_ROUND = 4
_GROWTH_BEFORE_REFIT = 1.2
_VOTES_BEFORE_TEXT = 60
_TEXT_EXAMPLES = (10, 20_000)
_DEVIATIONS_TO_TRUST_TEXT = 3
_RECENT_ANSWERS = 1000


@dataclass(frozen=True)
class Fit:
    """The model's view of the review. No paper's own label has a part in its `states`.

    Attributes:
        power: (papers, criteria) the chance that a criterion applies, before any vote on it.
        resemblance: (papers,) above 0 where the text is like that of relevant papers.
        rates: (workers, criteria) logit sensitivity, and specificity.
        typical: (criteria,) the same for those who are working now.
        renewed: whether the text model and the spread were fitted again.
    """

    power: Floats
    resemblance: Floats
    rates: tuple[Floats, Floats]
    typical: tuple[Floats, Floats]
    spread: float
    renewed: bool
    likelihood: Floats
    """(questions with votes + 1, states), the last row being for those with none."""
    row: Ints
    """(papers, criteria) each question's row in `likelihood`."""

    def states(self, papers: Ints) -> Floats:
        """(papers, criteria, states) posterior."""
        joint = self.likelihood[self.row[papers]] * state_prior(self.power[papers])
        return np.asarray(joint / joint.sum(axis=2, keepdims=True))


class Learner:
    """Each fit starts from the last, and the costly parts wait until the votes have grown."""

    def __init__(self) -> None:
        self._beliefs: Beliefs | None = None
        self._scores: Floats = np.empty((0, 0))
        self._resemblance: Floats = np.empty(0)
        self._renewed_at = (0, b"")

    def fit(self, evidence: Evidence) -> Fit:
        table, shape = _vote_table(evidence), evidence.known.shape
        kept = np.repeat(evidence.labels == Vote.IN, shape[1])
        votes, rounds = Votes(table, kept, evidence.machine), 1
        if self._beliefs is None:
            self._beliefs = Beliefs.before_votes(shape[1], int(table.group.max(initial=0)) + 1)
            self._scores, rounds = np.zeros(shape), _ROUNDS_FROM_COLD
            self._resemblance = np.zeros(shape[0])
        beliefs = self._beliefs.with_newcomers(table.group)
        beliefs = votes.improve(beliefs, self._scores.ravel(), _STEPS * rounds)

        size, labels = int(np.count_nonzero(table.gold[table.item] == 0)), evidence.labels.tobytes()
        grown = size > _GROWTH_BEFORE_REFIT * self._renewed_at[0] + _VOTES_BEFORE_TEXT
        renewed = grown or (size > 0 and labels != self._renewed_at[1] and evidence.labels.any())
        if renewed:
            self._renewed_at = size, labels
            for _ in range(rounds):
                self._read_text(evidence, votes, beliefs)
                beliefs = votes.improve(beliefs, self._scores.ravel(), _STEPS_A_ROUND)
                beliefs = votes.learn_spread(beliefs, self._scores.ravel())
            beliefs = votes.improve(beliefs, self._scores.ravel(), _STEPS)
        self._beliefs = beliefs

        likelihood = votes.likelihood(beliefs)
        row = np.full(shape, len(likelihood))
        row.flat[votes.questions] = np.arange(len(likelihood))
        power = expit(beliefs.prior_log_odds(self._scores)) * (evidence.known == 0)
        fit = Fit(
            resemblance=self._resemblance,
            power=power,
            rates=beliefs.logit_rates(),
            typical=_typical_rates(evidence, beliefs),
            spread=beliefs.spread,
            renewed=bool(renewed),
            likelihood=np.vstack([likelihood, np.ones(likelihood.shape[1])]),
            row=row,
        )
        if renewed:
            self._find_resemblance(evidence, fit)
        return fit

    def _read_text(self, evidence: Evidence, votes: Votes, beliefs: Beliefs) -> None:
        """Score each question from the text, having learnt from the other papers' votes alone."""
        if (features := evidence.text()) is None:
            return
        states = votes.likelihood(beliefs) * state_prior(np.array(0.5))
        target = np.where(evidence.known == 0, np.nan, evidence.known)
        target.flat[votes.questions] = 1 - 2 * chance_in(states) / states.sum(axis=1)
        target[evidence.labels == Vote.IN] = Vote.IN
        fewest, most = _TEXT_EXAMPLES
        for criterion, column in enumerate(target.T):
            papers = np.flatnonzero(~np.isnan(column))
            if len(papers) >= fewest:
                papers = papers[:: len(papers) // most + 1]
                self._scores[:, criterion] = _telling_scores(features, papers, column[papers])

    def _find_resemblance(self, evidence: Evidence, fit: Fit) -> None:
        """How much each paper reads like those that seem relevant, judging by the others' votes."""
        features = evidence.text()
        papers = np.flatnonzero((evidence.outs + evidence.ins).any(axis=1))
        if features is None or len(papers) < _TEXT_EXAMPLES[0]:
            return
        papers = papers[:: len(papers) // _TEXT_EXAMPLES[1] + 1]
        target = 2 * chance_in(fit.states(papers)).prod(axis=1) - 1
        target = np.where(evidence.labels[papers], -evidence.labels[papers], target)
        fit.resemblance[:] = _telling_scores(features, papers, target)


def _telling_scores(features: Features, papers: Ints, target: Floats) -> Floats:
    """Held-out scores, or zeros if they follow the target no better than chance might."""
    scores = held_out_scores(features, papers, target)
    agreement = (scores[papers] - scores[papers].mean()) @ (target - target.mean())
    by_chance = scores[papers].std() * target.std() * np.sqrt(len(papers))
    return np.asarray(scores * (agreement > _DEVIATIONS_TO_TRUST_TEXT * by_chance))


def _vote_table(evidence: Evidence) -> VoteTable:
    """Accepted votes, and everyone's answers on gold.

    Those who passed the entry test all did so without a slip. Only beside those who failed does
    the model see how much of that was luck.
    """
    worker, question, vote = evidence.answers
    papers, criteria = evidence.known.shape
    usable = (evidence.counted | evidence.tests) & (vote != Vote.UNCLEAR)
    return VoteTable(
        item=question[usable],
        worker=worker[usable],
        positive=vote[usable] == Vote.OUT,
        task=np.tile(np.arange(criteria), papers),
        group=evidence.group,
        gold=evidence.known.ravel(),
        tasks=criteria,
    )


def _typical_rates(evidence: Evidence, beliefs: Beliefs) -> tuple[Floats, Floats]:
    worker = evidence.answers[0]
    recent = worker[evidence.counted & evidence.working[worker]][-_RECENT_ANSWERS:]
    if not len(recent):
        sensitivity, specificity = np.split(beliefs.populations.mean[0], 2)
    else:
        sensitivity, specificity = (logit(expit(r[recent]).mean(0)) for r in beliefs.logit_rates())
    return sensitivity, specificity
