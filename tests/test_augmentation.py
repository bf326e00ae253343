import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from helpers import (
    TINY_SET,
    build_command,
    capture_cli_error,
    capture_invalid_option,
    get_mentions,
    parse_annotated_text,
    parse_annotated_texts,
    read_instances,
    read_json,
    read_small_sample,
    run_cli,
    save_records,
    write_file,
)
from servers.llm import API_KEY, MODEL_NAME, TERMS, is_tweet_request, make_completion

from healthner import read_records, train_model
from healthner.augmentation.demonstrations import extract_excerpt, select_demonstrations
from healthner.augmentation.labeling.lexicon import Lexicon
from healthner.augmentation.llm.cache import Reply
from healthner.augmentation.llm.parser import Rejection, parse_terms, parse_tweet
from healthner.augmentation.llm_da import REWRITE_STRATEGIES
from healthner.diagnostics import Diagnostic
from healthner.errors import GenerationError, LlmError, OutputExistsError, ResumeMismatchError


def test_eka_generates_descriptions_entities_and_instances(augment_argv, llm):
    run_cli(*augment_argv)
    assert read_json("out/labels.json") == {"Disease": "disease", "Drug": "drug"}
    assert {label: sorted(terms) for label, terms in read_json("out/entities.json").items()} == {
        "Disease": sorted(TERMS["disease"]),
        "Drug": sorted(TERMS["drug"]),
    }
    instances, report = read_instances(), read_json("out/report.json")
    assert len(instances) == report["accepted"] == 10
    for instance in instances:
        assert instance.spans and all(mention in TERMS[label.lower()] for mention, label in get_mentions(instance))
        assert (instance.meta["method"], instance.meta["llm"]) == ("eka", MODEL_NAME)
        assert instance.meta["entity"] in instance.text and int(instance.meta["demonstration_id"]) <= len(TINY_SET)
    assert report["requests"]["sent"] == len(llm.requests) == report["tokens"]["prompt"] / 10
    assert not any(API_KEY in file.read_text() for file in Path("out").iterdir())


def test_edited_stages_and_prompts_are_used(augment_argv, llm):
    run_cli(*augment_argv)
    write_file("out/entities.json", '{"Disease": ["scurvy"], "Drug": ["lithium"]}')
    run_cli(*augment_argv, "--prompts_file", write_file("prompts.yaml", "instance: 'Custom. Terms: $entities'"))
    assert {mention for record in read_instances() for mention, _ in get_mentions(record)} == {"scurvy", "lithium"}
    assert any(request["messages"][0]["content"].startswith("Custom. ") for request in llm.requests)


def test_edited_instances_are_not_overwritten(augment_argv):
    run_cli(*augment_argv)
    edited = save_records("out/instances.jsonl", read_instances()[:3]).read_bytes()
    capture_cli_error(OutputExistsError, *augment_argv)
    assert Path("out/instances.jsonl").read_bytes() == edited


def test_every_occurrence_and_every_unrequested_entity_is_labelled(augment_argv, llm):
    def override_response(number, request):
        if is_tweet_request(request):
            term = request["messages"][-1]["content"].split("Terms: ")[-1].split("; ")[0]
            return f"{term} and {term.upper()} #No{term.title()}Today, aspirin, rickets; an influencer {number}"

    llm.override_response = override_response
    run_cli(*augment_argv)
    for instance in read_instances():
        term = instance.meta["entity"]
        expected = [term, term.upper(), term.title(), "aspirin", "rickets"]
        assert [mention for mention, _ in get_mentions(instance)] == expected


def test_lexicon_includes_plurals_and_excludes_possessives():
    text, lexicon = "aspirin's use in Crohn's, or two aspirins", Lexicon([], [("aspirin", "A"), ("Crohn's", "B")])
    assert [text[span.start : span.end] for span in lexicon.annotate(text)] == ["aspirin", "Crohn's", "aspirins"]


def test_lexicon_does_not_match_contractions():
    text = "I'll be ill"
    assert [text[span.start : span.end] for span in Lexicon([], [("ill", "A")]).annotate(text)] == ["ill"]


def test_label_description_is_not_extracted_as_an_entity(augment_argv, llm):
    def override_response(number, request):
        prompt = request["messages"][0]["content"]
        return "drugs; gout" if "copy every term" in prompt else "disease" if "what kind of" in prompt else None

    llm.override_response = override_response
    run_cli(*augment_argv, "--method", "label", "--unlabelled_file", write_file("tweets.txt", "drugs for gout\n"))
    assert list(map(get_mentions, read_instances())) == [[("gout", "Disease")]]


