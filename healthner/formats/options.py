"""The user's options for reading, and the caller's requirements for each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from healthner.errors import InvalidOptionError

# The formats of `registry.py` that have a reader. They are listed here, since the readers depend on these options.
INPUT_FORMATS = (
    "jsonl", "json", "csv", "tsv", "xlsx", "parquet", "conll", "iob2", "iob1", "bioes", "bilou", "doccano",
    "submission", "lines",
)  # fmt: skip


@dataclass(kw_only=True)
class ReadOptions:
    help_heading = "reading files"

    text_column: Annotated[str | None, "the column of the text, or a path such as record.text"] = None
    id_column: Annotated[str | None, "the column or path of the id"] = None
    label_column_name: Annotated[str | None, "the column or path of the spans, or of the tokens' tags"] = None
    input_format: Annotated[str | None, "overrides format detection", INPUT_FORMATS] = None
    encoding: Annotated[str | None, "the encoding of text files, such as cp1252 or utf-16 (default: utf-8)"] = None
    dataset_config_name: Annotated[str | None, "the config of a dataset"] = None
    revision: Annotated[str | None, "the branch, tag or commit of the Hub id; with several, write ID@REVISION"] = None
    labels: Annotated[list[str] | None, "keep only these labels, after renaming"] = None
    rename_labels: Annotated[dict[str, str] | None, "OLD=NEW, for each label to rename"] = None

    def __post_init__(self) -> None:
        check_encoding("encoding", self.encoding)


def check_encoding(option: str, encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        message = f"There is no encoding {encoding!r}.\nPass a name such as utf-8, cp1252 or utf-16."
        raise InvalidOptionError(message, option) from None


@dataclass(frozen=True, kw_only=True)
class ValidationPolicy:
    require_text: bool = True
    require_labels: bool = False
    require_text_or_labels: bool = False
    require_unique_ids: bool = False
    # For tagging: existing labels are not parsed, so they cannot invalidate a row.
    ignore_labels: bool = False
    # For predictions: a malformed tag sequence yields no span.
    strict_tags: bool = False
    # Whether spans that the file marks as a model's are read. They are never gold.
    accept_predictions: bool = False
    # For predictions: a row that is only a list of spans gets the id at its position in this list.
    positional_ids: Sequence[str] | None = None


# For the output of `tag` or `enrich`: every record has spans, and they may be a model's.
TAGGED_POLICY = ValidationPolicy(require_labels=True, accept_predictions=True)
