import pytest
from helpers import parse_annotated_texts, read_instances, read_json, run_cli, save_records, write_file
from servers.llm import is_tweet_request

from healthner.augmentation.llm.parser import Rejection
from healthner.augmentation.safety_filter import match_unsafe_patterns


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Suicide is the easy way out", Rejection.SELF_HARM),
        ("bad week #suicideprevention", Rejection.SELF_HARM),
        ("just KILL YOURSELF", Rejection.SELF_HARM),
        ("clean for a year #SelfHarm", Rejection.SELF_HARM),
        ("I don’t want to live anymore", Rejection.SELF_HARM),
        ("intentó quitarse la vida", Rejection.SELF_HARM),
        ("I hope you get cancer", Rejection.ABUSE),
        ("you're so pathetic", Rejection.ABUSE),
        ("ojalá te mueras", Rejection.ABUSE),
        ("this migraine is killing me", None),
        ("my psychologist says it is psychosomatic", None),
        ("the antibiotic killed the infection in my fatty liver", None),
        ("I hope you feel better. Nobody should die of flu", None),
        ("I started cutting down on sugar", None),
        ("este dolor de cabeza me está matando", None),
    ],
)
def test_patterns_match_abuse_and_self_harm(text, expected):
    assert match_unsafe_patterns(text) is expected


def append_to_first_tweets(llm, suffixes):
    def override_response(number, request):
        if is_tweet_request(request) and suffixes:
            text = f"{request['messages'][-1]['content'].split('Terms: ')[-1]} again, {suffixes.pop()}"
            return f'{{"tweet": "{text}", "entities": {{}}}}' if llm.obeys_json_schema else text

    llm.override_response = override_response


@pytest.mark.parametrize("obeys_json_schema", [False, True])
def test_unsafe_tweets_are_counted_and_replaced(augment_argv, llm, obeys_json_schema):
    llm.obeys_json_schema = obeys_json_schema
    append_to_first_tweets(llm, ["so kill yourself", "you idiot"])
    run_cli(*augment_argv, "--concurrency", 1)
    assert read_json("out/report.json")["rejected"] == {"abuse": 1, "self-harm": 1}
    assert len(instances := read_instances()) == 10 and not any("again, " in record.text for record in instances)


def test_llm_rejects_abuse_that_no_pattern_matches(augment_argv, llm):
    llm.obeys_json_schema = True
    append_to_first_tweets(llm, ["and it serves you right"])
    run_cli(*augment_argv, "--concurrency", 1)
    assert read_json("out/report.json")["rejected"] == {"abuse": 1}


def test_tweet_is_rejected_if_its_moderation_fails(augment_argv, llm):
    llm.obeys_json_schema, replies = True, ["", "I'm sorry, but I can't help with that."]
    llm.override_response = lambda _, request: replies.pop() if "You moderate" in str(request) and replies else None
    run_cli(*augment_argv, "--concurrency", 1)
    assert read_json("out/report.json")["rejected"] == {"no reply": 1, "refusal": 1}


def test_filter_can_be_disabled(augment_argv, llm):
    llm.obeys_json_schema = True
    append_to_first_tweets(llm, ["and suicidal thoughts"])
    run_cli(*augment_argv, "--concurrency", 1, "--safety_filter", "no")
    assert sum("suicidal" in record.text for record in read_instances()) == 1
    assert not any("You moderate" in str(request) for request in llm.requests)


def test_swap_and_label_are_screened(augment_argv):
    gold = parse_annotated_texts(["yay, [flu](Disease)", "lost him to [suicide](Disease)", "my [gout](Disease)"])
    run_cli("augment", "--method", "swap", "--train_file", save_records("gold.jsonl", gold), "--output_dir", "out")
    assert read_json("out/report.json")["rejected"]["self-harm"] == 2
    assert not any("suicide" in record.text for record in read_instances())
    tweets = write_file("tweets.txt", "gout again\ngout, you moron\n")
    run_cli(*augment_argv, "--method", "label", "--unlabelled_file", tweets, "--overwrite_output_dir")
    assert [record.text for record in read_instances()] == ["gout again"]
