"""Alerts by EARS C2 (Hutwagner et al., 2003), applied to shares, and confirmed by an exact binomial test.

C2 alone estimates a standard deviation from seven values, so it raises many alerts on small counts.
"""

from statistics import NormalDist

import numpy as np

# The baseline of a period is the 7 periods that precede its 2 nearest ones.
BASELINE_LAGS = np.arange(3, 10)
_MIN_BASELINE_PERIODS = 3
_STANDARD_DEVIATIONS = 3
# In tweets. So no count below MIN_ALERT_COUNT raises an alert.
_MIN_STANDARD_DEVIATION = 1
MIN_ALERT_COUNT = _STANDARD_DEVIATIONS * _MIN_STANDARD_DEVIATION + 1
_MAX_P_VALUE = NormalDist().cdf(-_STANDARD_DEVIATIONS)


def detect_alerts(
    counts: np.ndarray, totals: np.ndarray, baseline_counts: np.ndarray, baseline_totals: np.ndarray
) -> np.ndarray:
    """The baselines have a row for each of `counts`. A baseline period with a total of 0 is ignored."""
    period_counts = (baseline_totals > 0).sum(axis=1)
    pooled_counts, pooled_totals = baseline_counts.sum(axis=1), baseline_totals.sum(axis=1)
    means = pooled_counts / pooled_totals.clip(1)
    squared_errors = (baseline_counts / baseline_totals.clip(1) - means[:, None]) ** 2
    variances = (squared_errors * baseline_totals).sum(axis=1) / pooled_totals.clip(1)
    deviations = totals * np.sqrt(variances * period_counts / (period_counts - 1).clip(1))
    limits = totals * means + _STANDARD_DEVIATIONS * deviations.clip(_MIN_STANDARD_DEVIATION)
    is_alert = (period_counts >= _MIN_BASELINE_PERIODS) & (counts > limits)
    if is_alert.any():
        from scipy.special import betainc

        # With equal rates, each mention is in the current period with the probability of its share of the tweets.
        p_values = betainc(counts.clip(1), pooled_counts + 1, totals / (totals + pooled_totals))
        is_alert &= p_values < _MAX_P_VALUE
    return np.asarray(is_alert)
