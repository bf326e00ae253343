import json
import re
import shutil
from pathlib import Path

import huggingface_hub
import pytest
from helpers import (
    BLOCK_HEALTHNER_IMPORT,
    DISABLE_DATASET_VIEWER,
    FAST_TRAINING_FLAGS,
    TINY_SET,
    capture_cli_error,
    parse_annotated_text,
    run_as_another_user,
    run_cli,
    run_python,
    save_records,
    write_file,
    write_socialdisner_archive,
)
from servers.hub import TOKEN, Repo

from healthner import Tagger
from healthner.errors import HubError, ModelNotFoundError, PrivacyError


def extract_snippets(repo):
    return re.findall(r"```python\n(.*?)```", repo.files["README.md"].decode(), re.DOTALL)


def download_files(repo):
    for name, content in repo.files.items():
        write_file(f"downloaded/{name}", content)
    return Path("downloaded").absolute()


@pytest.fixture
def train_argv(encoders, tiny_file):
    flags = ("--train_file", tiny_file, "--test_file", tiny_file, "--output_dir", "out", *FAST_TRAINING_FLAGS)
    return "train", "--model_name_or_path", encoders["bpe"], *flags, "--push_to_hub", "--hub_model_id", "me/tagger"


@pytest.mark.slow
def test_pushed_model_is_private_contains_no_tweet_and_loads_by_id(hub, train_argv):
    write_file("out/my_notes.txt", TINY_SET[9].text)
    run_cli(*train_argv, "--hub_token", TOKEN, "--language", "es", "--widget_text", "tengo asma")
    repo = hub.repos["model", "me/tagger"]
    assert repo.private
    assert repo.commits == [*(f"Training in progress, step {step}" for step in (50, 100, 150)), "Add the trained model"]
    assert not [payload for payload in hub.payloads if b"zanzibarite" in payload or TOKEN.encode() in payload]
    assert not [name for name in repo.files if name.endswith((".bin", ".pt", ".pkl", ".jsonl", ".txt"))]

    card = huggingface_hub.ModelCard(repo.files["README.md"].decode()).data
    assert (card.language, card.widget[0]["output"][0]["label"]) == ("es", "asma (Disease)")
    assert [result.metric_value for result in card.eval_results] == [1, 1, 1]
    pipeline_snippet, tagger_snippet = extract_snippets(repo)
    print_offsets = "print([(m['start'], m['end']) for m in tagger('took hydroxychloroquine')])"
    output = run_as_another_user(hub, BLOCK_HEALTHNER_IMPORT + pipeline_snippet + print_offsets)
    assert "'start': 6, 'end': 10" in output and "[(5, 23)]" in output
    assert "text='asma'" in run_as_another_user(hub, tagger_snippet)


@pytest.mark.slow
@pytest.mark.parametrize("steps", [[], ["list", "special"]], ids=["default", "boundary correction"])
def test_endpoint_handler_equals_tagger(hub, encoders, steps):
    file = save_records("train.jsonl", [*TINY_SET, parse_annotated_text("so [#ViveConGota](Disease) today", "13")])
    flags = ("--train_file", file, "--output_dir", "out", *FAST_TRAINING_FLAGS, "--repair", *steps)
    run_cli("train", "--model_name_or_path", encoders["wordpiece"], *flags)
    if steps:
        write_file("out/repair_terms.json", '["gota"]')
    run_cli("push", "out", "me/tagger")
    repo = hub.repos["model", "me/tagger"]
    texts = [TINY_SET[2].text, "ok " * 600 + "dengue", "", "so #ViveConGota today"]
    code = (
        "import json, sys; from handler import EndpointHandler\n"
        f"print(json.dumps(EndpointHandler('.')({{'inputs': {texts!r}}})))\n"
        "assert 'endpoint' in sys.modules['healthner'].__file__"
    )
    responses = json.loads(run_python(code, cwd=download_files(repo)))
    expected = Tagger.from_pretrained("out", "exact")(texts)
    assert [[(m["start"], m["end"], m["entity_group"]) for m in response] for response in responses] == [
        [(span.start, span.end, span.label) for span in spans] for spans in expected
    ]
    assert len(responses[0]) == 3
    assert responses[3][0]["word"] == ("Gota" if steps else "#ViveConGota")
    assert repo.files.get("requirements.txt") == (b"pyahocorasick\n" if steps else None)


def test_public_repository_and_invalid_token_are_rejected_before_training(hub, train_argv):
    hub.repos["model", "me/tagger"] = Repo(private=False)
    assert capture_cli_error(PrivacyError, *train_argv).option == "public"
    message = str(capture_cli_error(HubError, *train_argv, "--hub_token", "hf_invalid"))
    assert "Invalid credentials" in message and "hf_invalid" not in message
    assert not Path("out").exists() and not hub.repos["model", "me/tagger"].files


def test_failed_upload_suggests_a_working_retry_command(hub, train_argv):
    hub.rejects_commits = True
    retry_command = re.search("`healthner (push .*)`", str(capture_cli_error(HubError, *train_argv, "--max_steps", 2)))[
        1
    ]
    hub.rejects_commits = False
    run_cli(*retry_command.split())
    assert hub.repos["model", "me/tagger"].files["model.safetensors"] == Path("out/model.safetensors").read_bytes()


