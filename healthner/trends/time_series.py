"""Counts of the tweets that mention each series, by period and group."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from healthner.errors import InvalidOptionError
from healthner.scoring.intervals import compute_wilson_interval
from healthner.trends.alerts import BASELINE_LAGS, MIN_ALERT_COUNT, detect_alerts
from healthner.trends.coverage import find_partial_periods
from healthner.trends.periods import Period, list_period_bounds
from healthner.trends.series import Occurrences

_MAX_LABEL_ROWS = 10_000_000
_CHUNK_SIZE = 10_000


class CountRow(NamedTuple):
    """One row of `healthner counts`. The fields are its columns."""

    period: date
    label: str
    # Empty for any mention of the label.
    term: str
    # None in a period that has no tweets at all, as are `share`, `negated_tweets` and the bounds.
    tweets: int | None
    all_tweets: int
    share: float | None
    timezone: str
    concept_id: str
    negated_tweets: int | None
    share_low: float | None
    share_high: float | None
    partial: bool
    alert: bool
    # The value of the `group_by` column, or None without one. The file names its column after that one.
    group: str | None


@dataclass
class Timeline:
    """The periods, and the tweets in each."""

    period: Period
    timezone: str
    starts: list[date]
    is_partial: np.ndarray
    # Each tweet's index in `starts`.
    tweet_periods: np.ndarray

    @classmethod
    def create(cls, days: np.ndarray, minutes: np.ndarray, period: Period, timezone: str) -> "Timeline":
        """`days` has each tweet's date as an ordinal, and `minutes` its minute of the day."""
        bounds = list_period_bounds(date.fromordinal(days.min()), date.fromordinal(days.max()), period)
        ordinals = [bound.toordinal() for bound in bounds]
        is_partial = find_partial_periods(days, minutes, ordinals, period)
        return cls(period, timezone, bounds[:-1], is_partial, np.searchsorted(ordinals, days, "right") - 1)


class Groups(NamedTuple):
    # The `group_by` column, or None, with the one name "".
    column: str | None
    names: list[str]
    tweet_groups: np.ndarray


class Track(NamedTuple):
    """One series in one group, in the periods that have a cell."""

    series_index: int
    group_index: int
    tweet_count: int
    cells: slice


class TimeSeries:
    """A cell is a series, a group and a period. A label has every cell, and a term those in which it is mentioned.

    Each array of cell values is sorted by those three.
    """

    def __init__(self, occurrences: Occurrences, timeline: Timeline, groups: Groups) -> None:
        self.series, self.timeline, self.groups = occurrences.series, timeline, groups
        self._label_count = sum(not series.term for series in self.series)
        shape = len(groups.names), len(timeline.starts)
        size = shape[0] * shape[1]
        if self._label_count * size > _MAX_LABEL_ROWS:
            raise InvalidOptionError(
                f"{self._label_count:,} labels, {shape[0]:,} groups and {shape[1]:,} periods need over "
                f"{_MAX_LABEL_ROWS:,} rows.\nPass a longer --by, or a --group_by column with fewer values.",
                "by",
            )
        tweet_cells = groups.tweet_groups * shape[1] + timeline.tweet_periods
        # All tweets, by group and period.
        self.totals = np.bincount(tweet_cells, minlength=size).reshape(shape)
        codes = occurrences.series_indices * size + tweet_cells[occurrences.tweet_indices]
        self._codes, cells = np.unique(np.append(codes, np.arange(self._label_count * size)), return_inverse=True)
        self.counts, self.negated_counts = (
            np.bincount(cells[: len(codes)][is_included], minlength=len(self._codes))
            for is_included in (occurrences.is_counted, occurrences.is_negated)
        )
        self._series_indices, self._group_indices, self.period_indices = np.unravel_index(
            self._codes, (len(self.series), *shape)
        )
        self._cell_totals = self.totals[self._group_indices, self.period_indices]
        self._track_starts = np.flatnonzero(np.diff(self._codes // shape[1], prepend=-1))
        self.is_alert = self._detect_alerts()

    def _detect_alerts(self) -> np.ndarray:
        is_alert = (self.counts >= MIN_ALERT_COUNT) & ~self.timeline.is_partial[self.period_indices]
        cells = np.flatnonzero(is_alert)
        periods, codes = (values[cells, None] - BASELINE_LAGS for values in (self.period_indices, self._codes))
        baseline_cells = np.searchsorted(self._codes, codes)
        baseline_counts = self.counts[baseline_cells] * (self._codes[baseline_cells] == codes) * (periods >= 0)
        baseline_totals = self.totals[self._group_indices[cells, None], periods.clip(0)] * (periods >= 0)
        is_alert[cells] = detect_alerts(self.counts[cells], self._cell_totals[cells], baseline_counts, baseline_totals)
        return np.asarray(is_alert)

    def rank_series(self) -> list[tuple[int, int]]:
        """Return each series' index and its tweets in all groups, by descending count and then by label and term."""
        counts = np.bincount(self._series_indices, self.counts).astype(int).tolist()
        indices = (index for index, count in enumerate(counts) if count)
        return [(i, counts[i]) for i in sorted(indices, key=lambda i: (-counts[i], self.series[i].label, i))]

    def rank_tracks(self, limit: int) -> list[Track]:
        """Return the `limit` tracks with the most tweets."""
        starts = self._track_starts
        ends, counts = np.append(starts[1:], len(self._codes)), np.add.reduceat(self.counts, starts)
        order = np.argsort(-counts, kind="stable")[:limit]
        columns = (self._series_indices[starts], self._group_indices[starts], counts, starts, ends)
        return [
            Track(series_index, group_index, count, slice(start, end))
            for series_index, group_index, count, start, end in zip(*(c[order].tolist() for c in columns), strict=True)
        ]

    @property
    def track_count(self) -> int:
        return len(self._track_starts)

    def iter_rows(self) -> Iterator[CountRow]:
        """Yield the rows of each period and group: the labels by name, then the terms by descending count."""
        ranks = np.where(self._series_indices < self._label_count, -np.inf, -self.counts)
        order = np.lexsort((ranks, self._group_indices, self.period_indices))
        timeline, is_partial = self.timeline, self.timeline.is_partial.tolist()
        groups = self.groups.names if self.groups.column else [None]
        for cells in np.split(order, range(_CHUNK_SIZE, len(order), _CHUNK_SIZE)):
            counts, totals = self.counts[cells], self._cell_totals[cells]
            shares = np.stack([counts / totals.clip(1), *compute_wilson_interval(counts, totals)])
            keys = (self._series_indices, self._group_indices, self.period_indices, self.is_alert)
            values = (counts, self.negated_counts[cells], *shares.round(6))
            for index, group, period, is_alert, total, *cell in zip(
                *(column.tolist() for column in (*(key[cells] for key in keys), totals, *values)), strict=True
            ):
                series, (count, negated_count, share, low, high) = self.series[index], cell if total else [None] * 5
                yield CountRow(
                    timeline.starts[period], series.label, series.term, count, total, share, timeline.timezone,
                    series.concept_id, negated_count, low, high, is_partial[period], is_alert, groups[group],
                )  # fmt: skip
