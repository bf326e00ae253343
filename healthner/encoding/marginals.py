"""Span probabilities of a linear-chain model, by batched forward-backward."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from healthner.encoding.viterbi import Transitions
from healthner.text.tag_schemes import can_continue_span

# The lower bound on a logit, relative to its token's largest. It keeps some valid path above zero.
_MIN_RELATIVE_LOGIT = -60.0


class SpanMarginals(NamedTuple):
    """Parallel arrays. Token indices count over all sequences."""

    first_tokens: np.ndarray
    last_tokens: np.ndarray
    last_tag_ids: np.ndarray
    probabilities: np.ndarray


def compute_span_marginals(
    logits: np.ndarray, bounds: np.ndarray, transitions: Transitions, tags: Sequence[str], min_probability: float
) -> SpanMarginals:
    """Return each span whose probability, summed over all tag sequences, is at least `min_probability`.

    `logits` has shape (tokens, tags), and sequence `i` is the rows from `bounds[i]` to `bounds[i + 1]`. A span starts
    at each tag that is not O and does not continue the previous one.
    """
    chain = _PosteriorChain(logits, bounds, transitions)
    continuations = np.array([[can_continue_span(previous_tag, tag) for tag in tags] for previous_tag in tags])
    openings = chain.marginals - chain.sum_pair_marginals(continuations)
    first_tokens, tag_ids = np.nonzero((openings >= min_probability) & (np.array(tags) != "O"))
    # The open spans. Each iteration closes them at their last token, and extends them by one.
    spans = SpanMarginals(first_tokens, first_tokens, tag_ids, openings[first_tokens, tag_ids])
    closed_spans = [SpanMarginals(*(column[:0] for column in spans))]
    while len(spans.probabilities):
        extended = chain.get_next_tag_probabilities(spans.last_tokens, spans.last_tag_ids)
        extended *= continuations[spans.last_tag_ids] * spans.probabilities[:, None]
        closed = spans._replace(probabilities=spans.probabilities - extended.sum(axis=1))
        closed_spans.append(SpanMarginals(*(column[closed.probabilities >= min_probability] for column in closed)))
        rows, tag_ids = np.nonzero(extended >= min_probability)
        spans = SpanMarginals(spans.first_tokens[rows], spans.last_tokens[rows] + 1, tag_ids, extended[rows, tag_ids])
    return SpanMarginals(*map(np.concatenate, zip(*closed_spans, strict=True)))


class _PosteriorChain:
    """The distribution of the tags given the logits, which is a Markov chain."""

    def __init__(self, logits: np.ndarray, bounds: np.ndarray, transitions: Transitions) -> None:
        lengths = np.diff(bounds)
        order = np.argsort(-lengths)[: np.count_nonzero(lengths)]
        first_tokens, lengths = bounds[order], lengths[order]
        last_tokens = first_tokens + lengths - 1
        # At each position, only this many of the longest sequences have a next token.
        active_counts = np.searchsorted(-lengths, -np.arange(1, lengths.max(initial=0))).tolist()
        self._matrix = np.exp(transitions.matrix, dtype=np.float64)
        self._is_last = np.zeros(len(logits), bool)
        self._is_last[last_tokens] = True

        # The emissions times the backward messages.
        self._weights = np.exp((logits - logits.max(axis=1, keepdims=True)).clip(_MIN_RELATIVE_LOGIT), dtype=np.float64)
        self._weights[last_tokens] *= np.exp(transitions.end)
        self._messages = messages = np.ones_like(self._weights)
        for position, count in reversed(list(enumerate(active_counts))):
            rows = first_tokens[:count] + position
            messages[rows] = message = self._weights[rows + 1] @ self._matrix.T
            self._weights[rows] = _normalize_rows(self._weights[rows] * message)

        self.marginals = np.empty_like(self._weights)
        self.marginals[first_tokens] = current = _normalize_rows(
            self._weights[first_tokens] * np.exp(transitions.start)
        )
        for position, count in enumerate(active_counts):
            rows = first_tokens[:count] + position
            current = (current[:count] / messages[rows]) @ self._matrix * self._weights[rows + 1]
            self.marginals[rows + 1] = current

    def sum_pair_marginals(self, pair_mask: np.ndarray) -> np.ndarray:
        """Return the probability of each tag together with any previous tag that `pair_mask` pairs it with."""
        sums = np.zeros_like(self.marginals)
        previous = self.marginals[:-1] / self._messages[:-1] * ~self._is_last[:-1, None]
        sums[1:] = previous @ (self._matrix * pair_mask) * self._weights[1:]
        return sums

    def get_next_tag_probabilities(self, tokens: np.ndarray, tag_ids: np.ndarray) -> np.ndarray:
        """Return the next token's tag distribution, given each token's tag. It is all zeros for a last token."""
        probabilities, has_next = np.zeros((len(tokens), len(self._matrix))), ~self._is_last[tokens]
        probabilities[has_next] = _normalize_rows(self._matrix[tag_ids[has_next]] * self._weights[tokens[has_next] + 1])
        return probabilities


def _normalize_rows(values: np.ndarray) -> np.ndarray:
    return values / np.einsum("ij->i", values)[:, None]