@pytest.mark.parametrize("recipe", ["crf", "lstm-crf", "flair-t", "flair-s"])
def test_model_that_contains_text_needs_publish_text(hub, recipe, tiny_file, encoders):
    flags = {
        "flair-t": ("--model_name_or_path", encoders["bpe"]),
        "flair-s": ("--word_vectors", write_file("a.vec", "flu 1 2\n")),
    }
    run_cli("train", recipe, "--train_file", tiny_file, "--output_dir", "out", "--max_steps", 1, *flags.get(recipe, ()))
    assert capture_cli_error(PrivacyError, "push", "out", "me/words", "--public").option == "publish_text"
    assert not hub.repos
    run_cli("push", "out", "me/words", "--public", "--publish_text")
    repo = hub.repos["model", "me/words"]
    (snippet,) = extract_snippets(repo)
    assert not repo.private and "Tagger.from_pretrained('me/words')" in snippet
    assert Tagger.from_pretrained(download_files(repo))("tengo asma") == Tagger.from_pretrained("out")("tengo asma")


@pytest.mark.slow
def test_pushed_ensemble_needs_publish_text_and_loads_by_id(hub, transformer_model, tiny_file):
    argv = ("train", "--system", "ensemble", "--members", "crf", transformer_model, "--train_file", tiny_file)
    argv += ("--output_dir", "out", "--push_to_hub", "--hub_model_id", "me/both")
    assert capture_cli_error(PrivacyError, *argv, "--public").option == "publish_text"
    assert not Path("out").exists()
    run_cli(*argv)
    assert capture_cli_error(PrivacyError, "push", "out", "me/other", "--public").option == "publish_text"
    repo = hub.repos["model", "me/both"]
    assert {"members/crf/crf.json", "members/wordpiece/int8/model.onnx"} <= repo.files.keys()
    assert not [name for name in repo.files if "predictions" in name or "digests" in name]
    code = "from healthner import Tagger; print(Tagger.from_pretrained('me/both')('tengo asma'))"
    assert "text='asma'" in run_as_another_user(hub, code)
    assert not Path(".cache/exports").exists()


@pytest.mark.slow
def test_pushed_dataset_loads_by_id_and_keeps_its_split_roles(hub):
    argv = ("dataset", "socialdisner", "--output_dir", "out", "--push_to_hub", "me/tweets", "--source")
    assert capture_cli_error(PrivacyError, *argv, write_socialdisner_archive(), "--public").option == "publish_text"
    for mention in ("asma", "acné"):
        run_cli(*argv, write_socialdisner_archive(mention=mention))
    repo = hub.repos["dataset", "me/tweets"]
    assert repo.private and sum(name.endswith(".parquet") for name in repo.files) == 4
    (snippet,) = extract_snippets(repo)
    assert "tengo acné" in run_as_another_user(hub, BLOCK_HEALTHNER_IMPORT + DISABLE_DATASET_VIEWER + snippet)
    code = "from healthner import train_model\n"
    code += "print(train_model('crf', dataset_name='me/tweets', output_dir='model').split_roles)"
    assert run_as_another_user(hub, DISABLE_DATASET_VIEWER + code) == "{'validation': 'reported'}\n"
    assert huggingface_hub.ModelCard.load("other-user/model/README.md").data.datasets == ["me/tweets"]


def test_push_deletes_stale_files_and_remembers_text_in_the_history(hub, crf_model, transformer_model):
    run_cli("push", shutil.copytree(crf_model, "crf"), "me/tagger")
    repo = hub.repos["model", "me/tagger"]
    repo.files["notes.md"] = b"the user's own"
    write_file(Path(shutil.copytree(transformer_model, "transformer"), "endpoint/app.py"), "private")
    for _ in range(2):
        run_cli("push", "transformer", "me/tagger")
    assert not {"crf.json", "endpoint/app.py"} & set(repo.files) and {"notes.md", "handler.py"} <= set(repo.files)
    repo.private = False
    assert capture_cli_error(PrivacyError, "push", "transformer", "me/tagger", "--public").option == "publish_text"
    write_file("crf/handler.py", "private")
    run_cli("push", "crf", "me/tagger", "--public", "--publish_text")
    assert set(repo.files) == {"README.md", "crf.json", "healthner.json", "notes.md"}


def test_unlisted_text_file_in_a_repository_counts_as_history(hub, transformer_model):
    hub.repos["model", "me/tagger"] = Repo(private=False, files={"crf.json": b"{}"})
    argv = ("push", shutil.copytree(transformer_model, "model"), "me/tagger", "--public")
    assert capture_cli_error(PrivacyError, *argv).option == "publish_text"


@pytest.mark.parametrize(("flag", "value"), [("license", "MIT"), ("language", "Spanish")])
def test_invalid_card_is_rejected_before_training(hub, train_argv, flag, value):
    assert f'"{flag}" must be' in str(capture_cli_error(HubError, *train_argv, f"--{flag}", value))
    assert not Path("out").exists() and not hub.repos


def test_hub_id_is_tried_although_its_owner_is_a_local_directory(hub, crf_model, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(Path("hub-cache").absolute()))
    run_cli("push", shutil.copytree(crf_model, "me/local"), "me/tagger")
    assert Tagger.from_pretrained("me/tagger").labels == Tagger.from_pretrained("me/local").labels
    with pytest.raises(ModelNotFoundError, match="neither a local directory nor"):
        Tagger.from_pretrained("me/lcoal")


def test_push_includes_the_export_and_the_first_use_elsewhere_needs_no_torch(hub, transformer_model, crf_model):
    model = shutil.copytree(transformer_model, "model", ignore=shutil.ignore_patterns("int8"))
    run_cli("push", model, "me/tagger")
    files = hub.repos["model", "me/tagger"].files
    assert {"int8/model.onnx", "int8/healthner.json"} <= files.keys()
    code = "import sys, healthner; tagger = healthner.Tagger.from_pretrained('me/tagger')\n"
    code += "print(tagger('tengo asma')[0].text, tagger.runtime['runtime'], 'torch' in sys.modules)"
    assert run_as_another_user(hub, code) == "asma int8 False\n"
    run_cli("push", crf_model, "me/tagger")
    assert not [name for name in files if name.startswith("int8/")]
