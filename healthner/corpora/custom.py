"""A user's own corpus, from any source that healthner reads."""

from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Annotated

from healthner.corpora.builder import DatasetBuild, count_dropped_span_keys, to_tables
from healthner.corpora.directories import UNSPLIT
from healthner.corpora.opened_source import Source
from healthner.corpora.sources import open_source
from healthner.errors import InvalidDataError, OutputExistsError
from healthner.formats.column_filter import remove_columns
from healthner.formats.input_file import read_text
from healthner.formats.label_mapper import check_label_definitions, check_label_spellings
from healthner.formats.options import ReadOptions, ValidationPolicy
from healthner.formats.reader import RecordReader
from healthner.options import select_options
from healthner.records import Record, collect_labels
from healthner.storage.dataset_manifest import DatasetInfo


@dataclass(kw_only=True)
class CustomCorpusOptions(ReadOptions):
    help_heading = "the corpus"

    source: Annotated[str, "a file, a directory with a file for each split, a dataset or a Hub id"]
    name: Annotated[str | None, "its name (default: that of --output_dir)"] = None
    description: Annotated[str | None, "a sentence or more for the card, in Markdown"] = None
    language: Annotated[str | None, "its language code, such as en or es"] = None
    license: Annotated[str | None, "its licence id, such as cc-by-4.0"] = None
    credit: Annotated[str | None, "a sentence that says who labelled it"] = None
    citation: Annotated[str | None, "a BibTeX entry, or a .bib file"] = None
    label_definitions: Annotated[dict[str, str] | None, "LABEL=DEFINITION, for each label"] = None
    drop_columns: Annotated[list[str] | None, "columns or dotted paths to leave out, such as author fields"] = None


def load_custom_corpus(options: CustomCorpusOptions, output_directory: Path) -> DatasetBuild:
    source, reader = (
        open_source(options.source, options),
        RecordReader(options, ValidationPolicy(require_unique_ids=True)),
    )
    if Path(options.source).is_dir() and output_directory.resolve().is_relative_to(Path(options.source).resolve()):
        raise OutputExistsError(f"{output_directory} is in the source, which would then include it.\nWrite elsewhere.")
    splits = {_name_split(split, source): list(source.read(reader, split)) for split in source.splits}
    records: list[Record] = list(remove_columns(chain(*splits.values()), options.drop_columns))
    if not records:
        raise InvalidDataError(f"{source.name} contains no tweets.\nCheck the file.")
    reader.label_mapper.check_labels()
    check_label_spellings(labels := collect_labels(records))
    count_dropped_span_keys(records, reader.diagnostics)
    return DatasetBuild(
        info=_build_info(
            options, replace(source.info, name=source.info.name or output_directory.resolve().name), labels
        ),
        description=options.description or ("Texts with labelled mentions." if labels else "Unlabelled texts."),
        selection_split=source.selection_split if source.selection_split in splits else None,
        configs={"default": to_tables(dict(sorted(splits.items(), key=lambda item: item[0] != "train")))},
        diagnostics=reader.diagnostics,
    )


def _name_split(split: str, source: Source) -> str:
    """The `datasets` library reserves the name of UNSPLIT."""
    return split if split != UNSPLIT else "other" if "train" in source.splits else "train"


def _build_info(options: CustomCorpusOptions, source_info: DatasetInfo, labels: list[str]) -> DatasetInfo:
    """`options` override what the source says of itself."""
    check_label_definitions(options.label_definitions, labels)
    values = {name: value for name, value in select_options(DatasetInfo, vars(options)).items() if value}
    definitions = (source_info.label_definitions or {}) | values.pop("label_definitions", {})
    kept_definitions = {label: definitions[label] for label in labels if label in definitions}
    info = replace(source_info, **values, hub_id=None, label_definitions=kept_definitions or None)
    if options.citation and options.citation.lower().endswith((".bib", ".bibtex", ".txt")):
        info.citation = read_text(Path(options.citation).expanduser()).strip()
    return replace(
        info, license=info.license and info.license.lower(), language=info.language and info.language.lower()
    )
