from pathlib import Path

import pytest
from helpers import ROOT, capture_invalid_option, parse_annotated_text, parse_annotated_texts, read_json, run_cli

from healthner import read_records
from healthner.text.normalization import fold_case_and_accents
from healthner.training.negatives import select_negatives

SPANISH = [parse_annotated_text("mi madre lleva años con [asma](Disease) y no se queja de nada en el trabajo")] * 2000
GERMAN = [parse_annotated_text("meine Mutter hat seit Jahren [Asthma](Disease) und beklagt sich nie")] * 2000
PLAIN_NEGATIVE = "anyone know if the buses are running tomorrow?"


def select_texts(records, share=0.25):
    return {record.text for record in select_negatives(records, share)}


def test_negatives_match_the_corpus_language():
    english, spanish = select_texts(read_records("sample", split="train") * 5), select_texts(SPANISH)
    assert PLAIN_NEGATIVE in english
    assert len(spanish) > 200
    assert not english & spanish
    assert select_texts(GERMAN) == set()


def test_negative_count_is_limited_by_the_share():
    assert [len(select_texts(SPANISH[:40], share)) for share in (0, 0.25, 1)] == [0, 10, 40]


def test_plain_negative_with_a_labelled_term_is_excluded():
    texts = select_texts(
        [parse_annotated_text("I think the [buses](Vehicle) are late and it is a shame for all of you")] * 2000
    )
    assert texts and PLAIN_NEGATIVE not in texts


@pytest.mark.parametrize(
    ("tweets", "expects_names"),
    [
        (["I take [Advil](A) for the [flu](B) and it is a shame", "I take [aspirin](A) for my [gout](B)"], True),
        (["[Maria](A) has the [flu](B) and it is a shame", "I told [@tom](A) of my [gout](B)"], False),
        (["[maria](A) has the [flu](B) and it is a shame"], False),
    ],
    ids=["drugs", "people", "lower-cased"],
)
def test_named_negatives_are_added_only_if_names_are_not_labelled(tweets, expects_names):
    texts = select_texts(parse_annotated_texts(tweets) * 2000)
    assert PLAIN_NEGATIVE in texts
    assert ("Venmo me for the Uber, Jace" in texts) == expects_names


def test_negatives_share_no_4_gram_with_the_false_positive_benchmark():
    def collect_4_grams(texts):
        sentences = (fold_case_and_accents(text).split() for text in texts)
        return {tuple(words[index : index + 4]) for words in sentences for index in range(len(words) - 3)}

    benchmark_texts = [record.text for record in read_records(ROOT / "benchmarks/not-health-es.jsonl")]
    assert not collect_4_grams(select_texts(SPANISH)) & collect_4_grams(benchmark_texts)


def test_manifest_and_card_record_the_negatives(encoders):
    argv = ("train", "--model_name_or_path", encoders["wordpiece"], "--dataset_name", "sample", "--max_steps", 1)
    run_cli(*argv, "--max_train_samples", 200, "--output_dir", "out")
    settings = read_json("out/healthner.json")["run"]["settings"]
    assert settings["negatives"] == settings["training tweets"] // 4
    card = Path("out/README.md").read_text()
    assert "The negatives are tweets with no mention, model-written" in card
    assert "healthner's sample. Invented tweets, model-written and model-labelled" in card
    assert capture_invalid_option(*argv, "--output_dir", "other", "--negative_share", -1) == "negative_share"
