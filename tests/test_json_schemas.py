"""Generation against a server that obeys JSON schemas, and the fallback for one that does not."""

import json
from pathlib import Path

import pytest
from helpers import get_mentions, read_instances, read_json, run_cli, write_file
from hypothesis import given
from hypothesis import strategies as st
from servers.llm import TERMS, get_schema, is_tweet_request, make_completion

from healthner.augmentation.llm.cache import Reply
from healthner.augmentation.llm.parser import Rejection
from healthner.augmentation.structured_replies import StructuredTweetFormat

REPLY_FORMAT = StructuredTweetFormat({"Disease": "disease", "Drug": "drug"})


@pytest.fixture(autouse=True)
def obey_json_schemas(llm):
    llm.obeys_json_schema = True


def list_system_prompts(llm):
    return [request["messages"][0]["content"] for request in llm.requests]


def test_one_request_returns_the_tweet_and_its_entities(augment_argv, llm):
    run_cli(*augment_argv)
    instances = read_instances()
    assert len(instances) == 10
    for instance in instances:
        assert len(instance.spans) == 2 and all(text in TERMS[label.lower()] for text, label in get_mentions(instance))
    assert sum(map(is_tweet_request, llm.requests)) == 10
    assert not any("copy every term" in prompt or "a term is" in prompt for prompt in list_system_prompts(llm))
    assert "banana" not in Path("out/entities.json").read_text()


def test_schemas_are_valid_in_strict_mode(augment_argv, llm):
    def check_schema(schema):
        if schema["type"] == "object":
            assert schema["required"] == list(schema["properties"]) and schema["additionalProperties"] is False
            for child in schema["properties"].values():
                check_schema(child)

    run_cli(*augment_argv)
    assert len(schemas := list(filter(None, map(get_schema, llm.requests)))) > 10
    for schema in schemas:
        check_schema(schema)


def test_rerun_sends_no_request(augment_argv, llm):
    run_cli(*augment_argv)
    request_count, expected = len(llm.requests), read_instances()
    run_cli(*augment_argv, "--overwrite_output_dir")
    assert (len(llm.requests), read_instances()) == (request_count, expected)


@pytest.mark.parametrize("status", [None, 400, 422], ids=["ignored", "400", "422"])
def test_server_without_schemas_gets_plain_prompts(augment_argv, llm, status):
    llm.obeys_json_schema = False
    rejection = status and (status, {"error": {"message": "response_format is not supported"}}, {})
    llm.override_response = lambda number, request: rejection if get_schema(request) else None
    for _ in range(2):
        run_cli(*augment_argv)
        assert len(read_instances()) == 10 and read_json("out/report.json")["requests"]["failed"] == 0
    assert sum(bool(get_schema(request)) for request in llm.requests) == 1


def test_run_that_began_with_plain_prompts_keeps_them(augment_argv, llm):
    run_cli(*augment_argv, "--json_schema", "no")
    run_cli(*augment_argv, "--num_instances", 12)
    assert len(read_instances()) == 12 and not any(map(get_schema, llm.requests))


def test_custom_plain_prompt_is_used(augment_argv, llm):
    run_cli(*augment_argv, "--prompts_file", write_file("prompts.yaml", "instance: 'Custom. Terms: $entities'"))
    assert sum(prompt.startswith("Custom. ") for prompt in list_system_prompts(llm)) >= 10


def test_reasoning_model_gets_schemas(augment_argv, llm):
    llm.reasoning_tokens, llm.reasoning_style = 500, "tags"
    run_cli(*augment_argv)
    assert len(read_instances()) == 10 and all(map(get_schema, filter(is_tweet_request, llm.requests)))


def test_malformed_replies_are_counted(augment_argv, llm):
    responses = ['{"tweet": 3, "entities": {}}', "[]", make_completion('{"tweet": "and then', "length")]
    llm.override_response = lambda _, request: responses.pop() if is_tweet_request(request) and responses else None
    run_cli(*augment_argv, "--concurrency", 1)
    assert read_json("out/report.json")["rejected"] == {"invalid JSON": 2, "cut off": 1}


def test_dry_run_shows_the_structured_prompts(augment_argv, llm, capsys):
    run_cli(*augment_argv, "--dry_run", "--json_schema", "yes")
    output = capsys.readouterr().out
    assert '{"tweet": ' in output and "--- moderation ---" in output and not llm.requests


JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=30),
    lambda children: st.lists(children) | st.dictionaries(st.sampled_from(["disease", "drug", "other"]), children),
    max_leaves=6,
)


@given(st.just("my gout is back") | JSON_VALUES, JSON_VALUES)
def test_any_json_reply_parses_to_a_tweet_or_a_rejection(tweet, entities):
    text, mentions = REPLY_FORMAT.parse_reply(Reply(json.dumps({"tweet": tweet, "entities": entities})))
    assert isinstance(text, Rejection) or text in tweet
    assert all(mention in entities[label.lower()] for mention, label in mentions)
