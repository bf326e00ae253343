"""A tagger that is trained only to check the instances of one run."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from healthner.errors import ModelError, get_first_line
from healthner.hardware import set_openmp_spin_count
from healthner.models.options import TransformerOptions
from healthner.models.transformer import create_learner
from healthner.records import Record, Span
from healthner.training.arguments import build_arguments
from healthner.training.data_mixing import MixingOptions, schedule_instances
from healthner.training.negatives import detect_languages, select_negatives

logger = logging.getLogger(__name__)

_ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L12-v2"
_MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_FOLD_COUNT = 2
# From this many gold tweets, one tagger is trained on those alone.
_SUFFICIENT_GOLD_COUNT = 300
# This bounds the training time.
_MAX_INSTANCE_COUNT = 300


def find_cross_validated_candidates(
    gold: list[Record], instances: Sequence[Record], encoder: str | None, seed: int
) -> list[list[Span]]:
    """Return each instance's possible spans, by a tagger that has not seen it, and so has not memorized its errors."""
    encoder = encoder or (_ENGLISH_ENCODER if detect_languages(gold) == ["en"] else _MULTILINGUAL_ENCODER)
    fold_count = 1 if len(gold) >= _SUFFICIENT_GOLD_COUNT else _FOLD_COUNT
    if fold_count == 1:
        gold = random.Random(seed).sample(gold, _SUFFICIENT_GOLD_COUNT)
    candidates: list[list[Span]] = [[] for _ in instances]
    for fold in range(fold_count):
        logger.info("Training first tagger %d of %d, on %s", fold + 1, fold_count, encoder)
        others = [record for index, record in enumerate(instances) if index % fold_count != fold]
        texts = [record.text_or_empty for record in instances[fold::fold_count]]
        records = schedule_instances(gold, others[:_MAX_INSTANCE_COUNT])
        candidates[fold::fold_count] = _train_and_predict(records, texts, encoder, seed)
    return candidates


def _train_and_predict(records: list[Record], texts: Sequence[str], encoder: str, seed: int) -> list[list[Span]]:
    set_openmp_spin_count()
    from transformers import set_seed

    from healthner.training.trainer import run_trainer

    set_seed(seed)
    records = records + select_negatives(records, MixingOptions.negative_share)
    try:
        learner = create_learner("transformer", TransformerOptions(model_name_or_path=encoder), records)
    except ModelError as error:
        hint = "Pass another --first_tagger_encoder, or --first_tagger no. The LLM's replies are cached."
        raise ModelError(f"{get_first_line(error)}\n{hint}") from None
    job = learner.build_job(records, [])
    with TemporaryDirectory() as directory:
        arguments = build_arguments(job, Path(directory), seed, {"save_strategy": "no", "logging_strategy": "no"})
        run_trainer(job, arguments, [], None, [])
    return learner.find_candidates(texts)
