"""Readers of the sets that measure negation. The `assertion` of a span is its gold label."""

import csv
import gzip
import re
import zipfile
from collections import defaultdict

from healthner import Record, Span


def read_negex(path, split):
    """Even report numbers may select rules, and odd ones are reported. A sentence has its concept in upper case."""
    with gzip.open(path, "rt", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t"))[1:]
    records = []
    for report, concept, sentence, negation in rows:
        if int(report) % 2 == (split == "test"):
            text, mention = " ".join(sentence.split()), " ".join(concept.split())
            start = text.find(mention.upper()) if mention.upper() in text else text.lower().find(mention.lower())
            if start < 0:  # the kit has altered the concept's punctuation
                match = re.search(r"\W*".join(re.findall(r"\w+", mention)), text, re.IGNORECASE)
                start, mention = (match.start(), match[0]) if match else (0, text)
            extra = {"assertion": "negated" if negation == "Negated" else "present"}
            records.append(Record(str(len(records)), text, [Span(start, start + len(mention), "Disease", extra=extra)]))
    return records


def read_nubes(path, split):
    """The first sample may select rules, and the others are reported.

    NUBes labels only the disorders inside the scope of a cue, so each is negated or uncertain. A cue inside the
    disorder's span, as in "afebril", is left out.
    """
    spans_by_sentence = defaultdict(list)
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.endswith(".ann") and name.startswith("SAMPLE-001") == (split != "test"):
                text = archive.read(name.replace(".ann", ".txt")).decode()
                for start, end, assertion in _iter_scoped_disorders(archive.read(name).decode()):
                    low, high = text.rfind("\n", 0, start) + 1, (text + "\n").index("\n", end)
                    span = Span(start - low, end - low, "Disease", extra={"assertion": assertion})
                    spans_by_sentence[f"{name} {low}", text[low:high]].append(span)
    return [Record(key, text, sorted(set(spans))) for (key, text), spans in spans_by_sentence.items()]


def _iter_scoped_disorders(annotations):
    pattern = r"^(T\d+)\t(\w+) (\d+) (\d+)\t"
    spans = {
        key: Span(int(start), int(end), label) for key, label, start, end in re.findall(pattern, annotations, re.M)
    }
    pairs = re.findall(r"\tScope Arg1:(T\d+) Arg2:(T\d+)", annotations)
    scopes = [(spans[cue], spans[scope]) for cue, scope in pairs if cue in spans and scope in spans]
    for span in spans.values():
        cues = [cue for cue, scope in scopes if scope.start <= span.start and span.end <= scope.end]
        if span.label == "DISO" and cues and not any(map(span.overlaps, cues)):
            nearest = min(cues, key=lambda cue: abs(cue.start - span.start))
            yield span.start, span.end, "negated" if nearest.label.startswith("Neg") else "uncertain"
