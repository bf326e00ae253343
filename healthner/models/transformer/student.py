"""Distillation of a trained tagger into a small encoder."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from healthner.diagnostics import Diagnostics
from healthner.encoding.batching import IGNORE_INDEX
from healthner.encoding.windows import encode_tag_ids
from healthner.models.base import Example, TrainerJob
from healthner.models.options import TransformerOptions
from healthner.models.pretrained import build_model_inputs
from healthner.models.transformer.learner import TransformerLearner
from healthner.models.transformer.loss import TaggingLoss
from healthner.models.transformer.teacher import TEMPERATURE, Teacher, encode_one_hot
from healthner.progress import create_progress_bar
from healthner.records import Record, collect_labels
from healthner.text.perturbation import TextPerturber

# The weight of the gold labels in a labelled tweet's targets. The rest is the teacher's.
_GOLD_WEIGHT = 0.5
_PERTURBATIONS_PER_TWEET, _MAX_PERTURBATIONS = 5, 100_000
_CHUNK_SIZE = 2000


class StudentLearner(TransformerLearner):
    def __init__(self, options: TransformerOptions, records: Sequence[Record]) -> None:
        self._teacher = Teacher(options.teacher or "", collect_labels(records))
        encoder_name = options.model_name_or_path or str(self._teacher.saved_model.directory)
        super().__init__(replace(options, model_name_or_path=encoder_name), records)

    def build_job(self, train: Sequence[Record], development: Sequence[Record]) -> TrainerJob:
        rng, perturber, diagnostics = random.Random(torch.initial_seed()), TextPerturber(train), Diagnostics()
        # Only a labelled tweet has mentions to replace.
        sources = [record for record in train if record.entities is not None]
        if (perturbation_count := self.options.remixes) is None:
            perturbation_count = min(_PERTURBATIONS_PER_TWEET * len(sources), _MAX_PERTURBATIONS)
        records = [
            *train,
            *(Record("", perturber.perturb(rng.choice(sources), rng)) for _ in range(perturbation_count)),
        ]
        examples: list[Example] = []
        with create_progress_bar(total=len(records), desc="teacher", unit=" tweets") as progress:
            for start in range(0, len(records), _CHUNK_SIZE):
                examples += self._build_soft_targets(chunk := records[start : start + _CHUNK_SIZE], diagnostics)
                progress.update(len(chunk))
        job = self._create_job(examples, development, diagnostics)
        for example in job.eval_examples:
            example["labels"] = encode_one_hot(example["labels"], len(self.tags))
        # With a teacher's probabilities as targets, the consistency loss lowers a student's recall.
        return replace(job, compute_loss=TaggingLoss(self.tags, self.options.consistency_weight or 0, TEMPERATURE))

    def _build_soft_targets(self, records: Sequence[Record], diagnostics: Diagnostics) -> list[Example]:
        batch = self._encode_records(records)
        targets = self._teacher.get_probabilities(batch)
        gold_tag_ids = encode_tag_ids(records, batch.offsets, self.tags, diagnostics)
        for record, rows, tag_ids in zip(records, targets, gold_tag_ids, strict=True):
            if record.entities is not None:
                rows += _GOLD_WEIGHT * (encode_one_hot(tag_ids, len(self.tags)) - rows)
        row_indices = self.encoder.split_into_windows(batch, [range(len(rows)) for rows in targets])
        window_targets = (rows for rows, slices in zip(targets, batch.window_slices, strict=True) for _ in slices)
        # Special tokens index this final row, which adds nothing to the loss.
        zero_row = np.zeros((1, len(self.tags)), np.float32)
        return [
            {"input_ids": ids, "labels": np.concatenate([rows, zero_row])[np.maximum(indices, -1)]}
            for ids, indices, rows in zip(batch.windows, row_indices, window_targets, strict=True)
        ]

    def _collate(self, examples: list[Example]) -> Example:
        inputs = build_model_inputs([example["input_ids"] for example in examples], self.model)
        labels = torch.full((*inputs["input_ids"].shape, len(self.tags)), float(IGNORE_INDEX))
        for rows, example in zip(labels, examples, strict=True):
            rows[: len(example["labels"])] = torch.from_numpy(example["labels"])
        return inputs | {"labels": labels}
