from pathlib import Path
from typing import Annotated, Any

from healthner.cli.output import print_training_result
from healthner.corpora.splits import CorpusOptions
from healthner.models.options import DEFAULT_MAX_F1_LOSS, MaxF1LossOption
from healthner.training.pipeline import build_ensemble


def run_ensemble(
    models: Annotated[list[str], "two or more model directories or Hub ids"],
    *,
    output_dir: Annotated[Path, "the directory for the ensemble, its scores and its predictions"],
    overwrite_output_dir: Annotated[bool, "replace a model there"] = False,
    max_f1_loss: MaxF1LossOption = DEFAULT_MAX_F1_LOSS,
    **corpus_options: Annotated[Any, CorpusOptions],
) -> None:
    """Combine trained models into one, which runs the cheapest first and stops once a tweet's spans are certain.

    Pass the data flags that trained the models, so that the same split is held out.
    """
    options = {"overwrite_output_dir": overwrite_output_dir, "max_f1_loss": max_f1_loss, **corpus_options}
    print_training_result(build_ensemble(models, output_dir=output_dir, **options))
