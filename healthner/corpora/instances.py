"""Reading of generated instances for a corpus."""

from collections.abc import Sequence
from pathlib import Path

from healthner.corpora.sources import iter_records
from healthner.corpora.splits import Corpus
from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import DataMismatchError
from healthner.formats.options import ValidationPolicy
from healthner.formats.reader import RecordReader
from healthner.records import Record, collect_labels
from healthner.storage.generation_manifest import GenerationManifest, compute_text_digest
from healthner.text.masking import get_masked_spans

INSTANCES_FILE = "instances.jsonl"


def _get_instances_path(name: str | Path) -> str | Path:
    return Path(name) / INSTANCES_FILE if Path(name).is_dir() else name


def _read_manifest(name: str | Path) -> GenerationManifest | None:
    path = Path(_get_instances_path(name))
    return GenerationManifest.read(path.parent) if path.name == INSTANCES_FILE else None


def find_shots_seed(files: Sequence[str | Path]) -> int | None:
    """Return the seed of the sample that the instances were generated from."""
    manifests = filter(None, map(_read_manifest, files))
    return next((manifest.shots_seed for manifest in manifests if manifest.shots_seed is not None), None)


def _check_sample(name: str | Path, records: Sequence[Record], corpus: Corpus) -> None:
    """Reject instances that derive from gold tweets outside the `shots` sample, which would then not be few-shot."""
    manifest, sampled_texts = _read_manifest(name), {record.text_or_empty.strip() for record in corpus.train}
    unsampled = [record for record in corpus.unsampled if record.text_or_empty.strip() not in sampled_texts]
    if manifest and manifest.gold_digests is not None:
        used_digests = set(manifest.gold_digests)
        leak_count = sum(compute_text_digest(record.text_or_empty) in used_digests for record in unsampled)
    else:
        used_ids = {record.meta.get("demonstration_id") for record in records}
        leak_count = sum(record.id in used_ids for record in unsampled)
    if leak_count:
        raise DataMismatchError(
            f"{name} was generated from {leak_count:,} labelled tweets that are not in this --shots sample.\n"
            "Give both commands the same data, --shots and --shots_seed."
        )


def exclude_masked_instances(records: Sequence[Record], diagnostics: Diagnostics) -> list[Record]:
    """For a consumer that cannot mask tokens, and would learn O for them."""
    complete = [record for record in records if not get_masked_spans(record)]
    diagnostics[Diagnostic.MASKED_INSTANCE] += len(records) - len(complete)
    return complete


def read_instances(files: Sequence[str | Path], corpus: Corpus, diagnostics: Diagnostics) -> list[Record]:
    """Skip instances that would leak a held-out tweet into training, and spans of labels that `corpus` lacks."""
    labels = set(collect_labels(corpus.train))
    held_out = [record for records in corpus.held_out.values() for record in records]
    held_out_texts = {record.text_or_empty.strip() for record in held_out}
    # In files without ids the row number is the id, so one id can be in several splits.
    held_out_ids = {record.id for record in held_out} - {record.id for record in corpus.train + corpus.unsampled}
    reader, instances = RecordReader(policy=ValidationPolicy(require_labels=True), diagnostics=diagnostics), []
    for file in files:
        records = list(iter_records(_get_instances_path(file), reader, "train"))
        _check_sample(file, records, corpus)
        if labels.isdisjoint(file_labels := collect_labels(records)):
            raise DataMismatchError(
                f"{file} has none of the training labels ({', '.join(sorted(labels))}); it has: "
                f"{', '.join(file_labels)}.\n"
                "Generate it from the same data, with the same --labels and --rename_labels."
            )
        for record in records:
            if record.text_or_empty.strip() in held_out_texts or record.meta.get("demonstration_id") in held_out_ids:
                diagnostics[Diagnostic.LEAKED_INSTANCE] += 1
                continue
            diagnostics[Diagnostic.UNTRAINED_INSTANCE_LABEL] += sum(span.label not in labels for span in record.spans)
            record.entities = [span for span in record.spans if span.label in labels]
            instances.append(record)
    return instances
