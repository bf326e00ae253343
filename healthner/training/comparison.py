"""Comparison of systems: recipes to train, finished runs, models to evaluate, and files of predictions."""

from collections.abc import Sequence
from pathlib import Path

from healthner.errors import DataMismatchError, InvalidOptionError
from healthner.options import check_choice, check_minimum
from healthner.records import Record
from healthner.scoring.bootstrap import Run
from healthner.scoring.comparison import Comparison, SystemRuns, build_tables
from healthner.storage.hub_access import configure_downloads
from healthner.storage.locations import is_hub_id
from healthner.storage.model_manifest import ModelManifest
from healthner.storage.recipes import is_recipe
from healthner.training.comparison_data import DataOptions, GoldSplit, load_gold_split, parse_data_flags, predict_split
from healthner.training.prediction_files import UNCORRECTED_SUFFIX, get_predictions_path, read_predictions
from healthner.training.revisions import pin_model
from healthner.training.seed_runs import remove_flag, train_recipes

_DEFAULT_SEEDS = (1, 2, 3)


def compare_systems(
    systems: Sequence[str],
    output_directory: Path,
    *,
    seeds: Sequence[int] | None,
    split: str | None,
    baseline: str | None,
    resample_count: int,
    train_flags: Sequence[str],
) -> Comparison:
    """Each of `systems` is a recipe, a run, a directory of runs, a model or a file, with an optional `NAME=` prefix."""
    specs = dict(map(_parse_system, systems))
    if len(specs) < len(systems):
        message = f"Two systems share a name among: {', '.join(specs)}.\nName each one, as in NAME={systems[-1]}."
        raise InvalidOptionError(message, "systems")
    baseline = baseline or next(iter(specs))
    check_choice("baseline", baseline, specs)
    check_minimum("resamples", resample_count, 1)
    run_directories = {name: paths for name, spec in specs.items() if (paths := _find_finished_runs(Path(spec)))}
    recipes = {name: spec for name, spec in specs.items() if name not in run_directories and _is_trainable(spec)}
    others = {name: spec for name, spec in specs.items() if name not in run_directories and name not in recipes}
    options, other_flags = parse_data_flags(train_flags) if others else (DataOptions(), list(train_flags))
    if other_flags and not recipes:
        message = f"Nothing is trained, so {other_flags[0]} has no effect.\nSee `healthner compare --help`."
        raise InvalidOptionError(message)
    if pinned := pin_model(list(others.values()), vars(options)):
        others, options.revision = {name: pinned.get(spec, spec) for name, spec in others.items()}, None
        train_flags = remove_flag(train_flags, "revision")

    # The models and files come first, so that an error in one of them precedes any training.
    with configure_downloads(options.cache_dir, options.token):
        first_run = next((paths[0] for paths in run_directories.values()), None)
        gold = load_gold_split(options, split, first_run) if others else None
        runs = {name: SystemRuns([predict_split(spec, gold, options)], []) for name, spec in others.items() if gold}
    run_directories |= train_recipes(recipes, train_flags, seeds or _DEFAULT_SEEDS, output_directory)
    gold = gold or GoldSplit.read(run_directories[baseline][0], split)
    records = {record.id: Record(record.id, record.text, record.spans) for record in gold.records}
    runs |= {name: _read_runs(directories, gold.name, records) for name, directories in run_directories.items()}
    tables = build_tables({name: runs[name] for name in specs}, baseline, resample_count)
    comparison = Comparison(_build_caption(gold, resample_count), tables)
    comparison.write(output_directory)
    return comparison


def _is_trainable(spec: str) -> bool:
    """A name that is no path and no Hub id is a misspelt recipe, for which the recipe's error lists the choices."""
    return is_recipe(spec) or not (Path(spec).exists() or is_hub_id(spec))


def _parse_system(argument: str) -> tuple[str, str]:
    """Return the row's name, and the recipe or path."""
    name, _, spec = argument.partition("=")
    return (
        (name, spec) if spec and not Path(argument).exists() else (Path(argument).name.replace(".yaml", ""), argument)
    )


def _find_finished_runs(directory: Path) -> list[Path]:
    candidates = [directory, *sorted(directory.iterdir())] if directory.is_dir() else []
    return [path for path in candidates if ModelManifest.read(path) and any(path.glob("predictions_*.jsonl"))]


def _read_runs(directories: list[Path], split: str, gold: dict[str, Record]) -> SystemRuns:
    uncorrected_split = split + UNCORRECTED_SUFFIX
    return SystemRuns(
        [_read_run(directory, split, gold) for directory in directories],
        [
            _read_run(d, uncorrected_split, gold)
            for d in directories
            if get_predictions_path(d, uncorrected_split).exists()
        ],
    )


def _read_run(directory: Path, split: str, gold: dict[str, Record]) -> Run:
    """Return the predictions in the order of `gold`."""
    predictions = {prediction.gold.id: prediction for prediction in read_predictions(directory, split)}
    if {tweet_id: prediction.gold for tweet_id, prediction in predictions.items()} != gold:
        raise DataMismatchError(
            f"{directory} was scored on other {split} tweets or labels.\nCompare runs on one split."
        )
    return [predictions[tweet_id] for tweet_id in gold]


def _build_caption(gold: GoldSplit, resample_count: int) -> str:
    return (
        f"{gold.info.name or 'The gold'}, {gold.name} ({gold.role}), {len(gold.records):,} tweets. Each cell is the "
        "mean of the runs ± their sample standard deviation. The paired bootstrap draws the tweets "
        f"{resample_count:,} times; p is two-sided. {gold.info.partial or ''}"
    ).strip()
