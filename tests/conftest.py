import os

# Set before the libraries read them: tests send no telemetry, and have no real token or key.
os.environ |= {"HF_UPDATE_DOWNLOAD_COUNTS": "0", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_XET": "1"}
os.environ |= {"HF_TOKEN_PATH": os.devnull, "OMP_NUM_THREADS": "1"}
for name in ("HF_TOKEN", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
    os.environ.pop(name, None)

import shutil

import pytest
from helpers import (
    ENCODER_FAMILIES,
    FAST_TRAINING_FLAGS,
    TINY_SET,
    create_encoder,
    create_external_model,
    name_tags,
    read_small_sample,
    run_cli,
    save_records,
)
from hypothesis import settings
from servers.hub import TOKEN, MockHub
from servers.llm import API_KEY, MODEL_NAME, MockLlm
from servers.loopback import serve_loopback

from healthner import read_records

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def isolated_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HEALTHNER_CACHE", str(tmp_path / ".cache"))


@pytest.fixture(scope="session")
def tiny_file(tmp_path_factory):
    return save_records(tmp_path_factory.mktemp("data") / "tiny.jsonl", TINY_SET)


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """The directory of a randomly initialized two-layer encoder, for each tokenizer family."""
    directory = tmp_path_factory.mktemp("encoders")
    return {family: create_encoder(directory / family, family) for family in ENCODER_FAMILIES}


@pytest.fixture(scope="session")
def get_trained_model(tmp_path_factory, encoders, tiny_file):
    """A function from a tokenizer family to the directory of a model that has memorized TINY_SET."""
    directory = tmp_path_factory.mktemp("models")

    def get_model(family):
        if not (directory / family).exists():
            flags = ("--train_file", tiny_file, "--test_file", tiny_file, "--output_dir", directory / family)
            run_cli("train", "--model_name_or_path", encoders[family], *flags, *FAST_TRAINING_FLAGS)
        return directory / family

    return get_model


@pytest.fixture(scope="session")
def transformer_model(get_trained_model):
    return get_trained_model("wordpiece")


@pytest.fixture(scope="session")
def small_sample(tmp_path_factory):
    """A directory with a part of the sample's training split, and its test split."""
    directory = tmp_path_factory.mktemp("small-sample")
    save_records(directory / "train.jsonl", read_small_sample())
    save_records(directory / "test.jsonl", read_records("sample", split="test"))
    return directory


@pytest.fixture(scope="session")
def crf_model(tmp_path_factory, small_sample):
    directory = tmp_path_factory.mktemp("models") / "crf"
    run_cli("train", "crf", "--dataset_name", small_sample, "--output_dir", directory)
    return directory


@pytest.fixture(scope="session")
def external_model(tmp_path_factory, encoders):
    """A BIO model of WORD_SET that healthner did not train, with O as its last tag."""
    directory = tmp_path_factory.mktemp("models") / "external"
    return create_external_model(directory, encoders["wordpiece"], name_tags(["B-", "I-", "I-", "B-"], 8))


@pytest.fixture
def hub(monkeypatch, tmp_path):
    import datasets
    from huggingface_hub import constants

    hub = MockHub()
    with serve_loopback(hub) as hub.url:
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / ".hub"))
        monkeypatch.setattr(datasets.config, "HF_ENDPOINT", hub.url)
        monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / ".datasets")
        monkeypatch.setattr(datasets.config, "USE_PARQUET_EXPORT", False)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        yield hub


@pytest.fixture
def llm(monkeypatch):
    llm = MockLlm()
    monkeypatch.setenv("OPENAI_API_KEY", API_KEY)
    with serve_loopback(llm) as llm.url:
        yield llm


@pytest.fixture
def augment_argv(llm, tiny_file):
    server_flags = ("--llm", MODEL_NAME, "--base_url", f"{llm.url}/v1")
    return "augment", "--train_file", tiny_file, *server_flags, "--output_dir", "out", "--num_instances", 10


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]
    with sync_playwright() as playwright:
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        browser = playwright.chromium.launch(executable_path=chromium, args=flags, chromium_sandbox=not is_root)
        yield browser.new_page()
        browser.close()
