import json
from dataclasses import astuple
from pathlib import Path

import pytest
from helpers import (
    ROOT,
    capture_invalid_option,
    get_corpus_path,
    parse_annotated_text,
    parse_annotated_texts,
    run_cli,
    save_records,
    write_file,
)
from hypothesis import given
from hypothesis import strategies as st

from healthner import Record, Span, score_predictions
from healthner.diagnostics import Diagnostic
from healthner.errors import DataMismatchError
from healthner.scoring.bootstrap import run_paired_bootstrap
from healthner.scoring.matching import count_overlaps, score_spans
from healthner.scoring.metrics import AlignedPrediction
from healthner.scoring.threshold import select_threshold


@pytest.fixture
def gold():
    return save_records("gold.jsonl", parse_annotated_texts(["[flu](X) and [back pain](X)", "[zinc](Y)"]))


def write_submission(rows):
    return write_file("submission.tsv", f"tweets_id\tbegin\tend\ttype\textraction\n{rows}")


def test_strict_overlap_and_tag_scores(gold, capsys):
    run_cli("score", gold, write_submission("1\t0\t3\tX\tflu\n1\t13\t17\tX\tpain\n9\t0\t3\tX\tflu\n"), "--json")
    scores = json.loads(capsys.readouterr().out)
    assert scores["strict"] == {"precision": 0.5, "recall": 1 / 3, "f1": 0.4}
    assert scores["overlap"] == {"precision": 1, "recall": 2 / 3, "f1": 0.8}
    assert scores["by_label"]["Y"]["strict"]["recall"] == 0
    assert scores["tag"] == {"precision": 0.5, "recall": 0.25, "f1": 1 / 3}
    assert (scores["tweets"], scores["losses"]) == (2, {"predicted tweets whose id is not in the gold": 1})


def test_row_order_duplicates_and_unquoted_line_breaks_do_not_affect_scores(gold):
    rows = '2\t0\t4\tY\tzinc\n1\t8.0\t17.0\tX\tback\npain\n1\t0\t3\tX\t"flu\n2\t0\t4\tY\tzinc\n'
    assert score_predictions(gold, write_submission(rows)).strict.f1 == 1


def test_adjacent_spans_match_under_the_overlap_rule():
    assert score_spans([[Span(0, 3, "X")]], [[Span(3, 5, "X")]]).overlap.f1 == 1


def test_unknown_ids_are_counted_unless_all_are_unknown(gold):
    result = score_predictions(gold, write_submission("1\t0\t3\tX\tflu\n9\t0\t3\tX\tflu\n"))
    assert result.diagnostics == {Diagnostic.UNKNOWN_PREDICTED_ID: 1}
    with pytest.raises(DataMismatchError):
        score_predictions(gold, write_submission("9\t0\t3\tX\tflu\n"))


def test_predictions_on_a_different_text_are_rejected(gold):
    with pytest.raises(DataMismatchError):
        score_predictions(gold, [parse_annotated_text("flu", "1")])


def test_malformed_predicted_tags_yield_no_span():
    gold = write_file("gold.conll", "a O\nback B-X\npain E-X\n\nflu S-X\n")
    result = score_predictions(gold, write_file("predicted.conll", "a O\nback I-X\npain E-X\n\nflu S-X\n"))
    assert result.strict.recall == result.seqeval.recall == 0.5


def test_evaluate_loads_the_metric_offline():
    import evaluate

    metric = evaluate.load(str(ROOT / "healthner/scoring/span_metric.py"))
    flu, tos = {"start": 0, "end": 3, "label": "X"}, {"start": 4, "end": 7, "label": "X"}
    assert metric.compute(predictions=[[flu], []], references=[[flu, tos], []])["strict"]["recall"] == 0.5


def test_bootstrap_distinguishes_a_difference_from_noise():
    def make_runs(correct_indices):
        gold, incorrect = Span(0, 1, "X"), Span(0, 1, "Y")
        predicted = ([gold if index in correct_indices else incorrect] for index in range(200))
        return [[AlignedPrediction(Record(str(index), "a", [gold]), spans) for index, spans in enumerate(predicted)]]

    result = run_paired_bootstrap(make_runs(range(150)), make_runs(range(100)))
    # The difference is a binomial proportion: 0.25, with a standard error of 0.031.
    assert (result.difference, result.low, result.high) == pytest.approx((0.25, 0.19, 0.31), abs=0.006)
    assert result.p_value < 0.001
    assert run_paired_bootstrap(make_runs(range(102)), make_runs(range(100, 200))).p_value > 0.5


def test_threshold_removes_low_scoring_false_positives():
    spans = [Span(0, 3, "X", score=0.9), Span(4, 7, "X", score=0.52)]
    prediction = AlignedPrediction(parse_annotated_text("[flu](X) day"), spans)
    assert select_threshold([prediction] * 100) == 0.6
    assert select_threshold([prediction] * 5) == 0


def test_scores_equal_those_of_the_organisers_scorer():
    directory = get_corpus_path("socialdisner")
    result = score_predictions(directory / "socialdisner.zip", directory / "peer-predictions.tsv", split="validation")
    values = [round(value, 4) for value in (*astuple(result.strict), *astuple(result.overlap))]
    assert values == [0.8758, 0.9022, 0.8888, 0.9313, 0.9529, 0.9420]


def test_smm4h_gold_lists_tweets_with_no_mention():
    header = "tweet_id\tbegin\tend\ttype\textraction\n1\t6\t10\tX\tasma\n"
    gold, predicted = (
        write_file("a.tsv", f"{header}2\t-\t-\t-\t-\n"),
        write_file("b.tsv", f"{header}2\t0\t4\tX\thola\n"),
    )
    result = score_predictions(gold, predicted)
    assert (result.strict.precision, result.strict.recall, result.diagnostics) == (0.5, 1, {})


def test_label_that_only_the_predictions_have_is_renamed(gold):
    predicted = write_submission("1\t0\t3\tDisease\tflu\n")
    assert score_predictions(gold, predicted, rename_labels={"Disease": "X"}).strict.precision == 1
    assert capture_invalid_option("score", gold, predicted, "--rename_labels", "Desease=X") == "rename_labels"


SPAN_SETS = st.sets(
    st.builds(lambda start, length: Span(start, start + length, "X"), st.integers(0, 12), st.integers(1, 5))
)


@given(SPAN_SETS, SPAN_SETS)
def test_overlap_counts_equal_those_of_all_pairs(spans, others):
    assert count_overlaps(spans, others) == [sum(map(span.overlaps, others)) for span in spans]
    expected = [sum(span.start <= other.end and other.start <= span.end for other in others) for span in spans]
    assert count_overlaps(spans, others, include_adjacent=True) == expected


def test_report_shows_an_excerpt_of_a_long_text():
    gold = save_records("gold.jsonl", [parse_annotated_text("[flu](X) and " * 5000)])
    run_cli("report", gold, save_records("predicted.jsonl", [parse_annotated_text("flu [and](X) " * 5000)]))
    assert "25 of 5000" in (page := Path("report.html").read_text()) and len(page) < 1_000_000
