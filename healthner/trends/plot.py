"""Small multiples of the most frequent series, as PNG, SVG or PDF."""

import math
import warnings
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.figure import Figure

from healthner.scoring.intervals import compute_wilson_interval
from healthner.text.normalization import replace_control_characters
from healthner.trends.time_series import TimeSeries, Track

_COLUMN_COUNT, _MAX_PANELS = 4, 16
# In inches.
_PANEL_WIDTH, _PANEL_HEIGHT, _FOOTER_HEIGHT = 3.2, 2.1, 0.6
_COLOR, _ALERT_COLOR = "#1f62c4", "#c62828"


def plot_time_series(time_series: TimeSeries, path: Path) -> None:
    """The first panel has all tweets. The suffix of `path` gives the format."""
    tracks, timeline = time_series.rank_tracks(_MAX_PANELS - 1), time_series.timeline
    row_count = math.ceil((len(tracks) + 1) / _COLUMN_COUNT)
    height = row_count * _PANEL_HEIGHT + _FOOTER_HEIGHT
    figure = Figure(figsize=(_COLUMN_COUNT * _PANEL_WIDTH, height))
    # Automatic layout would double the drawing time.
    margins = {"left": 0.05, "right": 0.99, "top": 1 - 0.5 / height, "bottom": (_FOOTER_HEIGHT + 0.1) / height}
    grid = figure.add_gridspec(row_count, _COLUMN_COUNT, hspace=0.65, wspace=0.25, **margins)
    days, totals = dates.date2num(timeline.starts), time_series.totals.sum(axis=0)
    _draw_values(_add_panel(figure, grid[0], "All tweets\n", time_series), days, totals, time_series, "dimgray")
    for index, track in enumerate(tracks, 1):
        _draw_track(_add_panel(figure, grid[index], _format_title(time_series, track), time_series), time_series, track)
    caption = (
        f"Share of all tweets by {timeline.period} ({timeline.timezone}), with its 95% interval. "
        f"A red triangle is an alert. A hollow point is a partial {timeline.period}, and may be off the scale."
    )
    figure.text(margins["left"], 0.15 / height, caption, color="dimgray")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the font has no emoji
        figure.savefig(path, dpi=110)


def _format_title(time_series: TimeSeries, track: Track) -> str:
    series, groups = time_series.series[track.series_index], time_series.groups
    details = [series.label if series.term else "any mention"]
    details += [groups.names[track.group_index] or f"no {groups.column}"] if groups.column else []
    lines = map(replace_control_characters, (series.term or series.label, ", ".join(details)))
    return "\n".join(line if len(line) <= 36 else f"{line[:35]}…" for line in lines)


def _add_panel(figure: Figure, position: Any, title: str, time_series: TimeSeries) -> Any:
    axes, starts = figure.add_subplot(position), time_series.timeline.starts
    axes.set_title(title, loc="left", fontsize=10, parse_math=False, y=1)
    margin = max(timedelta(2), (starts[-1] - starts[0]) / 40)
    axes.set_xlim(dates.date2num([starts[0] - margin, starts[-1] + margin]))
    axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=2, maxticks=6))
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    axes.xaxis.offsetText.set_fontsize(8)
    axes.yaxis.set_major_locator(ticker.MaxNLocator(3))
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _draw_track(axes: Any, time_series: TimeSeries, track: Track) -> None:
    days, totals = dates.date2num(time_series.timeline.starts), time_series.totals[track.group_index]
    periods, counts = time_series.period_indices[track.cells], np.zeros_like(totals)
    counts[periods] = time_series.counts[track.cells]
    # NaN leaves a gap at a period with no tweets.
    shares = np.where(totals > 0, counts / totals.clip(1), np.nan)
    is_complete = (totals > 0) & ~time_series.timeline.is_partial
    lows, highs = compute_wilson_interval(counts, totals)
    axes.fill_between(days, lows, highs, is_complete, color=_COLOR, alpha=0.2, linewidth=0)
    # The band of a period with few tweets may leave the scale, and a usual one does not.
    usual_high = np.median(highs[is_complete]) if is_complete.any() else 0
    _draw_values(axes, days, shares, time_series, _COLOR, float(usual_high))
    alerts = periods[time_series.is_alert[track.cells]]
    axes.plot(days[alerts], shares[alerts], "^", color=_ALERT_COLOR, markersize=5)
    axes.yaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value * 100:.3g}%"))


def _draw_values(
    axes: Any, days: np.ndarray, values: np.ndarray, time_series: TimeSeries, color: str, min_extent: float = 0
) -> None:
    """The complete periods set the scale, so that a partial one with few tweets does not flatten the line."""
    is_partial = time_series.timeline.is_partial
    complete_values = np.where(is_partial, np.nan, values)
    axes.plot(days, complete_values, color=color, linewidth=1.2, marker=".", markersize=4 if len(days) < 60 else 1)
    maximum = np.nanmax(complete_values, initial=min_extent) or np.nanmax(values, initial=0) or 1
    axes.set_ylim(0, top := maximum * 1.5)
    partial_values = values[is_partial].clip(max=top)
    axes.plot(days[is_partial], partial_values, "o", color=color, markerfacecolor="white", markersize=4, clip_on=False)
