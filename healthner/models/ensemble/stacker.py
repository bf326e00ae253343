"""The combination of several members' span probabilities: a logistic regression on their log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from healthner.encoding.decoder import MIN_CANDIDATE_PROBABILITY
from healthner.records import Span

# A member's candidates for each text.
Candidates = Sequence[Sequence[Span]]
# The penalty on the squared distance from equal weights and no bias, which are the result without data.
_PRIOR_STRENGTH = 10.0


class CandidateTable:
    """A row for each span that is a candidate of any member, in order of text and offset."""

    def __init__(self, member_candidates: Sequence[Candidates]) -> None:
        self.text_count = len(member_candidates[0])
        spans: dict[tuple[int, int, int, str], Span] = {}
        scores: list[dict[tuple[int, int, int, str], float]] = [{} for _ in member_candidates]
        for member_scores, candidates in zip(scores, member_candidates, strict=True):
            for index, text_candidates in enumerate(candidates):
                for span in text_candidates:
                    spans[key := (index, span.start, span.end, span.label)] = span
                    member_scores[key] = span.score or 0
        keys = sorted(spans)
        self.text_indices, self.spans = [key[0] for key in keys], [spans[key] for key in keys]
        probabilities = np.array([[member_scores.get(key, 0.0) for key in keys] for member_scores in scores]).T
        probabilities = probabilities.clip(MIN_CANDIDATE_PROBABILITY, 1 - MIN_CANDIDATE_PROBABILITY)
        # Of shape (spans, members).
        self.log_odds = np.log(probabilities / (1 - probabilities))


@dataclass
class Stacker:
    weights: list[float]
    bias: float

    def combine(self, table: CandidateTable) -> list[list[Span]]:
        """Return each text's candidates, with their combined probabilities."""
        probabilities = 1 / (1 + np.exp(-(table.log_odds * self.weights).sum(axis=1) - self.bias))
        candidates: list[list[Span]] = [[] for _ in range(table.text_count)]
        for index, span, probability in zip(table.text_indices, table.spans, probabilities.tolist(), strict=True):
            if probability >= MIN_CANDIDATE_PROBABILITY:
                candidates[index].append(Span(span.start, span.end, span.label, span.text, round(probability, 4)))
        return candidates


def fit_stacker(table: CandidateTable, gold: Sequence[Sequence[Span]]) -> Stacker:
    """Maximize the likelihood of `gold`, the spans of each text, with no negative weight."""
    from scipy.optimize import minimize
    from scipy.special import expit

    gold_sets, member_count = list(map(set, gold)), table.log_odds.shape[1]
    targets = np.array([span in gold_sets[index] for index, span in zip(table.text_indices, table.spans, strict=True)])
    features = np.column_stack([table.log_odds, np.ones(len(targets))])
    prior = np.array([1 / member_count] * member_count + [0])

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits, deviation = features @ parameters, parameters - prior
        loss = (np.logaddexp(0, logits) - targets * logits).sum() + _PRIOR_STRENGTH * deviation @ deviation
        return loss, features.T @ (expit(logits) - targets) + 2 * _PRIOR_STRENGTH * deviation

    bounds = [(0, None)] * member_count + [(None, None)]
    *weights, bias = minimize(compute_loss, prior, jac=True, bounds=bounds).x.round(4).tolist()
    return Stacker(weights, bias)
