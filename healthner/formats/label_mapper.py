"""The `labels` and `rename_labels` options, and checks of label names."""

import shlex
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import DataMismatchError, InvalidOptionError
from healthner.formats.options import ReadOptions
from healthner.records import Span


class LabelMapper:
    def __init__(self, options: ReadOptions, diagnostics: Diagnostics) -> None:
        self._kept_labels, self._new_names = options.labels or [], options.rename_labels or {}
        self._diagnostics = diagnostics
        self.is_active = bool(self._kept_labels or self._new_names)
        self.seen_labels: set[str] = set()

    def map_spans(self, spans: list[Span]) -> list[Span]:
        """Rename labels, then filter by label."""
        if not self.is_active:
            return spans
        self.seen_labels.update(span.label for span in spans)
        if self._new_names:
            spans = sorted({replace(span, label=self._new_names.get(span.label, span.label)) for span in spans})
            self.seen_labels.update(span.label for span in spans)
        kept_spans = [span for span in spans if not self._kept_labels or span.label in self._kept_labels]
        if len(kept_spans) < len(spans):
            self._diagnostics[Diagnostic.FILTERED_LABEL] += len(spans) - len(kept_spans)
        return kept_spans

    def check_labels(self, other_labels: Iterable[str] = ()) -> None:
        """Reject a label in the options that is not among the mapped spans' or `other_labels`, as a misspelling."""
        known_labels = {*self.seen_labels, *other_labels}
        if known_labels and (unknown_labels := sorted({*self._kept_labels, *self._new_names} - known_labels)):
            raise InvalidOptionError(
                f"No span has the label {', '.join(unknown_labels)}.\nChoose from: {', '.join(sorted(known_labels))}.",
                "labels" if unknown_labels[0] in self._kept_labels else "rename_labels",
            )


def check_label_spellings(labels: Iterable[str]) -> None:
    """Reject two labels that differ only in case, Unicode form or final punctuation: each would get part of a count."""
    spellings: dict[str, str] = {}
    for label in sorted(labels):
        other = spellings.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip(".,;:"), label)
        if other != label:
            raise DataMismatchError(
                f"The labels {other!a} and {label!a} are two spellings of one name.\n"
                f"Correct the data, or pass --rename_labels {shlex.quote(f'{label}={other}')}."
            )


def check_label_definitions(definitions: Iterable[str] | None, labels: list[str]) -> None:
    if unknown_labels := sorted(set(definitions or ()) - set(labels)):
        message = f"No span has the label {', '.join(unknown_labels)}.\nChoose from: {', '.join(labels)}."
        raise InvalidOptionError(message, "label_definitions")
