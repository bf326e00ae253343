"""The training set: gold tweets, generated instances, replayed tweets and negative examples."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from healthner.corpora.instances import exclude_masked_instances, read_instances
from healthner.corpora.splits import Corpus
from healthner.diagnostics import Diagnostics
from healthner.records import SCHEDULE, InstanceSchedule, Record, collect_mentions
from healthner.text.perturbation import MentionReplacer
from healthner.training.negatives import select_negatives

# Gold tweets are repeated until they are this share of the mixture, up to _MAX_REPEATS times.
_GOLD_SHARE, _MAX_REPEATS = 0.25, 10
_MAX_FEW_SHOT_COUNT = 100


@dataclass(kw_only=True)
class MixingOptions:
    help_heading = "instances and negative examples"

    augmented_file: Annotated[
        list[str] | None, "instances from augment.py, or `sample`, added to the training split only"
    ] = None
    augmented_limit: Annotated[int | None, "use only this many of the first instances"] = None
    augmented_mode: Annotated[
        Literal["tuned", "plain", "once"],
        "`tuned` depends on the amount of gold data; `plain` only appends them, as the paper does; "
        "`once` uses each in only one epoch",
    ] = "tuned"
    negative_share: Annotated[float, "add built-in tweets with no mention, up to this share of the others"] = 0.25


@dataclass
class TrainingSet:
    records: list[Record]
    # The non-zero numbers of "instances", "replayed" and "negatives" among `records`.
    added_counts: dict[str, int]
    # Those of the corpus, and those of the instances.
    diagnostics: Diagnostics


def build_training_set(
    corpus: Corpus, options: MixingOptions, seed: int, replayed: Sequence[Record] = (), is_transformer: bool = True
) -> TrainingSet:
    """Only the system `transformer` can mask tokens, and vary its examples by epoch."""
    diagnostics, gold = corpus.diagnostics.copy(), corpus.train
    instances = read_instances(options.augmented_file or [], corpus, diagnostics)[: options.augmented_limit]
    if not is_transformer:
        gold, instances = (exclude_masked_instances(records, diagnostics) for records in (gold, instances))
    match options.augmented_mode:
        case "tuned":
            records = schedule_instances(gold, instances) if is_transformer else _oversample_gold(gold, instances, seed)
        case "once":
            records = gold + _set_schedule(instances, "once")
        case "plain":
            records = gold + instances
    if replayed:
        records = records * max(1, _count_repeats(len(records), len(replayed))) + list(replayed)
    negatives = select_negatives(records, options.negative_share)
    additions = {"instances": instances, "replayed": replayed, "negatives": negatives}
    added_counts = {name: len(added) for name, added in additions.items() if added}
    return TrainingSet(records + negatives, added_counts, diagnostics)


def _count_repeats(gold_count: int, other_count: int) -> int:
    return min(round(other_count * _GOLD_SHARE / (1 - _GOLD_SHARE) / gold_count), _MAX_REPEATS)


def schedule_instances(gold: list[Record], instances: list[Record]) -> list[Record]:
    """A few gold tweets are repeated among the instances. More of them are better data, so training ends on them."""
    if len(gold) <= _MAX_FEW_SHOT_COUNT and (repeat_count := _count_repeats(len(gold), len(instances))):
        return gold * repeat_count + _set_schedule(instances, "few-shot")
    return gold + _set_schedule(instances, "early")


def _set_schedule(instances: list[Record], schedule: InstanceSchedule) -> list[Record]:
    return [replace(record, meta=record.meta | {SCHEDULE: schedule}) for record in instances]


def _oversample_gold(gold: list[Record], instances: list[Record], seed: int) -> list[Record]:
    """Oversample a small gold set, with and without mention replacement, since only it has real contexts."""
    repeat_count = _count_repeats(len(gold), len(instances))
    replacer, rng = MentionReplacer(collect_mentions(gold + instances)), random.Random(seed)
    return (
        gold * max(repeat_count, 1) + [replacer.replace(record, 1, rng) for record in gold * repeat_count] + instances
    )
