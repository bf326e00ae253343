"""Opening of data sources: files, directories, archives, built datasets, Hub ids, standard input and records."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from healthner.corpora.dataset_infos import SAMPLE_INFO, SOCIALDISNER_INFO
from healthner.corpora.directories import SPLIT_ALIASES, UNSPLIT, list_directory
from healthner.corpora.opened_source import Shard, Source
from healthner.diagnostics import log_diagnostics
from healthner.errors import InvalidOptionError, SourceNotFoundError, get_first_line
from healthner.formats import brat, socialdisner
from healthner.formats.compression import get_format_suffix
from healthner.formats.detection import UNSUPPORTED_SUFFIXES, read_rows
from healthner.formats.input_file import STDIN, get_display_name
from healthner.formats.options import ReadOptions
from healthner.formats.parquet import decode_class_labels
from healthner.formats.reader import RecordReader
from healthner.formats.registry import get_format_by_suffix
from healthner.formats.rows import NumberedRows
from healthner.records import Record
from healthner.storage.dataset_manifest import DatasetInfo, DatasetManifest
from healthner.storage.hub_access import get_download_arguments, pin_one_revision, split_revision
from healthner.storage.locations import is_hub_id
from healthner.storage.manifest import MANIFEST_FILE

# A path, Hub id, `sample`, `bear` or `-`; a list of those; or records or rows in memory.
DataSource = str | Path | Iterable[str | Path] | Iterable[Record | Mapping[str, object]]
_Config = TypeVar("_Config")

SAMPLE_DIRECTORY = Path(__file__).with_name("sample")


def iter_records(source: DataSource, reader: RecordReader | None = None, split: str | None = None) -> Iterator[Record]:
    reader = reader or RecordReader()
    return open_source(source, reader.options).read(reader, split)


def read_sample_records() -> list[Record]:
    return list(iter_records(SAMPLE_DIRECTORY, split="train"))


def read_sample_texts() -> list[str]:
    return [record.text_or_empty for record in read_sample_records()]


def open_source(source: DataSource, options: ReadOptions | None = None) -> Source:
    """Of `options`, only the config and the revision apply here."""
    config_name, revision = (options.dataset_config_name, options.revision) if options else (None, None)
    if revision:
        items: list[Any] = [source] if isinstance(source, str | os.PathLike) else list(source)
        source = pin_one_revision(items, revision)
    opened = _open_any_source(source, config_name)
    if config_name and not opened.is_dataset:
        message = f"{opened.name} is not a dataset with configs.\nRemove --dataset_config_name."
        raise InvalidOptionError(message, "dataset_config_name")
    return opened


def _open_any_source(source: DataSource, config_name: str | None) -> Source:
    if isinstance(source, str | os.PathLike):
        return _open_named_source(source, config_name)
    if hasattr(source, "keys"):  # iteration would yield the keys, which would be taken for paths
        hint = 'Pass a list of rows, such as frame.to_dict("records"), or one split of a DatasetDict.'
        raise InvalidOptionError(f"A {type(source).__name__} is not a data source.\n{hint}", "source")
    items: list[Any] = list(source)
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        return _concatenate_sources([_open_named_source(item, config_name) for item in items])
    name = "the list of records"
    return Source(name, {UNSPLIT: [Shard(name, lambda _: enumerate(map(_to_row, items), 1))]})


def _to_row(item: Any) -> Any:
    return item.to_dict() if isinstance(item, Record) else item


def is_repository_name(name: str | Path) -> bool:
    """Return whether `name` is a Hub id. A missing file, such as data/tweets.csv, has that form too."""
    path = Path(split_revision(str(name))[0])
    return is_hub_id(name) and not get_format_by_suffix(path) and get_format_suffix(path) not in UNSUPPORTED_SUFFIXES


def _open_named_source(name: str | Path, config_name: str | None) -> Source:
    path = Path(name).expanduser()
    if name == "sample" and not path.exists():
        return replace(_open_directory(SAMPLE_DIRECTORY), info=SAMPLE_INFO)
    if name == "bear" and not path.exists():
        return _open_bear(config_name)
    if path == STDIN:
        return Source(str(get_display_name(path)), {UNSPLIT: [_make_file_shard(path)]})
    if not path.exists():
        if is_repository_name(name):
            return _open_hub_dataset(str(name), config_name)
        hint = "to tag a literal text, pipe it in and pass -" if " " in str(name) else "a Hub id is OWNER/NAME"
        raise SourceNotFoundError(f"There is no file or directory {name}.\nCheck the path; {hint}.")
    if manifest := DatasetManifest.read(path):
        return _open_built_dataset(path, manifest, config_name)
    if socialdisner.is_archive(path):
        return open_socialdisner_archive(path)
    return _open_directory(path) if path.is_dir() else Source(str(name), {UNSPLIT: [_make_file_shard(path)]})


def _concatenate_sources(sources: list[Source]) -> Source:
    if len(sources) == 1:
        return sources[0]
    splits: dict[str, list[Shard]] = defaultdict(list)
    for source in sources:
        for split, shards in source.splits.items():
            splits[split if source.is_dataset else UNSPLIT] += shards
    return Source(
        ", ".join(source.name for source in sources),
        dict(splits),
        is_dataset=any(source.is_dataset for source in sources),
        directories=[directory for source in sources for directory in source.directories],
        skipped_files=[file for source in sources for file in source.skipped_files],
    )


def _make_file_shard(path: Path) -> Shard:
    companions = brat.list_pair(path) if brat.is_brat_file(path) else ()
    return Shard(get_display_name(path), lambda reader: read_rows(path, reader.options, reader.context), companions)


def _make_brat_shard(path: Path) -> Shard:
    return Shard(
        path, lambda reader: brat.read_brat(path, reader.options.encoding, reader.diagnostics), brat.list_pair(path)
    )


def _apply_manifest(source: Source, manifest: DatasetManifest) -> Source:
    info, config_names = manifest.to_info(source.info.hub_id), list(manifest.configs)
    return replace(
        source, info=info, selection_split=manifest.selection_split, config_names=config_names, has_valid_offsets=True
    )


def _select_config(dataset_name: object, configs: Mapping[str, _Config], config_name: str | None) -> _Config:
    if config_name and config_name not in configs:
        raise SourceNotFoundError(f"{dataset_name} has no config {config_name!r}.\nChoose from: {', '.join(configs)}.")
    return configs[config_name or next(iter(configs))]


def _open_bear(config_name: str | None) -> Source:
    """Build the corpus in memory, from its cached download."""
    from healthner.corpora.bear import load_bear

    def read_table(table: Any, reader: RecordReader) -> NumberedRows:
        return enumerate(table.to_pylist(), 1)

    build = load_bear(None)
    log_diagnostics(build.diagnostics)
    tables = _select_config("bear", build.configs, config_name)
    splits = {split: [Shard(f"bear ({split})", partial(read_table, table))] for split, table in tables.items()}
    return Source(
        "bear", splits, build.info, build.selection_split, list(build.configs), is_dataset=True, has_valid_offsets=True
    )


def _open_built_dataset(directory: Path, manifest: DatasetManifest, config_name: str | None) -> Source:
    files = _select_config(directory, manifest.configs, config_name)
    splits = {split: [_make_file_shard(directory / file)] for split, file in files.items()}
    return _apply_manifest(Source(str(directory), splits, is_dataset=True), manifest)


def open_socialdisner_archive(path: Path) -> Source:
    archive, open_archive = socialdisner.Archive(path, None), cache(partial(socialdisner.Archive, path))

    def read_split(split: str, reader: RecordReader) -> NumberedRows:
        encoding = reader.options.encoding
        return (open_archive(encoding) if encoding else archive).read_split(split, reader.diagnostics)

    splits = {split: [Shard(path, partial(read_split, split), [archive.mentions_path])] for split in archive.text_files}
    info = SOCIALDISNER_INFO if "validation" in splits else DatasetInfo()
    # Published results use the validation split as their test split.
    return Source(str(path), splits, info, selection_split=None, is_dataset=True, has_valid_offsets=True)


def _open_directory(directory: Path) -> Source:
    listing = list_directory(directory)
    splits = {
        split: [_make_brat_shard(file) if listing.is_single_tweet(file) else _make_file_shard(file) for file in files]
        for split, files in listing.files_by_split.items()
    }
    return Source(str(directory), splits, directories=[directory], skipped_files=listing.skipped_files)


def _open_hub_dataset(name: str, config_name: str | None) -> Source:
    import datasets
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    repo_id, revision = split_revision(name)
    arguments = {"revision": revision, **get_download_arguments()}
    try:
        dataset = datasets.load_dataset(repo_id, config_name, **arguments)
        try:
            manifest_path = Path(hf_hub_download(repo_id, MANIFEST_FILE, repo_type="dataset", **arguments))
            manifest = DatasetManifest.read(manifest_path.parent)
        except EntryNotFoundError:
            manifest = None
    except (OSError, ValueError, RuntimeError) as error:
        raise SourceNotFoundError(
            f"{name} is neither a local path nor an accessible Hub dataset ({get_first_line(error)})\n"
            "Check the path or the name; for a private dataset, run `hf auth login`."
        ) from None

    def read_split(split: str, reader: RecordReader) -> NumberedRows:
        return decode_class_labels(dataset[split], dataset[split].features.to_dict())

    splits = {
        SPLIT_ALIASES.get(name, name): [Shard(f"{repo_id} ({name})", partial(read_split, name))] for name in dataset
    }
    source = Source(repo_id, splits, DatasetInfo(hub_id=repo_id), is_dataset=True)
    return _apply_manifest(source, manifest) if manifest else source
