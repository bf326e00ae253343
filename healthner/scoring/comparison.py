"""The papers' result tables, over several runs of each system, as Markdown, LaTeX and CSV."""

import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from healthner.formats.delimited import write_cells
from healthner.scores import SpanScores
from healthner.scoring.bootstrap import Run, run_paired_bootstrap
from healthner.scoring.metrics import score_aligned_predictions
from healthner.storage.atomic import write_atomically, write_text
from healthner.text.markdown import escape_markdown
from healthner.text.normalization import replace_control_characters


@dataclass
class SystemRuns:
    """One system's predictions on one split."""

    runs: list[Run]
    # The predictions before boundary correction, of the runs that apply it.
    uncorrected_runs: list[Run]


@dataclass(frozen=True)
class MeanScore:
    mean: float
    # The sample standard deviation; None for a single run.
    standard_deviation: float | None

    def __str__(self) -> str:
        return f"{self.mean:.4f}" + ("" if self.standard_deviation is None else f" ± {self.standard_deviation:.4f}")


# Each row has its cells by column name. The first column is "system".
Table = list[dict[str, object]]


@dataclass
class Comparison:
    caption: str
    tables: dict[str, Table]

    def to_markdown(self) -> str:
        sections = (
            f"## {escape_markdown(title)}\n\n{_format_table(table, 'github', escape_markdown)}"
            for title, table in self.tables.items()
        )
        return "\n\n".join([escape_markdown(self.caption), *sections])

    def to_latex(self) -> str:
        sections = (f"% {title}\n{_format_table(table, 'latex_booktabs')}" for title, table in self.tables.items())
        return "\n\n".join([f"% {self.caption}".replace("±", "+/-"), *sections]).replace("±", r"$\pm$")

    def write(self, directory: Path) -> None:
        write_text(directory / "comparison.md", self.to_markdown() + "\n")
        write_text(directory / "comparison.tex", self.to_latex() + "\n")
        rows = [
            [title, row["system"], column, *(vars(cell).values() if isinstance(cell, MeanScore) else (cell, None))]
            for title, table in self.tables.items()
            for row in table
            for column, cell in list(row.items())[1:]
        ]
        with write_atomically(directory / "comparison.csv") as temporary_path:
            write_cells(temporary_path, [["table", "system", "measure", "value", "standard_deviation"], *rows])


def _format_table(table: Table, style: str, escape: Callable[[str], str] = replace_control_characters) -> str:
    """tabulate escapes LaTeX by itself."""
    cells = [["" if cell is None else escape(str(cell)) for cell in row.values()] for row in table]
    return str(tabulate(cells, list(map(escape, table[0])), style, disable_numparse=True))


def build_tables(systems: Mapping[str, SystemRuns], baseline: str, resample_count: int) -> dict[str, Table]:
    scores = {name: list(map(score_aligned_predictions, system.runs)) for name, system in systems.items()}
    labels = sorted({label for runs in scores.values() for run in runs for label in run.by_label})
    by_label: Table = []
    by_rule: Table = []
    differences: Table = []
    for name, runs in scores.items():
        row: dict[str, object] = {"system": name, "runs": len(runs)}
        label_scores = {label: _average_f1(run.by_label.get(label) for run in runs) for label in labels}
        by_label.append(row | label_scores | {"micro": _average_f1(runs)})
        by_rule.append(row | {f"{rule} F1": _average_f1(runs, rule) for rule in ("tag", "overlap", "strict")})
        if any(system.uncorrected_runs for system in systems.values()):
            uncorrected_scores = map(score_aligned_predictions, systems[name].uncorrected_runs)
            by_rule[-1]["strict F1 without repair"] = _average_f1(uncorrected_scores)
        if name != baseline:
            result = run_paired_bootstrap(systems[name].runs, systems[baseline].runs, resample_count)
            values = {"difference": result.difference, "95% from": result.low, "to": result.high, "p": result.p_value}
            differences.append({"system": name, **{column: round(value, 4) for column, value in values.items()}})
    tables = {"Strict F1 by label": by_label, "F1 by rule": by_rule}
    return tables | ({f"Strict F1 against {baseline}": differences} if differences else {})


def _average_f1(runs: Iterable[SpanScores | None], rule: str = "strict") -> MeanScore | None:
    """Skip the runs that have no scores under `rule`."""
    values: Sequence[float] = [scores.f1 for run in runs if (scores := getattr(run, rule, None))]
    return MeanScore(statistics.mean(values), statistics.stdev(values) if values[1:] else None) if values else None
