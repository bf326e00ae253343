"""Training on a few gold tweets and many instances.

Instances are short and dense in mentions, and real tweets are not. A tagger learns that difference, and then predicts O
in real tweets. So each epoch also inserts mentions into gold tweets and negative examples, and O weighs less.
"""

import math
import random
from collections.abc import Sequence
from functools import partial

from healthner.diagnostics import Diagnostics
from healthner.models.base import TrainerJob
from healthner.models.options import TransformerOptions
from healthner.models.transformer.learner import TransformerLearner
from healthner.records import Mention, Record, collect_mentions
from healthner.text.perturbation import MentionReplacer, convert_to_hashtags, insert_mention

_DEFAULT_REPLACEMENT_RATE, _INSERTION_RATE, _HASHTAG_RATE = 0.5, 0.5, 0.1
# The classifier starts from random weights, and has few steps to become confident.
_CLASSIFIER_LR_MULTIPLIER = 10
_EPOCH_FACTOR = 0.5


class FewShotLearner(TransformerLearner):
    default_min_score = 0.6
    outside_weight = 0.2

    def build_job(self, train: Sequence[Record], development: Sequence[Record]) -> TrainerJob:
        diagnostics, mentions = Diagnostics(), collect_mentions(train)
        batch, examples = self._build_examples(train, diagnostics)
        job = self._create_job(examples, development, diagnostics, len(train) / len({record.id for record in train}))
        epoch_count = math.ceil(_EPOCH_FACTOR * job.default_arguments["num_train_epochs"])
        job.default_arguments = {**job.default_arguments, "num_train_epochs": epoch_count}
        get_layer_multiplier = job.get_lr_multiplier
        job.get_lr_multiplier = lambda name: (
            _CLASSIFIER_LR_MULTIPLIER if name.startswith("classifier.") else get_layer_multiplier(name)
        )
        perturb = _RecordPerturber(mentions, self.options)
        job.augment_examples = partial(self._perturb_examples, perturb, train, batch, list(examples))
        job.augments_last_epoch = True
        return job


class _RecordPerturber:
    def __init__(self, mentions: Sequence[Mention], options: TransformerOptions) -> None:
        self._mentions = mentions
        self._replacer = MentionReplacer(mentions, options.swap_labels or (), by_frequency=True)
        self._replacement_rate = _DEFAULT_REPLACEMENT_RATE if options.swap_rate is None else options.swap_rate
        # In some corpora, a span includes the `#`.
        self._can_add_hashtags = not any(text.startswith("#") for text, _ in mentions)

    def __call__(self, record: Record, rng: random.Random) -> Record:
        record = self._replacer.replace(record, self._replacement_rate, rng)
        if rng.random() < _INSERTION_RATE:
            record = insert_mention(record, rng.choice(self._mentions), rng)
        return convert_to_hashtags(record, _HASHTAG_RATE, rng) if self._can_add_hashtags else record
