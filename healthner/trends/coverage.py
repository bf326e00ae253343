"""The periods that the data covers only in part."""

from collections.abc import Sequence

import numpy as np

from healthner.trends.periods import Period

# A day with no tweet is an outage if its weekday has this many tweets in an earlier and in a later nearby week.
_MIN_USUAL_TWEET_COUNT, _NEARBY_WEEK_COUNT = 10, 4
# A first day starts late, and a last one ends early, if it is this many minutes beyond every other day.
_MARGIN_MINUTES, _MINUTES_PER_DAY = 60, 1440


def find_partial_periods(days: np.ndarray, minutes: np.ndarray, bounds: Sequence[int], period: Period) -> np.ndarray:
    """`days` and `minutes` have each tweet's time. `bounds` are the periods' first days, and the day after the last."""
    days = days - bounds[0]
    day_counts = np.bincount(days, minlength=bounds[-1] - bounds[0])
    if period == "day":
        is_missing = np.zeros(len(day_counts), bool)
        is_missing[0] = _is_late_start(days, minutes, 0)
        is_missing[-1] |= _is_late_start(days, _MINUTES_PER_DAY - minutes, len(day_counts) - 1)
        return is_missing
    is_missing = _find_outages(day_counts)
    is_missing[: days.min()] = is_missing[days.max() + 1 :] = True
    starts = np.array(bounds[:-1]) - bounds[0]
    return np.asarray(np.logical_or.reduceat(is_missing, starts) & (np.add.reduceat(day_counts, starts) > 0))


def _is_late_start(days: np.ndarray, minutes: np.ndarray, day: int) -> bool:
    first_minutes = np.full(days.max() + 1, np.inf)
    np.minimum.at(first_minutes, days, minutes)
    others = np.delete(first_minutes, day)
    return len(others) > 0 and bool(first_minutes[day] > others[np.isfinite(others)].max() + _MARGIN_MINUTES)


def _find_outages(day_counts: np.ndarray) -> np.ndarray:
    margin = 7 * _NEARBY_WEEK_COUNT
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(day_counts, margin), 2 * margin + 1)
    usual_counts = np.minimum(windows[:, :margin:7].max(axis=1), windows[:, margin + 7 :: 7].max(axis=1))
    return np.asarray((day_counts == 0) & (usual_counts >= _MIN_USUAL_TWEET_COUNT))
