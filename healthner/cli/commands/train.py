from collections.abc import Sequence
from typing import Annotated, Any

from healthner.cli.output import print_training_result
from healthner.models.options import BiLstmOptions, EnsembleOptions, TransformerOptions
from healthner.training.arguments import parse_training_flags
from healthner.training.example_flags import ExampleFlags
from healthner.training.options import RunOptions
from healthner.training.pipeline import train_model


def run_train(
    recipe: str | None,
    extra_flags: Sequence[str],
    **options: Annotated[Any, RunOptions, TransformerOptions, BiLstmOptions, EnsembleOptions, ExampleFlags],
) -> None:
    """Train a tagger, then predict and score each held-out split.

    The flags of transformers' TrainingArguments work too, such as --learning_rate and --num_train_epochs.
    """
    print_training_result(train_model(recipe, **{**parse_training_flags(extra_flags), **options}))
