import sys
import types
from itertools import pairwise, product
from pathlib import Path

import pytest
import torch
import yaml
from helpers import (
    FAST_TRAINING_FLAGS,
    ROOT,
    TINY_SET,
    capture_cli_error,
    capture_invalid_option,
    get_offsets,
    parse_annotated_texts,
    read_json,
    run_cli,
    save_records,
    write_file,
)

from healthner import Span, Tagger
from healthner.augmentation.options import GenerationOptions
from healthner.errors import ModelError
from healthner.models.bilstm_crf.character_model import CharacterModel
from healthner.models.bilstm_crf.crf_layer import CrfLayer
from healthner.models.boundary_correction import BoundaryCorrector
from healthner.options import create_options
from healthner.storage.recipes import load_recipe

TOKEN_ALIGNED_SET = parse_annotated_texts(["tengo [asma](D) hoy", "[back pain](D) and [zinc](M)", "a fine day"])


def save_flair_language_model(path, monkeypatch, is_forward=True):
    """Save a character language model in the format of Flair's LanguageModel.save, and return its modules."""
    flair_data = types.ModuleType("flair.data")
    flair_data.Dictionary = type("Dictionary", (), {"__module__": "flair.data"})
    dictionary = flair_data.Dictionary()
    dictionary.idx2item = [b"<unk>", *(character.encode() for character in "\n abcdefghijklmnopqrstuvwxyz")]
    torch.manual_seed(0)
    modules = {"encoder": torch.nn.Embedding(29, 8), "rnn": torch.nn.LSTM(8, 32), "decoder": torch.nn.Linear(32, 29)}
    state = {
        "state_dict": torch.nn.ModuleDict(modules).state_dict(),
        "dictionary": dictionary,
        "is_forward_lm": is_forward,
    }
    state |= {"embedding_size": 8, "hidden_size": 32, "nlayers": 1, "nout": None}
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "flair", types.ModuleType("flair"))
        patch.setitem(sys.modules, "flair.data", flair_data)
        Path(path).parent.mkdir(exist_ok=True)
        # Flair's published models predate torch's zip format.
        torch.save(state, path, pickle_protocol=4, _use_new_zipfile_serialization=is_forward)
    return modules


@pytest.fixture
def embeddings(monkeypatch):
    for name in ("es-forward-fast", "es-backward-fast", "es-clinical-forward", "news-backward"):
        save_flair_language_model(f"embeddings/{name}.pt", monkeypatch, "forward" in name)
    for name in ("es", "glove"):
        write_file(f"embeddings/{name}.vec", "2 3\nasma 1 0 0\nzinc 0 1 0\n")


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["crf", "lstm-crf", "flair-t", "flair-s:es"])
def test_each_system_memorizes_a_tiny_set_and_reloads(recipe, encoders, embeddings):
    records = TOKEN_ALIGNED_SET if "flair" in recipe else TINY_SET
    flags = {
        "flair-t": ("--model_name_or_path", encoders["sentencepiece"], *FAST_TRAINING_FLAGS, "--max_steps", 60),
        "flair-s:es": ("--num_train_epochs", 150),
        "lstm-crf": ("--word_vectors", "embeddings/es.vec"),
    }.get(recipe, ())
    run_cli("train", recipe, "--train_file", save_records("a.jsonl", records), "--output_dir", "out", *flags)
    tagger, texts = Tagger.from_pretrained("out"), [record.text for record in records]
    assert tagger(["", *texts, " "]) == [[], *(record.spans for record in records), []]
    assert list(map(tagger, ["", *texts])) == tagger(["", *texts])
    for record, candidates in zip(records, tagger.find_candidates(texts), strict=True):
        assert set(record.spans) <= set(candidates)
    assert tagger.runtime["runtime"] == ("int8" if recipe == "flair-t" else "exact")
    assert "Tagger.from_pretrained('out')" in Path("out/README.md").read_text()


def list_recipes(prefix):
    names = []
    for path in sorted((ROOT / "recipes" / prefix).glob("*.yaml")):
        variants = yaml.safe_load(path.read_text()).get("variants", {})
        names += [f"{prefix}{path.stem}:{variant}" for variant in variants] or [f"{prefix}{path.stem}"]
    return names


def get_encoder_family(name):
    return "sentencepiece" if "xlm" in name or "multilingual-M" in name else "bpe" if "roberta" in name else "wordpiece"


# A recipe that downloads BEAR runs in test_bear.py, against a loopback server.
@pytest.mark.slow
@pytest.mark.parametrize(
    "recipe", [name for name in list_recipes("") if load_recipe(name).get("dataset_name") != "bear"]
)
def test_each_training_recipe_runs(recipe, encoders, embeddings, transformer_model, tiny_file):
    values = load_recipe(recipe)
    argv = ["train", recipe, "--output_dir", "model", "--max_steps", 2]
    argv += [] if "dataset_name" in values else ["--train_file", tiny_file]
    if encoder_name := values.get("model_name_or_path"):
        argv += ["--model_name_or_path", encoders[get_encoder_family(encoder_name)]]
    if "members" in values:
        argv += ["--model_name_or_path", encoders["sentencepiece"]]
    if required_option := values.get("needs"):
        assert capture_invalid_option(*argv) == required_option
        argv += (
            ["--teacher", transformer_model, "--layers", 1] if required_option == "teacher" else ["--augmented_file=a"]
        )
    if has_instances := "augmented_file" in (*values, required_option):
        (directory,) = values.get("augmented_file", ["a"])
        run_cli(
            "augment", "--method", "swap", "--train_file", tiny_file, "--num_instances", 5, "--output_dir", directory
        )
    run_cli(*argv)
    settings = read_json("model/healthner.json")["run"]["settings"]
    if "members" in values:
        assert len(names := settings["members"].split(", ")) == len(values["members"])
        settings = read_json(f"model/members/{names[-1]}/healthner.json")["run"]["settings"]
    assert values.get("system") == "crf" or settings["steps"] == 2
    assert settings.get("instances") == (5 if has_instances else None)
    if "learning_rate" in values:
        assert settings["learning_rate"] == float(values["learning_rate"])


