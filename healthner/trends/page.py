"""A self-contained HTML page with a chart for each series. It has counts and spellings, and no tweet."""

from collections import Counter

import numpy as np

from healthner.records import Row
from healthner.scoring.intervals import compute_wilson_interval
from healthner.text.templates import render_page
from healthner.trends.time_series import TimeSeries, Track

_MAX_CHARTS, _MAX_SPELLINGS = 10_000, 100


def render_counts_page(time_series: TimeSeries, title: str) -> str:
    tracks, timeline = time_series.rank_tracks(_MAX_CHARTS), time_series.timeline
    content = {
        "starts": list(map(str, timeline.starts)),
        "isPartial": timeline.is_partial.tolist(),
        "groups": time_series.groups.names if time_series.groups.column else None,
        "totals": {index: time_series.totals[index].tolist() for index in {track.group_index for track in tracks}},
        "intervals": _compute_intervals(time_series, tracks),
        "charts": [_describe_track(time_series, track) for track in tracks],
    }
    return render_page(
        "healthner.trends",
        "page.html",
        title=title,
        timeline=timeline,
        group_column=time_series.groups.column,
        tweet_count=int(time_series.totals.sum()),
        omitted_count=time_series.track_count - len(tracks),
        content=content,
    )


def _describe_track(time_series: TimeSeries, track: Track) -> Row:
    series, periods = time_series.series[track.series_index], time_series.period_indices[track.cells]
    return {
        "label": series.label,
        "term": series.term,
        "conceptId": series.concept_id,
        "group": track.group_index,
        "tweets": track.tweet_count,
        "negated": int(time_series.negated_counts[track.cells].sum()),
        "periods": periods.tolist(),
        "counts": time_series.counts[track.cells].tolist(),
        "alerts": periods[time_series.is_alert[track.cells]].tolist(),
        "spellings": Counter(series.spellings).most_common(_MAX_SPELLINGS),
        "spellingCount": len(series.spellings),
    }


def _compute_intervals(time_series: TimeSeries, tracks: list[Track]) -> dict[str, list[float]]:
    """Return the bounds of each "COUNT/TOTAL" that a chart shows. There are far fewer of these than of points."""
    base = int(time_series.totals.max()) + 1
    codes = [time_series.totals[index] for index in {track.group_index for track in tracks}]
    for track in tracks:
        totals = time_series.totals[track.group_index, time_series.period_indices[track.cells]]
        codes.append(time_series.counts[track.cells] * base + totals)
    counts, totals = np.divmod(np.unique(np.concatenate(codes)), base)
    bounds = np.stack(compute_wilson_interval(counts, totals), axis=1).round(6).tolist()
    return dict(zip(map("{}/{}".format, counts.tolist(), totals.tolist()), bounds, strict=True))
