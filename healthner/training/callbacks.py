"""Trainer callbacks."""

import logging
import math
import random
from dataclasses import replace
from typing import Any

from transformers import TrainerCallback, TrainingArguments

from healthner.errors import HubError, get_first_line
from healthner.hardware import release_freed_memory
from healthner.hub.repository import Repository
from healthner.models.base import TrainerJob
from healthner.models.trainable import TrainableModel
from healthner.storage.model_manifest import RunSummary
from healthner.training.run_directory import RunDirectory

logger = logging.getLogger(__name__)


class CheckpointPushCallback(TrainerCallback):
    """Pushes the model at each checkpoint. A failed push does not stop training."""

    def __init__(
        self, model: TrainableModel, summary: RunSummary, directory: RunDirectory, repository: Repository
    ) -> None:
        self._model, self._summary, self._directory, self._repository = model, summary, directory, repository

    def on_save(self, args: TrainingArguments, state: Any, control: Any, **_: Any) -> None:
        summary = replace(self._summary, checkpoint_step=state.global_step)
        with self._directory.stage_model(self._model, summary, self._repository.repo_id) as staging_directory:
            try:
                self._repository.upload(staging_directory, f"Training in progress, step {state.global_step}")
            except HubError as error:
                logger.warning("%s Training continues.", get_first_line(error))


class ReleaseOptimizerCallback(TrainerCallback):
    """Frees the optimizer state before the Trainer loads the best checkpoint, which would otherwise set peak memory."""

    def on_epoch_end(self, args: TrainingArguments, state: Any, control: Any, optimizer: Any, **_: Any) -> None:
        if state.global_step >= state.max_steps:
            optimizer.state.clear()
            release_freed_memory()


class EpochExamplesCallback(TrainerCallback):
    """Fills `job.train_examples` for each epoch: augmented, and with some displaced by early or single-use ones."""

    def __init__(self, job: TrainerJob) -> None:
        self._job, self._original_examples = job, list(job.train_examples)
        # Added examples displace at most half of an epoch.
        self._capacity = math.ceil(len(job.train_examples) / 2)

    def on_train_begin(self, args: TrainingArguments, state: Any, control: Any, **_: Any) -> None:
        job, epoch_count = self._job, state.num_train_epochs
        excess = max(
            len(job.single_use_examples) - epoch_count * self._capacity,
            len(job.early_examples) - self._count_early_epochs(epoch_count) * self._capacity,
        )
        if excess > 0:
            logger.warning(
                "%s instances do not fit into the epochs, and are not used.\nPass more epochs.", f"{excess:,}"
            )

    def on_epoch_begin(self, args: TrainingArguments, state: Any, control: Any, **_: Any) -> None:
        job, epoch, epoch_count = self._job, int((state.epoch or 0) + 1e-6), state.num_train_epochs
        # Seeded by the epoch, so that a resumed run gets the same examples.
        rng = random.Random(f"{args.seed} {epoch}")
        augment = job.augment_examples if epoch < epoch_count - 1 or job.augments_last_epoch else None
        job.train_examples[:] = augment(rng) if augment else self._original_examples
        added = job.single_use_examples[epoch::epoch_count][: self._capacity]
        if (early := job.early_examples) and epoch < self._count_early_epochs(epoch_count):
            count = min(len(early), self._capacity)
            added = [early[index % len(early)] for index in range(epoch * count, (epoch + 1) * count)]
        for index, example in zip(rng.sample(range(len(job.train_examples)), len(added)), added, strict=True):
            job.train_examples[index] = example

    def _count_early_epochs(self, epoch_count: int) -> int:
        """They are the first half, or as many as the early examples need. Only a sole epoch is both early and last."""
        needed_count = math.ceil(len(self._job.early_examples) / self._capacity)
        return max(1, epoch_count // 2, min(needed_count, epoch_count - 1))
