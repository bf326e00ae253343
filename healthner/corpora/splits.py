"""The splits of a training run: the training split, the model-selection split, and the test splits."""

import hashlib
import logging
import random
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Annotated

from healthner.corpora.directories import UNSPLIT
from healthner.corpora.opened_source import Source
from healthner.corpora.sources import DataSource, iter_records, open_source
from healthner.diagnostics import Diagnostic, Diagnostics, SplitDiagnostic
from healthner.errors import InvalidDataError, InvalidOptionError, SourceNotFoundError
from healthner.formats.label_mapper import check_label_spellings
from healthner.formats.options import ReadOptions, ValidationPolicy
from healthner.formats.reader import RecordReader
from healthner.options import check_minimum
from healthner.records import Record, Span, collect_labels
from healthner.storage.dataset_manifest import DatasetInfo
from healthner.storage.hub_access import pin_one_revision

logger = logging.getLogger(__name__)

DEVELOPMENT = "development"
HELD_OUT_SPLITS = ("validation", "test")
_POLICY = ValidationPolicy(require_unique_ids=True, require_labels=True)
_MIN_RECORDS_TO_SPLIT = 200
_MAX_DEVELOPMENT_SIZE = 1000


@dataclass(kw_only=True)
class CorpusOptions(ReadOptions):
    help_heading = "training data"

    dataset_name: Annotated[str | None, "a built dataset, a directory with a file for each split, or a Hub id"] = None
    train_file: Annotated[str | None, "labelled tweets for training"] = None
    validation_file: Annotated[str | None, "labelled tweets for model selection"] = None
    test_file: Annotated[str | None, "tweets to predict, and to score if labelled"] = None
    development_share: Annotated[float, "the share of train to hold out if no split is for model selection"] = 0.1
    shots: Annotated[int | None, "train on a sample with this many mentions of each label"] = None
    shots_seed: Annotated[int | None, "the seed of that sample (default: --seed)"] = None
    max_train_samples: Annotated[int | None, "train on only the first so many tweets"] = None
    max_eval_samples: Annotated[int | None, "the same for the validation and development splits"] = None
    max_predict_samples: Annotated[int | None, "the same for the test split"] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("max_train_samples", "max_eval_samples", "max_predict_samples"):
            check_minimum(name, getattr(self, name), 1)

    def get_shots_seed(self, run_seed: int) -> int:
        return run_seed if self.shots_seed is None else self.shots_seed


@dataclass
class Corpus:
    train: list[Record]
    held_out: dict[str, list[Record]]
    # The key in `held_out` of the split that may select checkpoints and settings.
    selection_split: str | None
    info: DatasetInfo
    diagnostics: Diagnostics
    # The training tweets that are not in the `shots` sample.
    unsampled: list[Record]
    # In continued training, the model's labels that no split has. Their spans cannot be scored.
    unannotated_labels: Collection[str] = ()

    def select_scored_spans(self, predictions: Iterable[list[Span]]) -> list[list[Span]]:
        return [[span for span in spans if span.label not in self.unannotated_labels] for spans in predictions]

    @property
    def selection_records(self) -> list[Record]:
        return self.held_out[self.selection_split] if self.selection_split else []

    @property
    def labelled_held_out(self) -> dict[str, list[Record]]:
        """The labelled records of each held-out split that has any."""
        labelled = {split: [r for r in records if r.entities is not None] for split, records in self.held_out.items()}
        return {split: records for split, records in labelled.items() if records}

    def describe_splits(self) -> list[str]:
        lines = [f"train: {len(self.train):,} tweets, for training"]
        for split, records in self.held_out.items():
            role = "for model selection" if split == self.selection_split else "reported only"
            lines.append(f"{split}: {len(records):,} tweets, {role}")
        return lines + ["no model-selection split: the last checkpoint is kept"] * (self.selection_split is None)