def test_rejections_are_counted_by_reason(augment_argv, llm):
    all_terms = "; ".join(TERMS["disease"] + TERMS["drug"])
    responses = ["none of the required terms", "I'm sorry, but I can't help with that.", ""]
    responses += [
        make_completion("and then the", "length"),
        f"such a day with {all_terms}",
        f"Such a day, with {all_terms}!",
    ]
    llm.override_response = lambda number, request: (
        responses.pop(0) if is_tweet_request(request) and responses else None
    )
    run_cli(*augment_argv, "--concurrency", 1)
    reasons = ["entity missing", "refusal", "empty", "cut off", "duplicate"]
    assert read_json("out/report.json")["rejected"] == dict.fromkeys(reasons, 1)


@pytest.mark.parametrize(
    "reply",
    [
        Reply('Sure! Here\'s a tweet:\n\n"My gout is back."'),
        Reply("1. My gout is back.\n2. Another one here."),
        Reply("<think>hm</think>Tweet: My gout is back.\n\nNote: I hope this helps"),
        Reply("They ask for a tweet about gout. Let me write one.</think>\n\nMy gout is back."),
        Reply("My gout is back. And then I went to the", is_truncated=True),
    ],
)
def test_parse_tweet_removes_surrounding_text(reply):
    assert parse_tweet(reply) == "My gout is back."


def test_parse_tweet_rejects_a_preamble_with_no_tweet():
    assert parse_tweet(Reply("Here are some tweets about gout:")) is Rejection.EMPTY


@pytest.mark.parametrize(
    "text",
    [
        "gout, lupus, and back pain.",
        "Here you go:\n1. gout\n2. **lupus** (SLE)\n3. back pain - an ache",
        '["gout", "lupus", "back pain"]',
        '{"diseases": ["gout", "lupus"], "symptoms": [{"term": "back pain", "type": "symptom"}]}',
    ],
)
def test_parse_terms_accepts_each_list_style(text):
    assert parse_terms(Reply(text)) == ["gout", "lupus", "back pain"]


def test_parse_terms_accepts_one_quoted_term():
    assert parse_terms(Reply('"ibuprofen"')) == ["ibuprofen"]


def test_demonstrations_are_filtered_and_balanced():
    texts = ["[a](Symptom)"] * 100 + ["[b](Drug)"] * 30 + ["[a](Symptom) [c](Person)", "[b](Drug) " * 7, "none"]
    demonstrations = select_demonstrations(parse_annotated_texts(texts), ["Symptom", "Drug"], 0)
    assert Counter(record.text for record in demonstrations) == {"a": 30, "b": 30}


def test_excerpt_is_the_first_long_sentence_with_an_entity():
    record = parse_annotated_text("Hello. [Flu](A)! I take [St. John's wort](B) for it daily. And [tea](B).")
    excerpt = extract_excerpt(record)
    assert (excerpt.text, get_mentions(excerpt)) == (
        "I take St. John's wort for it daily. ",
        [("St. John's wort", "B")],
    )


def test_server_errors_and_timeouts_are_retried(augment_argv, llm):
    def inject_failure(number, request):
        if number == 6:
            time.sleep(2)
        return {1: (429, {}, {"retry-after-ms": 1}), 4: (500, {}, {"retry-after-ms": 1})}.get(number)

    llm.override_response = inject_failure
    run_cli(*augment_argv, "--timeout", 1)
    report = read_json("out/report.json")
    assert (report["accepted"], report["requests"]["failed"]) == (10, 0)
    assert len(llm.requests) >= report["requests"]["sent"] + 3


@pytest.mark.slow
def test_run_interrupted_after_40_of_100_requests_sends_the_other_60(augment_argv, llm):
    argv = (
        *augment_argv,
        "--num_instances",
        100,
        "--second_opinion",
        "no",
        "--first_tagger",
        "no",
        "--terms_file",
        "sample",
        "--concurrency",
        1,
    )
    argv += ("--descriptions", "Disease=disease", "Drug=drug")
    is_blocked, is_killed = threading.Event(), threading.Event()

    def wait_until_killed(number, request):
        if number == 41:
            is_blocked.set()
            is_killed.wait()

    llm.override_response = wait_until_killed
    with subprocess.Popen(build_command(*argv), stderr=subprocess.DEVNULL) as process:
        assert is_blocked.wait(120)
        process.kill()
    is_killed.set()
    run_cli(*argv)
    assert len(llm.requests) == 41 + 60
    assert read_json("out/report.json")["requests"] == {"sent": 60, "cached": 40, "failed": 0}
    assert capture_cli_error(ResumeMismatchError, *argv, "--llm", "other").changed_keys == ["llm"]


def test_requests_are_concurrent(augment_argv, llm):
    barrier = threading.Barrier(8, timeout=60)
    llm.override_response = lambda number, request: (barrier.wait(), None)[1] if is_tweet_request(request) else None
    run_cli(*augment_argv, "--num_instances", 8)
    assert not barrier.broken


