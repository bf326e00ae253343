from typing import Annotated

from healthner.cli.flags import JsonFlag, ReadFlags, SplitFlag
from healthner.cli.output import format_intervals, format_scores, print_diagnostics, print_json
from healthner.scoring.pipeline import score_predictions
from healthner.storage.serialization import serialize_value


def run_score(
    gold: Annotated[str, "the gold spans"],
    predicted: Annotated[str, "the spans to score"],
    *,
    split: SplitFlag = None,
    json: JsonFlag = False,
    **read_options: ReadFlags,
) -> None:
    """Score predicted spans against gold spans."""
    result = score_predictions(gold, predicted, split=split, **read_options)
    print_diagnostics(result.diagnostics)
    if json:
        print_json(serialize_value(result))
    else:
        print(f"{format_scores(result)}\n\n{format_intervals(result)}")
