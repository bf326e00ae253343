"""The files of `healthner counts`: the table, the page, the plot and the table of pairs."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from healthner.errors import InvalidOptionError
from healthner.formats.columns import rename_reserved_columns
from healthner.formats.compression import is_compressed
from healthner.formats.delimited import write_cells
from healthner.formats.registry import CSV, TSV, get_format_by_suffix
from healthner.storage.atomic import write_atomically
from healthner.trends.pairs import PairRow
from healthner.trends.time_series import CountRow, TimeSeries

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


class OutputPaths(NamedTuple):
    table: Path
    page: Path
    plot: Path
    pairs: Path | None

    @classmethod
    def create(cls, output: str | Path, plot: str | Path | None, has_pairs: bool) -> "OutputPaths":
        table = Path(output).expanduser()
        if get_format_by_suffix(table) not in (CSV, TSV):
            raise InvalidOptionError(f"{table} is not a CSV or TSV file name.\nEnd it in .csv or .tsv.", "output")
        plot_path = Path(plot).expanduser() if plot else table.with_suffix(".png")
        if plot_path.suffix.lower() not in _PLOT_SUFFIXES:
            raise InvalidOptionError(
                f"{plot_path} is not a plot's name.\nEnd it in {', '.join(_PLOT_SUFFIXES)}.", "plot"
            )
        suffix = "".join(table.suffixes[-1 - is_compressed(table) :])
        pairs = table.with_name(f"{table.name.removesuffix(suffix)}.pairs{suffix}") if has_pairs else None
        return cls(table, table.with_suffix(".html"), plot_path, pairs)


def write_outputs(paths: OutputPaths, time_series: TimeSeries, pairs: Sequence[PairRow] | None) -> None:
    """No file is replaced unless all can be written."""
    from healthner.trends.page import render_counts_page
    from healthner.trends.plot import plot_time_series

    group_column = time_series.groups.column
    with ExitStack() as stack:
        table, page, plot = (stack.enter_context(write_atomically(path)) for path in paths[:3])
        _write_table(table, CountRow._fields, time_series.iter_rows(), group_column)
        page.write_text(render_counts_page(time_series, paths.table.name), encoding="utf-8")
        plot_time_series(time_series, plot)
        if paths.pairs:
            _write_table(stack.enter_context(write_atomically(paths.pairs)), PairRow._fields, pairs or (), group_column)


def _write_table(path: Path, fields: Sequence[str], rows: Iterable[Sequence[object]], group_column: str | None) -> None:
    """The last of `fields` is the group. It is named `group_column`, or left out without one."""
    header = list(fields[:-1])
    if group_column:
        header += rename_reserved_columns({group_column: None}, header)
    else:
        rows = (row[:-1] for row in rows)
    write_cells(path, chain([header], rows), "," if get_format_by_suffix(path) is CSV else "\t")