def load_corpus(options: CorpusOptions, seed: int, held_out_splits: Collection[str] = HELD_OUT_SPLITS) -> Corpus:
    """Training and augmentation both use this, so that a development tweet is never a demonstration."""
    if bool(options.dataset_name) == bool(options.train_file):
        problem = "The training data is given twice" if options.train_file else "No training data is given"
        hint = "Pass either --dataset_name (`sample` is included) or --train_file."
        raise InvalidOptionError(f"{problem}.\n{hint}", "dataset_name")
    reader = RecordReader(options, _POLICY)
    source = open_source(options.dataset_name or options.train_file or "", options)
    train_split = _select_train_split(source, is_explicit=bool(options.train_file))
    train = _read_split(source, reader, train_split)
    held_out = _read_held_out_splits(options, source, reader, held_out_splits, train_split)
    reader.label_mapper.check_labels()
    check_label_spellings(collect_labels(chain(train, *held_out.values())))
    if not collect_labels(train):
        raise InvalidDataError(f"{source.name} has no labelled span to train on.\nRun `healthner check` on it.")

    selection_split = "validation" if options.validation_file else source.selection_split
    if selection_split not in held_out:
        share = options.development_share if "validation" in held_out_splits else 0
        train, development = split_development_set(train, share)
        selection_split = DEVELOPMENT if development and options.shots is None else None
        held_out = {DEVELOPMENT: development[: options.max_eval_samples]} | held_out if selection_split else held_out
    if not collect_labels(train := train[: options.max_train_samples]):
        raise InvalidOptionError(f"The first {len(train):,} tweets have no span.\nPass more.", "max_train_samples")
    unsampled = []
    if options.shots is not None:
        shots = sample_shots(train, options.shots, options.get_shots_seed(seed))
        sampled_ids = {record.id for record in shots}
        train, unsampled = shots, [record for record in train if record.id not in sampled_ids]
    train_texts = {record.text for record in train}
    for split, records in held_out.items():
        shared_count = sum(record.text in train_texts for record in records)
        reader.diagnostics[SplitDiagnostic(Diagnostic.TEXT_IN_TRAIN, split)] += shared_count
    return Corpus(train, held_out, selection_split, source.info, +reader.diagnostics, unsampled)


def load_evaluation_corpus(
    options: CorpusOptions, held_out_splits: Collection[str], model_labels: Iterable[str] = ()
) -> Corpus:
    """Read only the held-out splits. A dataset with no splits is one split. Label options may name `model_labels`."""
    reader = RecordReader(options, _POLICY)
    source = open_source(options.dataset_name, options) if options.dataset_name else None
    file_option = "test_file" if "test" in held_out_splits else "validation_file"
    if source and not source.has_splits and not getattr(options, file_option):
        options = replace(options, **{file_option: options.dataset_name})  # type: ignore[arg-type]
    if not source:
        pin_one_revision([], options.revision)  # rejects a revision
    if not (held_out := _read_held_out_splits(options, source, reader, held_out_splits, None)):
        raise InvalidOptionError(
            f"There is no {' or '.join(held_out_splits) or 'held-out'} split to evaluate.\n"
            "Pass --validation_file, --test_file, or a --dataset_name that has that split.",
            "test_file",
        )
    reader.label_mapper.check_labels(model_labels)
    return Corpus([], held_out, None, source.info if source else DatasetInfo(), +reader.diagnostics, [])


def list_corpus_files(options: CorpusOptions) -> list[Path]:
    """Return the paths that `options` name, for comparison with a run's outputs."""
    names = (options.dataset_name, options.train_file, options.validation_file, options.test_file)
    return [Path(name) for name in names if name]


def _select_train_split(source: Source, is_explicit: bool) -> str:
    """A held-out split is trained on only if it is all that --train_file names."""
    if "train" in source.splits:
        for split in source.splits.keys() - {"train", *HELD_OUT_SPLITS}:
            name = "the files whose paths name no split" if split == UNSPLIT else f"the split {split}"
            logger.warning("%s: training does not use %s.", source.name, name)
        return "train"
    if len(source.splits) == 1 and (is_explicit or not set(source.splits) & set(HELD_OUT_SPLITS)):
        return next(iter(source.splits))
    if UNSPLIT in source.splits:
        return UNSPLIT
    raise SourceNotFoundError(
        f"{source.name} has no training split, only: {', '.join(source.splits)}.\n"
        "Add a file such as train.jsonl, name one with --train_file, or pass --do_train false to only evaluate."
    )


