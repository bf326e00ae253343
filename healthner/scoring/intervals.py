"""95% confidence intervals of proportions and odds ratios."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


def compute_wilson_interval(counts: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the bounds of `counts / totals`. A total of 0 gives 0 and 1."""
    counts, totals = counts.astype(float), totals.astype(float)
    centre = counts + _Z**2 / 2
    margin = _Z * np.sqrt(counts * (totals - counts) / totals.clip(1) + _Z**2 / 4)
    return ((centre - margin) / (totals + _Z**2)).clip(0), ((centre + margin) / (totals + _Z**2)).clip(max=1)


def compute_odds_ratio(cells: np.ndarray) -> np.ndarray:
    """Return the ratio `(a / b) / (c / d)` and its Woolf bounds as rows, for `cells` with the rows a, b, c and d.

    If a table has an empty cell, 0.5 is added to each (Haldane). If c and d are both 0, the ratio is NaN.
    """
    a, b, c, d = corrected = cells + 0.5 * (cells == 0).any(axis=0)
    margin = np.exp(_Z * np.sqrt((1 / corrected).sum(axis=0)))
    ratio = np.where(cells[2] + cells[3] > 0, a * d / (b * c), np.nan)
    return np.stack([ratio, ratio / margin, ratio * margin])
