"""METS-CoV's published annotations: tweet ids with token-indexed labels, and no text."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict

from healthner.corpora.download import download_file
from healthner.corpora.mets_cov_tokenizer import tokenize_text
from healthner.diagnostics import Diagnostic, Diagnostics, SplitDiagnostic
from healthner.errors import InvalidRowError, SourceNotFoundError
from healthner.formats.cells import parse_list_cell
from healthner.formats.delimited import read_table
from healthner.formats.rows import parse_tweet_id
from healthner.formats.tables import make_column_matcher
from healthner.records import Record, Span
from healthner.storage.locations import is_url
from healthner.text.normalization import normalize_column_name

URL = "https://raw.githubusercontent.com/YLab-Open/METS-CoV/7a14702935c5aa1271a52c35b15c053f974a311c/dataset"
# The test file's name is misspelt upstream.
FILE_NAMES = {"train": "METS-CoV-train.csv", "validation": "METS-CoV-dev.csv", "test": "MEST-CoV-test.csv"}
# Those of the files at URL.
CHECKSUMS = {
    "train": "sha256:a5c5e3c8a7fd4667629a7d0aba2e91ae0845af7f41c8fbaf439f7e7c02ee26bc",
    "validation": "sha256:dc0ae70a6d9541433f720de724b4a41ff8ad4726fd4e76c56c38a1532ad0a802",
    "test": "sha256:c0b42614b4df49c79e4b3c4bd4e95b9bffc9cca2b6467c68e11532d6b030da2a",
}


class Annotation(TypedDict):
    start_index: int
    end_index: int
    label: str
    # The mention's tokens, joined by spaces.
    value: str
    sentiment: str | None


def find_annotation_directory(path: Path) -> Path | None:
    """`path` is the authors' repository or its `dataset` directory."""
    return next((child for child in (path, path / "dataset") if (child / FILE_NAMES["train"]).is_file()), None)


def locate_annotation_files(source: str | None) -> dict[str, Path]:
    """`source` is a directory, or the URL of one. The default is URL."""
    checksums, source = {} if source else CHECKSUMS, source or URL
    if is_url(source):
        hint = "Clone https://github.com/YLab-Open/METS-CoV, and pass its directory as --source."
        return {
            split: download_file(f"{source.rstrip('/')}/{name}", hint, checksums.get(split))
            for split, name in FILE_NAMES.items()
        }
    directory = find_annotation_directory(Path(source)) or Path(source)
    if missing := [name for name in FILE_NAMES.values() if not (directory / name).is_file()]:
        raise SourceNotFoundError(f"{source} lacks {', '.join(missing)}.\nPass the authors' directory, or no --source.")
    return {split: directory / name for split, name in FILE_NAMES.items()}


def read_annotations(path: Path) -> dict[str, list[Annotation]]:
    """Return the annotations by tweet id."""
    annotations: dict[str, list[Annotation]] = {}
    hint = "Download the file again."
    for line, row in read_table(path, make_column_matcher({"tweetid", "labels"}, hint)):
        try:
            if isinstance(row, InvalidRowError):
                raise row
            row = {normalize_column_name(name): cell for name, cell in row.items()}
            annotations.setdefault(parse_tweet_id(row["tweetid"]), []).extend(
                Annotation(
                    start_index=int(item["start_index"]),
                    end_index=int(item["end_index"]),
                    label=item["type"],
                    value=item["value"],
                    sentiment=None if item.get("sentiment") == "null" else item.get("sentiment"),
                )
                for item in parse_list_cell(row["labels"]) or ()
            )
        except InvalidRowError as error:
            raise InvalidRowError(error.problem, path, line) from None
        except (KeyError, TypeError, ValueError):
            raise InvalidRowError(f"a label lacks its type, indices or value.\n{hint}", path, line) from None
    return annotations


def join_texts(
    split: str, annotations: Mapping[str, list[Annotation]], texts: Mapping[str, str], diagnostics: Diagnostics
) -> list[Record]:
    """Keep a tweet only if all its annotations match their tokens, since a missing label would be trained as O."""
    records = []
    for tweet_id, tweet_annotations in annotations.items():
        if not (text := texts.get(tweet_id)):
            diagnostics[SplitDiagnostic(Diagnostic.MISSING_TEXT, split)] += 1
        elif (sentiments := _align_annotations(tweet_annotations, text)) is None:
            diagnostics[SplitDiagnostic(Diagnostic.CHANGED_TEXT, split)] += 1
        else:
            spans = sorted(sentiments)
            records.append(Record(tweet_id, text, spans, {"sentiments": [sentiments[span] for span in spans]}))
    return records


def _align_annotations(annotations: list[Annotation], text: str) -> dict[Span, str | None] | None:
    """Return each span with its sentiment, or None if an annotation does not match the tokens of `text`."""
    tokens, sentiments = tokenize_text(text), {}
    for annotation in annotations:
        covered = tokens[annotation["start_index"] : annotation["end_index"]]
        if not covered or [token.text for token in covered] != annotation["value"].split():
            return None
        sentiments[Span(covered[0].start, covered[-1].end, annotation["label"])] = annotation["sentiment"]
    return sentiments


def join_mention_tokens(value: str) -> str:
    """Approximately invert the tokenization of a mention: `covid - 19` becomes `covid-19`."""
    joined = re.sub(r" ?([-/']) ?| (’s|[.,)])|(\() ", lambda match: "".join(filter(None, match.groups())), value)
    return joined.lstrip("#")
