"""How training combines gold tweets and instances."""

import random

import pytest
from helpers import TINY_SET, get_mentions, parse_annotated_text, parse_annotated_texts, read_json, save_records
from hypothesis import given
from hypothesis import strategies as st

from healthner import Span, train_model
from healthner.models.transformer.learner import TransformerLearner
from healthner.text.masking import get_masked_spans, replace_masked_spans
from healthner.text.normalization import normalize_term
from healthner.text.perturbation import convert_to_hashtags, insert_mention


@pytest.fixture
def train_epochs(encoders, monkeypatch):
    """A function that trains with one batch per epoch, and returns the decoded texts of each."""
    batches, collate = [], TransformerLearner._collate

    def record_batch(learner, examples):
        batches.append([learner.tokenizer.decode(example["input_ids"]) for example in examples])
        return collate(learner, examples)

    def train_and_record(gold, instance_count, **options):
        instances = parse_annotated_texts([f"[flu](Disease) instance {number}" for number in range(instance_count)])
        train_model(
            model_name_or_path=encoders["wordpiece"],
            train_file=save_records("gold.jsonl", gold),
            augmented_file=save_records("instances.jsonl", instances),
            per_device_train_batch_size=1000,
            negative_share=0,
            output_dir="out",
            **options,
        )
        return batches

    monkeypatch.setattr(TransformerLearner, "_collate", record_batch)
    return train_and_record


def select_instances(epochs):
    return [[text for text in texts if "instance" in text] for texts in epochs]


def test_instances_of_the_mode_once_are_spread_over_the_epochs(train_epochs):
    instances = select_instances(train_epochs(TINY_SET, 17, augmented_mode="once", num_train_epochs=4))
    assert list(map(len, instances)) == [5, 4, 4, 4]
    assert len(set().union(*instances)) == 17


@pytest.mark.parametrize(("instance_count", "expected_counts"), [(20, [20, 20, 0, 0]), (170, [60, 60, 60, 0])])
def test_training_on_many_gold_tweets_ends_without_instances(train_epochs, instance_count, expected_counts):
    gold = parse_annotated_texts([f"my [asthma](Disease), day {number}" for number in range(120)])
    instances = select_instances(train_epochs(gold, instance_count, num_train_epochs=4))
    assert list(map(len, instances)) == expected_counts
    assert len(set().union(*instances)) == instance_count
    assert read_json("out/healthner.json")["min_score"] == 0


def test_few_shot_training_perturbs_every_epoch_and_has_a_threshold(train_epochs):
    epochs = train_epochs(TINY_SET, 72, num_train_epochs=3)
    assert list(map(len, epochs)) == [2 * len(TINY_SET) + 72] * 3
    # Only an insertion changes a tweet that has no mention.
    unchanged_count = sum("what a lovely day" in text for texts in epochs for text in texts)
    assert unchanged_count < 2 * 3 and sorted(epochs[-1]) != sorted(epochs[-2])
    assert read_json("out/healthner.json")["min_score"] == 0.6


def test_min_score_overrides_the_few_shot_threshold(train_epochs):
    train_epochs(TINY_SET, 72, num_train_epochs=1, min_score=0.1)
    assert read_json("out/healthner.json")["min_score"] == 0.1


@given(st.sampled_from(TINY_SET), st.integers())
def test_insertion_adds_at_most_one_mention_and_keeps_the_others(record, seed):
    mentions = get_mentions(insert_mention(record, ("long covid", "New"), random.Random(seed)))
    assert [mention for mention in mentions if mention != ("long covid", "New")] == get_mentions(record)
    assert len(mentions) <= len(record.spans) + 1


@given(st.integers())
def test_perturbations_keep_masked_spans_and_labels(seed):
    record = parse_annotated_text("so my [back pain](Disease) gives me brain fog all day long")
    record, rng = replace_masked_spans(record, [Span(25, 34, "")]), random.Random(seed)
    record = convert_to_hashtags(insert_mention(record, ("zinc", "Drug"), rng), 1, rng)
    assert [record.get_mention(span) for span in get_masked_spans(record)] == ["brain fog"]
    assert {(normalize_term(text), label) for text, label in get_mentions(record)} == {
        ("backpain", "Disease"),
        ("zinc", "Drug"),
    }
    assert all(record.text[span.start - 1] == "#" for span in record.spans)
