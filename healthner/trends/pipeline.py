"""Counting of tagged tweets by period."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from healthner.corpora.opened_source import Source
from healthner.corpora.parallel_reading import map_parts
from healthner.corpora.sources import DataSource, open_source
from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import InvalidDataError, InvalidOptionError
from healthner.formats.label_mapper import check_label_spellings
from healthner.formats.options import TAGGED_POLICY, ReadOptions
from healthner.formats.reader import RecordReader
from healthner.hardware import defer_garbage_collection
from healthner.options import create_options, get_option_names
from healthner.storage.atomic import check_overwrite
from healthner.storage.outputs import check_not_input
from healthner.trends.collector import Collector
from healthner.trends.date_sources import DateSource
from healthner.trends.groups import GroupReader
from healthner.trends.local_dates import DateLocalizer, DateOrder
from healthner.trends.mention_table import MentionTable
from healthner.trends.options import SelectionOptions
from healthner.trends.outputs import OutputPaths, write_outputs
from healthner.trends.pairs import PairRow, count_pairs
from healthner.trends.periods import Period
from healthner.trends.series import list_occurrences
from healthner.trends.synonyms import read_synonyms
from healthner.trends.time_series import CountRow, Groups, Timeline, TimeSeries

# The built datasets whose ids are X's.
_X_CORPORA = ("SocialDisNER", "METS-CoV")


@dataclass
class CountingResult:
    """Mention counts by period.

    Attributes:
        record_count: The number of tweets that were counted.
        diagnostics: Counts of what was skipped or changed, such as duplicate ids.
        plot_path: The plot, if there was an `output`.
        page_path: The HTML page, likewise.
        pairs_path: The table of co-mentions, if there were an `output` and `pairs`.
        date_sources: The number of tweets that each column dated. The key for decoded ids is "X ids".
        pairs: With the argument `pairs`, the co-mentions, as named tuples.
    """

    record_count: int
    diagnostics: Diagnostics
    plot_path: Path | None
    page_path: Path | None
    pairs_path: Path | None
    date_sources: dict[str, int]
    pairs: list[PairRow] | None = field(repr=False)
    _time_series: TimeSeries = field(repr=False)

    @cached_property
    def rows(self) -> list[CountRow]:
        """The rows of `healthner counts`, as named tuples, which `pandas.DataFrame` accepts."""
        return list(self._time_series.iter_rows())

    @property
    def alert_count(self) -> int:
        """The number of rows that have an alert."""
        return int(self._time_series.is_alert.sum())

    def list_most_common(self, limit: int | None = None) -> list[tuple[str, str, int]]:
        """Return up to `limit` (label, term, tweets) totals over all periods. An empty term means any mention."""
        series = self._time_series.series
        return [(series[i].label, series[i].term, count) for i, count in self._time_series.rank_series()[:limit]]


@defer_garbage_collection()
def count_mentions(
    tagged: DataSource,
    output: str | Path | None = None,
    *,
    by: Period = "week",
    timezone: str = "UTC",
    date_column: str | None = None,
    date_order: DateOrder | None = None,
    group_by: str | None = None,
    pairs: Sequence[str] | None = None,
    plot: str | Path | None = None,
    no_retweets: bool = False,
    split: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> CountingResult:
    """Count the tweets that mention each label and each concept or term, in each period, with intervals and alerts.

    Args:
        tagged: Labelled records, such as the output of `tag_files` or `enrich_records`, as any `source` of
            `read_records`. Enriched mentions are grouped by concept, and negated ones are counted apart.
        output: A .csv or .tsv file to write, with a .html page and a plot next to it. By default, nothing is written.
        by: "day", "week" or "month".
        timezone: The IANA time zone in which days begin.
        date_column: A column or a dotted path, or "id" to decode X ids. By default, a column such as `created_at`
            or `date`, or else the id if the columns show that it is X's.
        date_order: "day-first" or "month-first", for dates such as 01/02/2021.
        group_by: A column or a dotted path. Each of its values is counted apart, against its own tweets.
        pairs: Two labels, whose terms' co-mentions are counted too.
        plot: A .png, .svg or .pdf file for the plot. The default is `output` with the suffix .png.
        no_retweets: Whether to exclude retweets and other reposts.
        split: The split to read, if `tagged` has several.
        overwrite: Whether to replace existing output files.
        **options: Those of `read_records`, and `terms`, `exclude_terms`, `min_score`, `synonyms`, `no_concepts`,
            `include_negated`, `exclude_uncertain` and `experiencer`, as the flags of the same names.

    Returns:
        The counts. Its `rows` are those of the output file.

    Raises:
        SourceNotFoundError: `tagged` or `split` does not exist.
        InvalidDataError: A record is unlabelled or has no valid date, or there is no record.
        AmbiguousDateError: The order of day and month cannot be inferred.
        OutputExistsError: An output file exists and `overwrite` is false.
        InvalidOptionError: An option is unknown or invalid.
    """
    values = {name: options.pop(name) for name in get_option_names(SelectionOptions) if name in options}
    selection = create_options(SelectionOptions, values)
    reader = RecordReader(create_options(ReadOptions, options), TAGGED_POLICY)
    if pairs is not None and (isinstance(pairs, str) or len(pairs) != 2):
        raise InvalidOptionError("--pairs takes two labels.\nPass such as --pairs Drug Symptom.", "pairs")
    if plot and not output:
        raise InvalidOptionError("There is no output, so no plot is written.\nPass `output` too.", "plot")
    localizer, source = DateLocalizer(by, timezone, date_order), open_source(tagged, reader.options)
    source.check_split(split)
    paths = OutputPaths.create(output, plot, pairs is not None) if output else None
    for path in filter(None, paths or ()):
        source.check_output(path)
        check_not_input(path, filter(None, [selection.synonyms]))
        check_overwrite(path, overwrite)
    synonyms = read_synonyms(selection.synonyms, reader.options.encoding) if selection.synonyms else {}

    dates = DateSource(date_column, reader.options.id_column, (source.info.name or "").startswith(_X_CORPORA))
    group_reader = GroupReader(group_by) if group_by else None
    collector = Collector(MentionTable(selection.min_score), dates, localizer, group_reader, no_retweets)
    collector = _collect_tweets(collector, source, reader, split)
    table = collector.table
    timeline = Timeline.create(*table.get_times(collector.localizer.select_order_index()), by, timezone)
    occurrences = list_occurrences(table, selection, synonyms, reader.diagnostics)
    check_label_spellings({series.label for series in occurrences.series})
    groups = Groups(group_by or None, *table.get_groups())
    time_series = TimeSeries(occurrences, timeline, groups)
    pair_rows = count_pairs(occurrences, groups, pairs) if pairs else None
    if paths:
        write_outputs(paths, time_series, pair_rows)
    date_sources = table.count_date_sources()
    plot_path, page_path, pairs_path = (paths.plot, paths.page, paths.pairs) if paths else (None, None, None)
    return CountingResult(
        table.tweet_count, +reader.diagnostics, plot_path, page_path, pairs_path, date_sources, pair_rows, time_series
    )


def _collect_tweets(empty_collector: Collector, source: Source, reader: RecordReader, split: str | None) -> Collector:
    collector, *later_collectors = map_parts(empty_collector.add_records, source, reader, split)
    for later in later_collectors:
        collector.merge(later)
    reader.label_mapper.check_labels()
    if not collector.table.tweet_count:
        raise InvalidDataError(f"{source.name} contains no tweets to count.\nCheck the file.")
    if collector.group_reader:
        collector.group_reader.check_column()
    reader.diagnostics[Diagnostic.DUPLICATE_ID] += collector.table.remove_duplicates()
    reader.diagnostics[Diagnostic.EXCLUDED_RETWEET] += collector.retweet_count
    return collector
