"""METS-CoV: English COVID-19 tweets. The authors publish the labels, and the user supplies the text."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from healthner.corpora.builder import DatasetBuild, to_tables
from healthner.corpora.dataset_infos import METS_COV_INFO
from healthner.corpora.directories import SPLIT_ALIASES
from healthner.corpora.mets_cov_annotations import Annotation, join_texts, locate_annotation_files, read_annotations
from healthner.corpora.sources import iter_records
from healthner.diagnostics import Diagnostics
from healthner.errors import DataMismatchError, SourceNotFoundError
from healthner.formats.options import ReadOptions, ValidationPolicy
from healthner.formats.reader import RecordReader

# Lists the tweets whose text is missing, one id per line.
MISSING_IDS_FILE = "tweet_ids.txt"

_DESCRIPTION = (
    "English COVID-19 tweets with four medical and three general entity types. "
    "A bare `covid` or `coronavirus` is never labelled."
)
_ANNOTATION_TYPE = pa.struct(
    {name: pa.int32() if hint is int else pa.string() for name, hint in Annotation.__annotations__.items()}
)
_ANNOTATIONS_SCHEMA = pa.schema({"id": pa.string(), "labels": pa.list_(_ANNOTATION_TYPE)})


def load_mets_cov(source: str | None, tweets: str | None, options: ReadOptions) -> DatasetBuild:
    """`source` has the annotations or .bioes files. `tweets` has the texts, and is read with `options`."""
    build = DatasetBuild(
        info=METS_COV_INFO,
        description=_DESCRIPTION,
        selection_split="validation",
        configs={},
        diagnostics=Diagnostics(),
    )
    if source and not tweets and any(Path(source).glob("*.bioes")):
        return replace(build, configs={"default": _read_bioes_files(Path(source), build.diagnostics)})

    annotations = {split: read_annotations(file) for split, file in locate_annotation_files(source).items()}
    tweet_ids = dict.fromkeys(tweet_id for by_id in annotations.values() for tweet_id in by_id)
    texts = {}
    if tweets:
        reader = RecordReader(options, ValidationPolicy(require_text=False, ignore_labels=True), build.diagnostics)
        records = iter_records(tweets, reader)
        texts = {record.id: record.text for record in records if record.id in tweet_ids and record.text}
        splits = {split: join_texts(split, by_id, texts, build.diagnostics) for split, by_id in annotations.items()}
        if not any(splits.values()):
            raise DataMismatchError(
                f"{tweets} contains {len(texts)} of the corpus's tweets, and none matches its labels.\n"
                "Check that it has the full ids (--id_column) and the full, unmodified text (--text_column)."
            )
        build.configs["default"] = to_tables(splits)
        if any(len(splits[split]) < len(annotations[split]) for split in splits):
            sizes = ", ".join(
                f"{len(splits[split]):,} of {len(annotations[split]):,} {split} tweets" for split in splits
            )
            notice = f"This copy of METS-CoV is partial ({sizes}), so scores differ from published ones."
            build.info = replace(METS_COV_INFO, partial=notice)
    build.configs["annotations"] = {
        split: pa.Table.from_pylist([{"id": key, "labels": by_id[key]} for key in by_id], _ANNOTATIONS_SCHEMA)
        for split, by_id in annotations.items()
    }
    build.extra_files[MISSING_IDS_FILE] = "".join(f"{tweet_id}\n" for tweet_id in tweet_ids if tweet_id not in texts)
    return build


def _read_bioes_files(directory: Path, diagnostics: Diagnostics) -> dict[str, pa.Table]:
    reader = RecordReader(policy=ValidationPolicy(require_labels=True), diagnostics=diagnostics)
    candidates = (directory / f"{stem}.bioes" for stem in ("train", "valid", "dev", "test"))
    files = {SPLIT_ALIASES[file.stem]: file for file in candidates if file.exists()}
    if "train" not in files:
        raise SourceNotFoundError(f"{directory} has no train.bioes.\nName the files train, valid and test.bioes.")
    return to_tables(
        {
            split: [replace(record, id=f"{split}-{record.id}") for record in iter_records(file, reader)]
            for split, file in files.items()
        }
    )