def test_invalid_key_or_model_costs_one_request(augment_argv, llm, monkeypatch):
    error = capture_cli_error(LlmError, *augment_argv, "--llm", "other")
    assert error.status_code == 404 and "--llm" in str(error)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-invalid")
    error = capture_cli_error(LlmError, *augment_argv)
    assert error.status_code == 401 and "OPENAI_API_KEY" in str(error) and "sk-invalid" not in str(error)
    assert len(llm.requests) == 2


def test_run_stops_early_if_no_reply_is_usable(augment_argv, llm):
    llm.override_response = lambda number, request: "none of the required terms"
    capture_cli_error(GenerationError, *augment_argv, "--second_opinion", "no", "--terms_file", "sample")
    assert len(llm.requests) < 100


def test_max_requests_is_enforced(augment_argv, llm):
    assert "--max_requests" in str(capture_cli_error(GenerationError, *augment_argv, "--max_requests", 3))
    assert len(llm.requests) == 3


def test_unsupported_request_parameters_are_replaced(augment_argv, llm):
    def reject_parameters(number, request):
        name = next((name for name in ("max_tokens", "temperature") if name in request), None)
        return name and (400, {"error": {"message": f"Unsupported parameter: '{name}'"}}, {})

    llm.override_response = reject_parameters
    run_cli(*augment_argv)
    assert read_json("out/report.json")["accepted"] == 10


def test_server_url_has_no_default(tiny_file):
    assert (
        capture_invalid_option("augment", "--train_file", tiny_file, "--llm", "any", "--output_dir", "out")
        == "base_url"
    )


@pytest.mark.parametrize("method", ["eka", "da", "label"])
def test_dry_run_sends_and_writes_nothing(augment_argv, llm, capsys, method):
    run_cli(*augment_argv, "--dry_run", "--method", method, "--unlabelled_file", "sample")
    output = capsys.readouterr().out
    assert "[system]" in output and "prompt tokens" in output
    assert not llm.requests and not Path("out").exists()


def test_da_generates_all_four_kinds(augment_argv):
    run_cli(*augment_argv, "--method", "da", "--num_instances", 24)
    instances = read_instances()
    assert {instance.meta["kind"] for instance in instances} == {"context", "entity", "both", "noise"}
    for instance in instances:
        source = TINY_SET[int(instance.meta["demonstration_id"]) - 1]
        assert [span.label for span in instance.spans] == [span.label for span in source.spans]
    assert len(set(REWRITE_STRATEGIES)) == 14


def test_swap_needs_no_llm(tiny_file):
    def normalize_mentions(records):
        return {(text.replace(" ", "").lower(), label) for record in records for text, label in get_mentions(record)}

    run_cli("augment", "--method", "swap", "--train_file", tiny_file, "--output_dir", "out", "--num_instances", 20)
    assert len({record.text for record in read_instances()} - {record.text for record in TINY_SET}) == 20
    assert normalize_mentions(read_instances()) <= normalize_mentions(TINY_SET)


def test_label_annotates_real_tweets(augment_argv):
    tweets = write_file("tweets.txt", "Gout and asthma\nnothing here\n")
    run_cli(*augment_argv, "--method", "label", "--unlabelled_file", tweets)
    assert list(map(get_mentions, read_instances())) == [[("Gout", "Disease"), ("asthma", "Disease")], []]


@pytest.mark.slow
def test_instances_are_added_to_the_training_split_only():
    train, test = read_small_sample(), read_records("sample", split="test")
    for name, records in (("train", train), ("valid", test[:40]), ("test", test[40:])):
        save_records(f"bioes/{name}.bioes", records)
    run_cli("dataset", "mets_cov", "--output_dir", "base", "--source", "bioes")
    run_cli("augment", "--method", "swap", "--dataset_name", "base", "--output_dir", "out", "--num_instances", 1200)
    run_cli("dataset", "augmented", "--base", "base", "--generated", "out", "--output_dir", "built")
    for config_name, expected_size in (("default", 1540), ("first_1000", 1340)):
        assert len(read_records("built", split="train", dataset_config_name=config_name)) == expected_size
    assert read_records("built", split="train")[-1].meta["method"] == "swap"
    for split in ("validation", "test"):
        assert read_records("built", split=split) == read_records("base", split=split)
    leaking_file = save_records("leak.jsonl", read_records("base", split="test")[:3] + read_instances()[:5])
    result = train_model("crf", dataset_name="base", augmented_file=leaking_file, output_dir="model")
    assert (result.diagnostics[Diagnostic.LEAKED_INSTANCE], result.settings["instances"]) == (3, 5)
