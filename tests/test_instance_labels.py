"""Verification of instances' labels, and the masked spans that conflicts become."""

import json
from itertools import pairwise

import pytest
from helpers import (
    capture_cli_error,
    capture_invalid_option,
    get_mentions,
    parse_annotated_text,
    read_instances,
    read_json,
    run_cli,
    save_records,
    write_file,
)
from hypothesis import given
from hypothesis import strategies as st
from servers.llm import is_tweet_request
from vocabularies import DISEASES_OBO

from healthner import Span, read_records, train_model
from healthner.augmentation.label_matching import match_labels
from healthner.augmentation.labeling import first_tagger
from healthner.augmentation.labeling.confirmation import flag_unconfirmed_mentions
from healthner.augmentation.labeling.voting import Votes, resolve_votes
from healthner.diagnostics import Diagnostic
from healthner.encoding.batching import IGNORE_INDEX
from healthner.encoding.windows import encode_tag_ids
from healthner.errors import InvalidDataError, ModelError
from healthner.text.masking import get_masked_spans, replace_masked_spans
from healthner.text.perturbation import replace_mentions
from healthner.text.tag_schemes import list_tags
from healthner.text.tokenization import split_words


@pytest.fixture
def write_tweets(llm):
    """A function that makes each tweet its first requested term and `suffix`, with `listed` as its entities."""

    def set_reply(suffix, **listed):
        def override_response(number, request):
            if is_tweet_request(request):
                term = request["messages"][-1]["content"].split("Terms: ")[-1].split("; ")[0]
                return json.dumps({"tweet": f"day {number} of {term}. {suffix}", "entities": listed})

        llm.obeys_json_schema, llm.override_response = True, override_response

    return set_reply


def list_masked_texts(record):
    return [item["text"] for item in record.meta.get("masked_spans", [])]


def list_further_mentions(record):
    return [mention for mention in get_mentions(record) if mention[0] != record.meta["entity"]]


def test_mention_that_the_llm_lists_is_labelled(augment_argv, write_tweets):
    write_tweets("Now a migraine too", disease=["migraine", "absent from the tweet"])
    run_cli(*augment_argv)
    assert list(map(list_further_mentions, read_instances())) == [[("migraine", "Disease")]] * 10


def test_vocabulary_completes_the_labels(augment_argv, write_tweets):
    write_tweets("Now a migraine too")
    run_cli(*augment_argv, "--vocabulary", write_file("doid.obo", DISEASES_OBO))
    assert list(map(list_further_mentions, read_instances())) == [[("migraine", "Disease")]] * 10


def test_vocabulary_and_llm_that_disagree_mask_the_mention(augment_argv, write_tweets):
    write_tweets("Now a migraine too", drug=["migraine"])
    run_cli(*augment_argv, "--vocabulary", write_file("doid.obo", DISEASES_OBO))
    assert [(list_further_mentions(r), list_masked_texts(r)) for r in read_instances()] == [([], ["migraine"])] * 10
    assert read_json("out/report.json")["notes"]["instances with masked spans"] == 10


def test_tagger_completes_the_labels_under_the_names_of_the_data(augment_argv, write_tweets, crf_model):
    write_tweets("I have a headache and a fever today")
    # The tagger's Symptom has no counterpart in the data, until a label is mapped to it or covers any condition.
    run_cli(*augment_argv, "--tagger", crf_model)
    assert not any(map(list_further_mentions, read_instances()))
    run_cli(*augment_argv, "--tagger", crf_model, "--tagger_labels", "Symptom=Drug")
    assert all(("headache", "Drug") in get_mentions(record) for record in read_instances())
    run_cli(*augment_argv, "--tagger", crf_model, "--rename_labels", "Disease=medC", "--overwrite_output_dir")
    assert all(("headache", "medC") in get_mentions(record) for record in read_instances())