@pytest.mark.parametrize("recipe", list_recipes("augment/"))
def test_each_generation_recipe_is_valid(recipe):
    options = create_options(GenerationOptions, {**load_recipe(recipe), "output_dir": "out"})
    assert (options.method, options.temperature) == ("eka", 1)


@pytest.mark.parametrize(
    ("recipe", "option", "value"),
    [
        ("crf", "layers", 2),
        ("crf", "teacher", "model"),
        ("lstm-crf", "model_name_or_path", "encoder"),
        ("flair-t", "layer_decay", 0.9),
        ("roberta-large", "word_vectors", "a.vec"),
    ],
)
def test_option_of_another_system_is_rejected(recipe, option, value):
    argv = ("train", recipe, "--dataset_name", "sample", "--output_dir", "out", f"--{option}", value)
    assert capture_invalid_option(*argv) == option


def test_system_flag_discards_the_recipe_options_of_other_systems(tiny_file, capsys):
    run_cli("train", "roberta-large", "--system", "crf", "--train_file", tiny_file, "--output_dir", "out")
    assert read_json("out/healthner.json")["system"] == "crf"
    assert "--learning_rate" in capsys.readouterr().err


def test_crf_layer_equals_brute_force():
    torch.manual_seed(0)
    layer, logits = CrfLayer(3), torch.randn(2, 4, 3)
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter)

    def score_path(rows, path):
        score = sum(layer.steps[pair] for pair in pairwise(path)) + sum(rows[pair] for pair in enumerate(path))
        return layer.first[path[0]] + layer.last[path[-1]] + score

    def compute_log_partition(rows, length):
        return torch.stack([score_path(rows, path) for path in product(range(3), repeat=length)]).logsumexp(0)

    paths = [(0, 2, 1, 1), (2, 0)]
    expected = [
        score_path(rows, path) - compute_log_partition(rows, len(path))
        for rows, path in zip(logits, paths, strict=True)
    ]
    actual = layer.compute_log_likelihood(logits, torch.tensor([[0, 2, 1, 1], [2, 0, -100, -100]]))
    assert torch.allclose(actual, torch.stack(expected), atol=1e-5)


def test_word_vector_is_the_language_model_state_after_the_word(monkeypatch):
    modules = save_flair_language_model("lm.pt", monkeypatch)
    states = modules["rnn"](modules["encoder"](torch.tensor([1, 3, 4, 2, 5, 2])))[0]  # "\nab c "
    assert torch.allclose(CharacterModel.from_file(Path("lm.pt")).prepare([["ab", "c"]])[0], states[[3, 5]], atol=1e-6)


def test_invalid_language_model_file_is_rejected(tiny_file):
    argv = ("train", "flair-s", "--character_models", write_file("lm.pt", "hello"), "--train_file", tiny_file)
    assert "lm.pt" in str(capture_cli_error(ModelError, *argv, "--output_dir", "out"))
    torch.save({"dictionary": print}, "lm.pt", pickle_protocol=4)
    assert "builtins.print" in str(capture_cli_error(ModelError, *argv, "--output_dir", "out"))


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        ("list", "#labioRojoContraLaMigraña", "Migraña"),
        ("glued", "#DíaNacionalDelPárkinson", "Párkinson"),
        ("glued", "#TodasContraElCáncerDeMama", "CáncerDeMama"),
        ("special", "#autismo♡", "autismo"),
    ],
)
def test_each_correction_step_trims_the_papers_example(step, text, expected):
    spans, terms = [Span(0, len(text), "X")], ["migraña"] * (step == "list")
    assert [span.text for span in BoundaryCorrector([step], terms).apply(text, spans)] == [expected]
    assert get_offsets(BoundaryCorrector([], []).apply(text, spans)) == [(0, len(text))]


def test_glossary_extends_the_gazetteer_and_both_scores_are_saved(encoders):
    file = save_records("a.jsonl", parse_annotated_texts(["hoy #ContraEl[Asma](D)!"]))
    flags = ("--model_name_or_path", encoders["wordpiece"], "--glossary", write_file("terms.txt", "gota\n"))
    flags += ("--train_file", file, "--test_file", file, *FAST_TRAINING_FLAGS, "--max_steps", 30)
    run_cli("train", "flair-t", "--output_dir", "out", *flags)
    f1_by_split = {split: scores["strict"]["f1"] for split, scores in read_json("out/scores.json").items()}
    assert f1_by_split == {"test_unrepaired": 0, "test": 1}
    assert read_json("out/repair_terms.json") == ["Asma", "gota"]
