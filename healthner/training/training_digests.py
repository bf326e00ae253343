"""A local record of the texts that a model was trained on, so that an ensemble is never tuned on them."""

import logging
from collections.abc import Iterable
from pathlib import Path

from healthner.corpora.splits import Corpus
from healthner.errors import DataMismatchError
from healthner.models.loading import SavedModel
from healthner.records import Record
from healthner.storage.atomic import write_text
from healthner.storage.fingerprints import compute_digest
from healthner.storage.model_manifest import SplitRole

logger = logging.getLogger(__name__)

# A digest shows whether a known tweet was trained on, so this file is never pushed.
DIGESTS_FILE = "training_digests.txt"
# A corpus may have a few texts in both its training split and another. Its diagnostics count them.
_MAX_DUPLICATE_SHARE = 0.1


def _compute_digests(records: Iterable[Record]) -> set[str]:
    return {compute_digest(record.text_or_empty.strip()) for record in records}


def _read_digests(model_directory: Path) -> set[str]:
    path = model_directory / DIGESTS_FILE
    return set(path.read_text().split()) if path.is_file() else set()


def write_digests(directory: Path, records: Iterable[Record], ancestors: Iterable[Path]) -> None:
    """`ancestors` are the directories of the models that this one learned from: its encoder, teacher or members."""
    digests = _compute_digests(records).union(*map(_read_digests, ancestors))
    write_text(directory / DIGESTS_FILE, "".join(f"{digest}\n" for digest in sorted(digests)))


def check_held_out(name: str, model: SavedModel, corpus: Corpus, dataset_name: str | None) -> None:
    """Reject a model that was trained on the model-selection split of `corpus`, and warn about any other split."""
    digests, train_digests = _read_digests(model.directory), _compute_digests(corpus.train)
    for split, records in corpus.held_out.items():
        if digests:
            seen_digests = digests & _compute_digests(records)
            is_leaked = bool(seen_digests - train_digests) or len(seen_digests) > _MAX_DUPLICATE_SHARE * len(records)
            problem = f"{name} was trained on {len(seen_digests):,} texts of the {split} split"
        else:
            is_leaked = model.manifest.run.dataset.name == dataset_name and not _has_scored(model, split, records)
            problem = f"{name} was trained on this dataset, and did not hold out its {split} split"
        if is_leaked and split == corpus.selection_split:
            raise DataMismatchError(
                f"{problem}, which selects the ensemble's settings.\n"
                "Pass the data flags that trained it, or a --validation_file of other tweets."
            )
        if is_leaked:
            logger.warning("%s, so the scores on that split may be too high.", problem)


def _has_scored(model: SavedModel, split: str, records: Iterable[Record]) -> bool:
    """For a model without digests, such as one from the Hub: it held out a split of this name and size."""
    run, mention_count = model.manifest.run, sum(len(record.spans) for record in records)
    is_held_out = run.split_roles.get(split) in (SplitRole.MODEL_SELECTION, SplitRole.TEST)
    return not mention_count or (is_held_out and run.scores[split].support == mention_count)