def test_requested_entity_that_the_tagger_rejects_is_masked(augment_argv, write_tweets, crf_model):
    write_tweets("Nothing else to say")
    write_file("out/entities.json", '{"Disease": ["the"], "Drug": ["ibuprofen"]}')
    run_cli(*augment_argv, "--tagger", crf_model)
    assert [(record.spans, list_masked_texts(record)) for record in read_instances()] == [([], ["the"])] * 10


def test_tagger_may_be_any_token_classifier(augment_argv, write_tweets, external_model):
    write_tweets("my zanzibarite aunt takes aspirin for chronic back pain")
    run_cli(*augment_argv, "--tagger", external_model)
    assert all(("chronic back pain", "Disease") in get_mentions(record) for record in read_instances())


def test_invalid_tagger_or_vocabulary_costs_no_request(augment_argv, llm, crf_model):
    capture_cli_error(ModelError, *augment_argv, "--tagger", "./missing")
    assert capture_invalid_option(*augment_argv, "--tagger", crf_model, "--tagger_labels", "X=Drug") == "tagger_labels"
    renamed = ("--rename_labels", "Disease=A", "Drug=B")
    assert capture_invalid_option(*augment_argv, *renamed, "--tagger", crf_model) == "tagger_labels"
    ontology = write_file("doid.obo", DISEASES_OBO)
    assert capture_invalid_option(*augment_argv, *renamed, "--vocabulary", ontology) == "vocabulary"
    assert not llm.requests


def test_missing_encoder_of_the_first_tagger_names_its_flag(augment_argv):
    error = capture_cli_error(ModelError, *augment_argv, "--num_instances", 50, "--first_tagger_encoder", "./missing")
    assert "--first_tagger no" in str(error)


def test_first_tagger_never_judges_a_tweet_that_it_was_trained_on(augment_argv, encoders, monkeypatch):
    folds, train_and_predict = [], first_tagger._train_and_predict

    def record_fold(records, texts, *arguments):
        folds.append(({record.text for record in records}, texts))
        return train_and_predict(records, texts, *arguments)

    monkeypatch.setattr(first_tagger, "_train_and_predict", record_fold)
    run_cli(*augment_argv, "--num_instances", 50, "--first_tagger_encoder", encoders["wordpiece"])
    texts = [record.text for record in read_instances()]
    assert sorted(text for _, judged in folds for text in judged) == sorted(texts) and len(texts) == 50
    assert all(trained.isdisjoint(judged) and not trained.isdisjoint(texts) for trained, judged in folds)


def test_mention_that_the_llm_does_not_list_is_trained_on_but_not_published(augment_argv, write_tweets, tiny_file):
    write_tweets("Nothing else to say", disease=["gout"])
    write_file("out/entities.json", '{"Disease": ["gout", "scurvy"], "Drug": ["ibuprofen"]}')
    run_cli(*augment_argv)
    flags = {(get_mentions(r)[0][0], *r.meta.get("unconfirmed_mentions", ())) for r in read_instances()}
    assert flags == {("gout",), ("scurvy", "scurvy")}
    run_cli("dataset", "augmented", "--base", tiny_file, "--generated", "out", "--output_dir", "built")
    assert [r.meta["entity"] for r in read_records("built", split="train") if r.meta.get("method")] == ["gout"] * 5


def test_rival_of_the_tagger_leaves_a_mention_unconfirmed():
    record = parse_annotated_text("my chronic [pain](Disease) and [flu](Disease)")
    candidates = [Span(3, 15, "Disease", score=0.2), Span(20, 23, "Drug", score=0.01)]
    assert flag_unconfirmed_mentions(record, None, candidates).meta == {"unconfirmed_mentions": ["pain"]}


def test_handles_are_anonymized(augment_argv, write_tweets):
    write_tweets("Ask @dr_example, or write to desk@example.org")
    run_cli(*augment_argv)
    assert all(record.text.endswith("Ask @user, or write to desk@example.org") for record in read_instances())


