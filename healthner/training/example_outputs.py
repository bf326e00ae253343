"""The result files of the token-classification example in `transformers`, which --do_eval and --do_predict request."""

from pathlib import Path

from healthner.corpora.splits import DEVELOPMENT, Corpus
from healthner.errors import InvalidOptionError
from healthner.storage.atomic import write_json, write_text
from healthner.text.tag_schemes import encode_spans
from healthner.text.tokenization import tokenize_record
from healthner.training.evaluation import Evaluation
from healthner.training.options import RunOptions

_ALL_RESULTS_FILE, _TAGS_FILE = "all_results.json", "predictions.txt"


def _list_stages(options: RunOptions) -> list[str]:
    return ["eval"] * bool(options.do_eval) + ["predict"] * bool(options.do_predict)


def check_requested_splits(options: RunOptions, corpus: Corpus) -> None:
    if options.do_eval and not corpus.held_out.keys() & {"validation", DEVELOPMENT}:
        raise InvalidOptionError("--do_eval needs a validation split.\nPass --validation_file.", "do_eval")
    if options.do_predict and "test" not in corpus.held_out:
        raise InvalidOptionError("--do_predict needs a test split.\nPass --test_file.", "do_predict")


def list_example_output_names(options: RunOptions) -> list[str]:
    names = [f"{stage}_results.json" for stage in _list_stages(options)]
    return names + [_ALL_RESULTS_FILE] * bool(names) + [_TAGS_FILE] * bool(options.do_predict)


def write_example_outputs(directory: Path, evaluation: Evaluation, options: RunOptions) -> None:
    splits = {"eval": "validation" if "validation" in evaluation.predictions else DEVELOPMENT, "predict": "test"}
    results = {stage: _collect_metrics(stage, splits[stage], evaluation) for stage in _list_stages(options)}
    for stage, metrics in results.items():
        write_json(directory / f"{stage}_results.json", metrics)
    if results:
        write_json(
            directory / _ALL_RESULTS_FILE, {key: metrics[key] for metrics in results.values() for key in metrics}
        )
    if options.do_predict:
        rows = (encode_spans(tokenize_record(p.gold), p.predicted, "iob2") for p in evaluation.predictions["test"])
        write_text(directory / _TAGS_FILE, "".join(" ".join(tags) + "\n" for tags in rows))


def _collect_metrics(stage: str, split: str, evaluation: Evaluation) -> dict[str, float]:
    """Return the strict scores, overall and for each label."""
    metrics: dict[str, float] = {"samples": len(evaluation.predictions.get(split, ()))}
    if scores := evaluation.scores.get(split):
        metrics |= vars(scores.strict) | {f"overall_{name}": value for name, value in vars(scores.strict).items()}
        for label, label_scores in scores.by_label.items():
            values = vars(label_scores.strict) | {"number": label_scores.support}
            metrics |= {f"{label}_{name}": value for name, value in values.items()}
    return {f"{stage}_{name}": value for name, value in metrics.items()}
