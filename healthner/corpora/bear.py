"""BEAR: English medical tweets, with the authors' labels and with healthner's four types."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from healthner.corpora.bear_archive import read_archive
from healthner.corpora.bear_types import MentionTyper
from healthner.corpora.builder import DatasetBuild, to_tables
from healthner.corpora.dataset_infos import BEAR_INFO
from healthner.corpora.download import download_file
from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.records import Record
from healthner.storage.locations import is_url

URL = "https://www.ims.uni-stuttgart.de/documents/ressourcen/korpora/bioclaim/bear-corpus-WuehrlKlinger-LREC2022.zip"
TYPED_CONFIG = "typed"

_DOWNLOAD_HINT = (
    "Download the zip file in a browser, build it with `healthner dataset bear --source ZIP --output_dir out/bear`, "
    "and pass --dataset_name out/bear."
)
# The corpus has no official split. The index is the SHA-256 of a tweet's id, modulo 20.
_SPLIT_BY_BUCKET = ["train"] * 11 + ["validation"] * 2 + ["test"] * 4 + ["train"] * 3
_DESCRIPTION = (
    f"English medical tweets. The config `default` has the authors' labels. In `{TYPED_CONFIG}`, their conditions, "
    "drugs and vaccines have the labels Disease, Symptom, Drug and Vaccine-related, and the other spans are removed."
)


def load_bear(source: str | None) -> DatasetBuild:
    """`source` is the authors' zip file, its directory, its bear.jsonl, or a URL. The default is URL."""
    source, diagnostics = source or URL, Diagnostics()
    path = download_file(source, _DOWNLOAD_HINT) if is_url(source) else Path(source).expanduser()
    splits, typer = _split_records(read_archive(path, diagnostics), diagnostics), MentionTyper()
    typed_splits = {split: typer.convert_records(records) for split, records in splits.items()}
    return DatasetBuild(
        info=BEAR_INFO,
        description=_DESCRIPTION,
        selection_split="validation",
        configs={"default": to_tables(splits), TYPED_CONFIG: to_tables(typed_splits)},
        diagnostics=diagnostics,
    )


def _split_records(records: Iterable[Record], diagnostics: Diagnostics) -> dict[str, list[Record]]:
    """Of tweets with the same text, keep the first, so that no two splits share one."""
    splits: dict[str, list[Record]] = {split: [] for split in _SPLIT_BY_BUCKET}
    seen_texts = set()
    for record in records:
        if record.text in seen_texts:
            diagnostics[Diagnostic.REPEATED_TEXT] += 1
            continue
        seen_texts.add(record.text)
        digest = int.from_bytes(hashlib.sha256(record.id.encode()).digest())
        splits[_SPLIT_BY_BUCKET[digest % len(_SPLIT_BY_BUCKET)]].append(record)
    return splits
