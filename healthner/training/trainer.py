"""Execution of a TrainerJob on the unmodified Trainer."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback, TrainingArguments

from healthner.errors import InvalidOptionError, get_first_line
from healthner.hardware import configure_malloc_thresholds, count_usable_cores
from healthner.models.base import Example, LossContext, TrainerJob
from healthner.progress import is_progress_enabled
from healthner.records import Record, Span
from healthner.storage.model_manifest import RunSettings
from healthner.training.arguments import EXAMPLE_INDEX
from healthner.training.callbacks import EpochExamplesCallback, ReleaseOptimizerCallback


def run_trainer(
    job: TrainerJob,
    arguments: TrainingArguments,
    development: Sequence[Record],
    checkpoint: str | None,
    callbacks: Sequence[TrainerCallback],
) -> RunSettings:
    """Train `job.model`, ending with the best checkpoint's weights. Return the effective hyperparameters."""
    torch.set_num_threads(count_usable_cores())
    configure_malloc_thresholds()

    # The Trainer also reorders evaluation examples by length, so each has its index as a label that the model ignores.
    def collate_examples(examples: list[Example]) -> Example:
        indices = torch.tensor([example.get(EXAMPLE_INDEX, 0) for example in examples])
        return job.collate(examples) | {EXAMPLE_INDEX: indices}

    def remove_indices(model: Any, args: Any, inputs: Example) -> tuple[Any, Example]:
        return args, {name: value for name, value in inputs.items() if name != EXAMPLE_INDEX}

    def compute_metrics(output: Any) -> dict[str, float]:
        logits = dict(zip(output.label_ids[1].tolist(), output.predictions, strict=True))
        return _compute_strict_scores(development, job.decode([logits[i] for i in range(len(job.eval_examples))]))

    def compute_loss(outputs: Any, labels: Any, num_items_in_batch: Any = None) -> Any:
        assert job.compute_loss
        progress = trainer.state.global_step / trainer.state.max_steps
        context = LossContext(num_items_in_batch, progress, arguments.label_smoothing_factor)
        return job.compute_loss(outputs.logits.float(), labels, context)

    hook = job.model.register_forward_pre_hook(remove_indices, with_kwargs=True)
    create_trainer = partial(
        Trainer,
        job.model,
        arguments,
        collate_examples,
        job.train_examples,
        [example | {EXAMPLE_INDEX: index} for index, example in enumerate(job.eval_examples)] or None,
        compute_loss_func=job.compute_loss and compute_loss,
        compute_metrics=compute_metrics,
        callbacks=[*callbacks, EpochExamplesCallback(job), ReleaseOptimizerCallback()],
    )
    try:
        trainer = create_trainer(optimizer_cls_and_kwargs=_configure_optimizer(job, arguments))
    except (ImportError, RuntimeError, ValueError) as error:
        hint = "Install the package that --report_to, --optim or a similar flag needs, or remove the flag."
        raise InvalidOptionError(f"The Trainer rejects its arguments: {get_first_line(error)}\n{hint}") from None
    if not is_progress_enabled():
        trainer.remove_callback(PrinterCallback if arguments.disable_tqdm else ProgressCallback)
    metrics = trainer.train(resume_from_checkpoint=checkpoint).metrics
    hook.remove()
    # Mixed precision wraps `forward` in autocast. Scores and thresholds must be those of the saved fp32 model.
    trainer.accelerator.unwrap_model(job.model, keep_fp32_wrapper=False)
    return {
        "learning_rate": arguments.learning_rate,
        "batch_size": arguments.train_batch_size * arguments.gradient_accumulation_steps * arguments.world_size,
        "epochs": round(trainer.state.epoch or 0, 2),
        "steps": trainer.state.global_step,
        "kept_step": trainer.state.best_global_step if arguments.load_best_model_at_end else trainer.state.global_step,
        "precision": "bf16" if arguments.bf16 else "fp16" if arguments.fp16 else "fp32",
        "seconds": round(metrics["train_runtime"], 1),
    }


def _configure_optimizer(job: TrainerJob, arguments: TrainingArguments) -> tuple[Any, dict[str, Any]]:
    """Group the parameters by learning-rate multiplier. Biases and norms get no weight decay."""
    groups = defaultdict(list)
    for name, parameter in job.model.named_parameters():
        if parameter.requires_grad:
            groups[job.get_lr_multiplier(name), parameter.ndim > 1].append(parameter)
    parameter_groups = [
        {
            "params": params,
            "lr": arguments.learning_rate * multiplier,
            "weight_decay": arguments.weight_decay * is_matrix,
        }
        for (multiplier, is_matrix), params in sorted(groups.items(), key=lambda group: group[0], reverse=True)
    ]
    optimizer_class, optimizer_arguments = Trainer.get_optimizer_cls_and_kwargs(arguments, job.model)
    return optimizer_class, optimizer_arguments | {"params": parameter_groups}


def _compute_strict_scores(gold: Sequence[Record], predicted: list[list[Span]]) -> dict[str, float]:
    from healthner.scoring.span_metric import SpanMetric

    # Each process has all gathered predictions, so the metric runs in memory, without synchronization.
    scores = SpanMetric(keep_in_memory=True).compute(
        predictions=predicted, references=[record.spans for record in gold]
    )
    return dict(scores["strict"])
