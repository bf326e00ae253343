"""Counts of the rows and spans that an operation skipped or changed."""

import logging
from collections import Counter
from enum import StrEnum
from typing import NamedTuple

logger = logging.getLogger(__name__)


class Diagnostic(StrEnum):
    """What was counted. Manifests and JSON output store the values, so changing one changes the file format."""

    # Reading
    BRAT_NON_ENTITY_LINE = "brat relations, attributes and notes"
    DISCONTINUOUS_SPAN = "discontinuous spans, read as their parts"
    DUPLICATE_SPAN = "repeated spans, read once"
    TRIMMED_SPAN = "spans trimmed of whitespace"
    UTF16_OFFSETS = "spans moved because their offsets counted UTF-16 units"
    CRLF_OFFSETS = "spans moved because their offsets counted CRLF as one character"
    GRAPHEME_OFFSETS = "spans moved because their offsets counted graphemes"
    MALFORMED_TAGS_READ = "malformed tag sequences, read as spans"
    MALFORMED_TAGS_SKIPPED = "malformed tag sequences, not read as spans"
    FILTERED_LABEL = "spans left out by --labels"
    X_API_MISSING_TWEET = "tweets that the X API did not return"
    X_API_NOTICE = "X API notices, which hold no tweet"
    NO_POST = "events and removed posts, which hold no text"
    EXTRA_ANNOTATION = "further annotations of a task, after the first"
    SKIPPED_TASK = "tasks that the annotator skipped or rejected, left out"
    UNANNOTATED_TASK = "tasks with no annotation"
    NON_SPAN_RESULT = "Label Studio results that are not spans"
    REPLACED_SURROGATE = "rows in which half of an emoji became U+FFFD"
    REPLACED_LABELS = "tweets whose existing entities were ignored"
    TEXT_FROM_TOKENS = "texts that differ from their tokens, replaced by the joined tokens"
    TITLE_ROW = "rows above a table's header, skipped"
    REPEATED_HEADER = "repeated header rows, skipped"
    SUMMARY_ROW = "rows of totals or units, skipped"
    SKIPPED_SHEET = "sheets with no recognized header, skipped"
    SKIPPED_FILE = "files of no supported format, skipped"
    # Encoding spans as tags
    OVERLAPPING_SPAN = "spans that overlap a longer span"
    MISALIGNED_SPAN = "spans that start or end inside a token"
    # Writing
    DROPPED_COLUMNS = "records whose other columns the format cannot store"
    DROPPED_ID = "ids, which CoNLL cannot store"
    DROPPED_SPAN = "spans, which plain lines cannot store"
    DROPPED_SPAN_KEYS = "spans whose further keys the format cannot store"
    COLUMN_AS_TEXT = "columns of mixed types, written as text"
    EMPTY_TEXT = "tweets with no tokens, skipped"
    CHANGED_WHITESPACE = "texts whose whitespace changed"
    CHANGED_LINE_BREAKS = "texts whose line breaks became spaces"
    CHANGED_LABEL = "labels whose spaces became underscores"
    NO_SUBMISSION_ROW = "tweets with no span, which have no row"
    UNLABELLED_AS_EMPTY = "unlabelled tweets, written as if they had no span"
    # Building corpora
    MENTION_WITHOUT_TWEET = "mentions dropped because their tweet is missing"
    MENTION_REALIGNED = "mentions moved to the nearest place that holds their extraction"
    MENTION_NOT_IN_TEXT = "mentions dropped because their extraction is nowhere else in the tweet"
    EMPTY_SPAN = "empty spans, dropped"
    REPEATED_TEXT = "tweets dropped because they repeat an earlier text"
    MISSING_TEXT = "{split}: tweets missing from --tweets"
    CHANGED_TEXT = "{split}: tweets whose text no longer matches the labels"
    # Training
    TEXT_IN_TRAIN = "texts of {split} that are also in train"
    LEAKED_INSTANCE = "instances left out because they come from a held-out tweet"
    UNTRAINED_INSTANCE_LABEL = "spans of instances whose label is not trained"
    MASKED_INSTANCE = "instances left out because they have masked spans"
    UNCONFIRMED_INSTANCE = "instances left out because they have unconfirmed mentions"
    COMPLETED_SPAN = "spans that the continued tagger added, of labels that the data lacks"
    # Scoring and counting
    UNKNOWN_PREDICTED_ID = "predicted tweets whose id is not in the gold"
    DUPLICATE_ID = "duplicate ids, counted once"
    UNSELECTED_MENTION = "mentions that the options leave out"
    EXCLUDED_TEXT = "tweets left out because their text is excluded or repeated"
    EXCLUDED_RETWEET = "retweets excluded"


class SplitDiagnostic(NamedTuple):
    """A diagnostic that is counted separately for each split."""

    diagnostic: Diagnostic
    split: str

    def __str__(self) -> str:
        """Return the diagnostic's value with the split filled in."""
        return self.diagnostic.format(split=self.split)


Diagnostics = Counter[Diagnostic | SplitDiagnostic]


def format_diagnostics(diagnostics: Diagnostics) -> dict[str, int]:
    """Return the non-zero counts by description."""
    return {str(diagnostic): count for diagnostic, count in diagnostics.items() if count}


def log_diagnostics(diagnostics: Diagnostics) -> None:
    """Log a warning for each non-zero count."""
    for description, count in format_diagnostics(diagnostics).items():
        logger.warning("%s: %s", description, f"{count:,}")