@pytest.mark.parametrize(
    ("source_label", "labels", "expected"),
    [
        ("Symptom", ["Disease", "Symptom"], ["Symptom"]),
        ("Symptom", ["medC", "treat_drug"], ["medC"]),
        ("Symptom", ["Disease", "Drug"], []),
        ("CHEMICAL", ["medC", "treat_drug"], ["treat_drug"]),
        ("Drug", ["Vaccine-related"], []),
        ("PER", ["Disease"], []),
    ],
)
def test_labels_are_matched_by_name_and_kind(source_label, labels, expected):
    assert match_labels(source_label, labels) == expected


SPANS = st.builds(
    lambda start, length, label, score: Span(start, start + length, label, score=score),
    st.integers(0, 12),
    st.integers(1, 5),
    st.sampled_from(["A", "B", ""]),
    st.none() | st.floats(0.01, 1),
)


@given(st.lists(st.builds(Votes, st.lists(SPANS, max_size=4, unique=True), st.sampled_from([0.4, 1])), max_size=4))
def test_votes_give_disjoint_spans(sources):
    labelled, masked = resolve_votes(sources, 1)
    spans = sorted(labelled + masked)
    assert not any(first.overlaps(second) for first, second in pairwise(spans))
    assert all(span.label for span in labelled)
    # The mention of a fully trusted source is never taught as O.
    certain = [span for source in sources for span in source.spans if source.weight == 1 and span.score is None]
    assert all(any(map(span.overlaps, spans)) for span in certain)


def create_masked_record(tweet_id="1"):
    record = parse_annotated_text("[flu](Disease) gives me brain fog daily", tweet_id)
    return replace_masked_spans(record, [Span(13, 22, "")])


def test_masked_tokens_are_left_out_of_the_loss():
    record, tags = create_masked_record(), list_tags(["Disease"])
    expected = [tags.index("S-Disease"), 0, 0, IGNORE_INDEX, IGNORE_INDEX, 0]
    assert encode_tag_ids([record], [split_words(record.text)], tags) == [expected]


def test_mention_replacement_moves_masked_spans():
    record = replace_mentions(create_masked_record(), lambda span: ("long covid", span.label))
    assert [record.get_mention(span) for span in get_masked_spans(record)] == ["brain fog"]
    assert get_mentions(record) == [("long covid", "Disease")]


def test_label_that_the_user_adds_overrides_its_mask():
    record = create_masked_record()
    record.entities.append(Span(13, 22, "Disease"))
    assert get_masked_spans(record) == []


@pytest.fixture
def instances_file():
    return save_records("instances.jsonl", [create_masked_record("a"), parse_annotated_text("my [gout](Disease)", "b")])


def test_only_a_transformer_trains_on_masked_instances(instances_file, tiny_file, encoders):
    options = {"train_file": tiny_file, "augmented_file": instances_file}
    result = train_model("crf", **options, output_dir="crf")
    assert (result.settings["instances"], result.diagnostics[Diagnostic.MASKED_INSTANCE]) == (1, 1)
    result = train_model(model_name_or_path=encoders["wordpiece"], max_steps=2, **options, output_dir="transformer")
    assert result.settings["instances"] == 2


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "json"])
def test_masked_spans_survive_a_conversion(instances_file, suffix):
    run_cli("convert", instances_file, f"converted.{suffix}")
    assert list(map(get_masked_spans, read_records(f"converted.{suffix}"))) == [[Span(13, 22, "")], []]


def test_masked_instances_are_not_published(instances_file, tiny_file):
    run_cli("dataset", "augmented", "--base", tiny_file, "--generated", instances_file, "--output_dir", "built")
    assert {"a", "b"} & {record.id for record in read_records("built", split="train")} == {"b"}


@pytest.mark.parametrize("value", ["brain fog", [3], [{"start": 1}], [{"start": 5, "end": 500}]])
def test_malformed_masked_spans_are_an_error(tiny_file, value):
    file = save_records("instances.jsonl", [parse_annotated_text("my [gout](Disease) again", masked_spans=value)])
    argv = ("train", "crf", "--train_file", tiny_file, "--augmented_file", file, "--output_dir", "model")
    assert "masked_spans" in str(capture_cli_error(InvalidDataError, *argv))