def _read_held_out_splits(
    options: CorpusOptions,
    source: Source | None,
    reader: RecordReader,
    splits: Collection[str],
    train_split: str | None,
) -> dict[str, list[Record]]:
    held_out = {}
    for split, file in zip(HELD_OUT_SPLITS, (options.validation_file, options.test_file), strict=True):
        reader.policy = replace(_POLICY, require_labels=split != "test")
        if split in splits and file:
            file_source = open_source(file)
            held_out[split] = _read_split(file_source, reader, split if len(file_source.splits) > 1 else None)
        elif split in splits and source and split in source.splits and split != train_split:
            held_out[split] = _read_split(source, reader, split)
    limits = dict(zip(HELD_OUT_SPLITS, (options.max_eval_samples, options.max_predict_samples), strict=True))
    return {split: records[: limits[split]] for split, records in held_out.items()}


def _read_split(source: Source, reader: RecordReader, split: str | None) -> list[Record]:
    if "annotations" in source.config_names and "default" not in source.config_names:
        raise InvalidDataError(f"{source.name} has labels but no text.\nBuild it again with --tweets.")
    if not (records := list(source.read(reader, split))):
        location = f" in its split {split}" if split and source.has_splits else ""
        raise InvalidDataError(f"{source.name} has no labelled tweets{location}.\nCheck the file.")
    return records


def read_unlabelled_records(
    source: DataSource, corpus: Corpus, encoding: str | None, limit: int | None = None
) -> list[Record]:
    records = iter_records(source, RecordReader(ReadOptions(encoding=encoding), ValidationPolicy(ignore_labels=True)))
    return filter_unseen_records(records, corpus, limit)


def filter_unseen_records(records: Iterable[Record], corpus: Corpus, limit: int | None = None) -> list[Record]:
    """Return up to `limit` records without labels, whose texts are distinct and in no split of `corpus`."""
    splits = (corpus.train, *corpus.held_out.values())
    seen_texts = {"", *(record.text_or_empty.strip() for split in splits for record in split)}
    unseen: list[Record] = []
    for record in records:
        if (text := record.text_or_empty.strip()) not in seen_texts:
            seen_texts.add(text)
            unseen.append(Record(record.id, record.text))
        if len(unseen) == limit:
            break
    return unseen


def split_development_set(records: list[Record], share: float) -> tuple[list[Record], list[Record]]:
    """Split `records` into (train, development) by SHA-256 of the text, so that order and duplicates do not matter."""
    if not 0 <= share < 1:
        message = f"--development_share is {share}.\nPass a value from 0 to below 1."
        raise InvalidOptionError(message, "development_share")
    # An augmented dataset contains instances, which are never held out.
    gold_count = sum(not _is_instance(record) for record in records)
    if gold_count < _MIN_RECORDS_TO_SPLIT:
        return records, []
    share = min(share, _MAX_DEVELOPMENT_SIZE / gold_count)
    train: list[Record] = []
    development: list[Record] = []
    for record in records:
        quantile = int.from_bytes(hashlib.sha256(record.text_or_empty.strip().encode()).digest()[:4]) / 2**32
        (development if quantile < share and not _is_instance(record) else train).append(record)
    return (train, development) if collect_labels(train) else (records, [])


def _is_instance(record: Record) -> bool:
    return "demonstration_id" in record.meta


def sample_shots(records: list[Record], shots: int, seed: int) -> list[Record]:
    """Sample tweets until each label has `shots` mentions. A label exceeds that only if no tweet avoids it."""
    check_minimum("shots", shots, 1)
    candidates = sorted(records, key=lambda record: record.id)
    random.Random(seed).shuffle(candidates)
    totals = Counter[str]()
    sampled: dict[str, Record] = {}
    for limit in (shots, 1.25 * shots, float("inf")):
        for record in candidates:
            counts = Counter(span.label for span in record.spans)
            is_needed = record.id not in sampled and any(totals[label] < shots for label in counts)
            if is_needed and all(totals[label] + counts[label] <= limit for label in counts):
                sampled[record.id] = record
                totals += counts
    return list(sampled.values())
