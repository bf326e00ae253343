"""Co-mentions of the terms of two labels, with reporting odds ratios."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from healthner.errors import InvalidOptionError
from healthner.scoring.intervals import compute_odds_ratio
from healthner.trends.series import Occurrences
from healthner.trends.time_series import Groups

_MAX_CO_MENTIONS = 20_000_000


class PairRow(NamedTuple):
    """One row of the file of `healthner counts --pairs`. The fields are its columns."""

    first_label: str
    first_term: str
    first_concept_id: str
    second_label: str
    second_term: str
    second_concept_id: str
    # The tweets that mention both terms, each term, and all tweets.
    tweets: int
    first_tweets: int
    second_tweets: int
    all_tweets: int
    # The odds of the second term with the first, over its odds in all other tweets. None if there is no other tweet.
    ror: float | None
    ror_low: float | None
    ror_high: float | None
    # The same, among the tweets that mention any term of the first label.
    within_label_ror: float | None
    within_label_ror_low: float | None
    within_label_ror_high: float | None
    group: str | None


def count_pairs(occurrences: Occurrences, groups: Groups, labels: Sequence[str]) -> list[PairRow]:
    """Return a row for each pair of terms that a tweet mentions, by group and then by descending count."""
    series, tweet_groups, group_count = occurrences.series, groups.tweet_groups, len(groups.names)
    # A matrix has a row for each tweet, and a column for each of `keys`: a series in a group.
    codes = occurrences.series_indices * group_count + tweet_groups[occurrences.tweet_indices]
    keys, key_indices = np.unique(codes, return_inverse=True)
    first, second = (_build_matrix(occurrences, label, key_indices, (len(tweet_groups), len(keys))) for label in labels)
    if int(np.diff(first.indptr).astype(np.int64) @ np.diff(second.indptr)) > _MAX_CO_MENTIONS:
        message = f"The tweets have over {_MAX_CO_MENTIONS:,} co-mentions.\nSelect fewer with --terms."
        raise InvalidOptionError(message, "pairs")
    product = (first.T @ second).tocoo()
    # The terms of one label pair with each other once.
    is_kept = product.row < product.col if labels[0] == labels[1] else slice(None)
    rows, columns, both = product.row[is_kept], product.col[is_kept], product.data[is_kept]
    (first_indices, group_indices), second_indices = np.divmod(keys[rows], group_count), keys[columns] // group_count
    first_counts = first.sum(axis=0)[rows]

    def compare_with(is_included: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the second term's tweets, all tweets and the odds ratios, among the included tweets."""
        second_counts = (second.T @ is_included.astype(np.int64))[columns]
        totals = np.bincount(tweet_groups[is_included], minlength=group_count)[group_indices]
        neither = totals - first_counts - second_counts + both
        ratios = compute_odds_ratio(np.stack([both, first_counts - both, second_counts - both, neither]))
        return second_counts, totals, np.where(np.isnan(ratios), None, ratios.round(4))  # type: ignore[call-overload]

    second_counts, totals, ratios = compare_with(np.ones(len(tweet_groups), bool))
    values = (both, first_counts, second_counts, totals, *ratios, *compare_with(np.diff(first.indptr) > 0)[2])
    order = np.lexsort((second_indices, first_indices, -both, group_indices))
    names = [(item.label, item.term, item.concept_id) for item in series]
    return [
        PairRow._make((*names[i], *names[j], *row, groups.names[group] if groups.column else None))
        for i, j, group, *row in zip(
            *(column[order].tolist() for column in (first_indices, second_indices, group_indices, *values)), strict=True
        )
    ]


def _build_matrix(occurrences: Occurrences, label: str, columns: np.ndarray, shape: tuple[int, int]) -> Any:
    from scipy.sparse import csr_array

    if label not in (labels := [series.label for series in occurrences.series if not series.term]):
        message = f"No counted mention has the label {label!r} for --pairs."
        raise InvalidOptionError(f"{message}\nChoose from: {', '.join(labels) or 'none'}.", "pairs")
    is_term = np.array([series.label == label and bool(series.term) for series in occurrences.series])
    is_kept = is_term[occurrences.series_indices] & occurrences.is_counted
    return csr_array((np.ones(is_kept.sum(), np.int64), (occurrences.tweet_indices[is_kept], columns[is_kept])), shape)
