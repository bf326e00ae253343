"""Reasoning models, quotas and content filters."""

import json
from pathlib import Path

import pytest
from helpers import capture_cli_error, get_mentions, read_json, run_cli, write_file
from servers.llm import make_completion

from healthner import read_records
from healthner.errors import GenerationError, HealthnerError, LlmError

FILTER_RESPONSE = 400, {"error": {"message": "The prompt was filtered.", "code": "content_filter"}}, {}


@pytest.fixture
def label_argv(augment_argv):
    tweets = write_file("tweets.txt", "gout again\nlupus today\nnothing here\n")
    descriptions = ("--descriptions", "Disease=disease", "Drug=drug")
    return *augment_argv, *descriptions, "--num_instances", 40, "--method", "label", "--unlabelled_file", tweets


def read_mentions():
    return {record.text: [text for text, _ in get_mentions(record)] for record in read_records("out/instances.jsonl")}


ALL_MENTIONS = {"gout again": ["gout"], "lupus today": ["lupus"], "nothing here": []}


@pytest.mark.parametrize("style", ["field", "tags", "closing tag"])
def test_budget_grows_for_a_reasoning_model(label_argv, llm, style):
    llm.reasoning_tokens, llm.reasoning_style = 3000, style
    run_cli(*label_argv)
    assert read_mentions() == ALL_MENTIONS
    # Only the first request is repeated, at 1,024 and 4,096 further tokens.
    assert len(llm.requests) == len(Path("out/cache.jsonl").read_text().splitlines()) + 2


def test_reasoning_never_becomes_a_tweet(augment_argv, llm):
    llm.reasoning_tokens, llm.reasoning_style = 500, "closing tag"
    run_cli(*augment_argv, "--num_instances", 5)
    assert len(texts := read_mentions()) == 5 and not any("Let me see" in text for text in texts)


def test_exhausted_budget_is_not_cached(label_argv, llm, capsys):
    llm.reasoning_tokens = 3000
    capture_cli_error(GenerationError, *label_argv, "--max_tokens", 2000)
    assert "--max_tokens" in capsys.readouterr().err and not Path("out/cache.jsonl").exists()
    assert max(request["max_tokens"] for request in llm.requests) == 2000
    run_cli(*label_argv, "--max_tokens", 2000, "--reasoning_effort", "none")
    assert read_mentions() == ALL_MENTIONS


def test_failed_stage_is_not_saved(augment_argv, llm):
    llm.override_response = lambda number, request: ""
    capture_cli_error(HealthnerError, *augment_argv)
    assert not Path("out/labels.json").exists()


def test_empty_reply_in_a_cache_is_requested_again(label_argv):
    run_cli(*label_argv)
    rows = [json.loads(line) | {"text": ""} for line in Path("out/cache.jsonl").read_text().splitlines()]
    write_file("out/cache.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    run_cli(*label_argv)
    assert read_mentions() == ALL_MENTIONS


@pytest.mark.parametrize("failed_prompt", ["gout again", "gout"], ids=["extraction", "verification"])
@pytest.mark.parametrize(
    "response", ["", FILTER_RESPONSE, make_completion("", "content_filter")], ids=["empty", "400", "finish reason"]
)
def test_failed_request_skips_its_tweet_until_a_rerun(label_argv, llm, response, failed_prompt):
    llm.override_response = lambda _, request: response if request["messages"][-1]["content"] == failed_prompt else None
    run_cli(*label_argv)
    assert read_mentions() == {"lupus today": ["lupus"], "nothing here": []}
    assert read_json("out/report.json")["rejected"] == {"no reply": 1}
    llm.override_response = lambda number, request: None
    run_cli(*label_argv)
    assert read_mentions() == ALL_MENTIONS


@pytest.mark.parametrize("quota", [0, 3])
def test_exhausted_quota_stops_the_run_without_retries(augment_argv, llm, quota):
    llm.quota = quota
    error = capture_cli_error(LlmError, *augment_argv, "--concurrency", 1)
    assert error.status_code == 429 and "no quota" in str(error) and "is up" not in str(error)
    # One further request may have started before the error was seen.
    assert len({json.dumps(request) for request in llm.requests[quota:]}) == len(llm.requests[quota:]) <= 2


def test_rerun_finishes_although_all_its_requests_are_filtered(label_argv, llm):
    write_file("tweets.txt", "gout again\n" + "".join(f"filtered {number}\n" for number in range(30)))
    llm.override_response = lambda _, request: FILTER_RESPONSE if "filtered" in str(request["messages"]) else None
    for _ in range(2):
        run_cli(*label_argv)
        assert read_mentions() == {"gout again": ["gout"]}


def test_truncated_reply_is_kept_if_the_server_rejects_a_larger_limit(label_argv, llm):
    def respond_with_small_context(number, request):
        if request["max_tokens"] > 100:
            return 400, {"error": {"message": "max_tokens is too large"}}, {}
        return make_completion("gout; and th", "length") if number == 1 else None

    llm.override_response = respond_with_small_context
    run_cli(*label_argv)
    assert read_mentions() == ALL_MENTIONS
