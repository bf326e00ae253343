import json
import pickle
import shutil
from dataclasses import astuple
from itertools import accumulate, pairwise
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from helpers import (
    ENCODER_FAMILIES,
    FAST_TRAINING_FLAGS,
    WORD_SET,
    capture_cli_error,
    capture_invalid_option,
    create_external_model,
    get_mentions,
    name_tags,
    read_json,
    run_cli,
    save_records,
    write_file,
)
from servers.hub import Repo
from tokenizers import Tokenizer

from healthner import Record, Tagger, build_ensemble, read_records, train_model
from healthner.encoding.windows import WindowEncoder
from healthner.encoding.word_decoder import WordDecoder
from healthner.errors import DataMismatchError, ModelError, ModelNotFoundError, OutputExistsError
from healthner.models.external.labels import parse_tag_names
from healthner.models.external.probe import probe_word_decoding
from healthner.storage.model_manifest import WordDecoding

TEXTS, SPANS = [record.text for record in WORD_SET], [record.spans for record in WORD_SET]
SCHEMES = {"bio": ["B-", "I-", "I-", "B-"], "bilou": ["B-", "I-", "L-", "U-"], "io": [""] * 4}


def copy_with_config(model, name, **changes):
    directory = shutil.copytree(model, name)
    write_file(f"{name}/config.json", json.dumps(read_json(model / "config.json") | changes))
    return Path(directory)


@pytest.mark.parametrize(
    ("family", "scheme", "outside_index"), list(zip(ENCODER_FAMILIES, SCHEMES, (1, 8, 4), strict=True))
)
def test_scheme_and_tag_order_come_from_id2label(encoders, family, scheme, outside_index):
    model = create_external_model("model", encoders[family], name_tags(SCHEMES[scheme], outside_index))
    names = sorted(file.name for file in model.iterdir())
    for runtime in ("exact", "auto"):
        tagger = Tagger.from_pretrained(model, runtime)
        assert (tagger.labels, tagger(TEXTS)) == (["Disease", "Drug"], SPANS)
        assert [[span for span in spans if span.score > 0.5] for spans in tagger.find_candidates(TEXTS)] == SPANS
    assert tagger.runtime["runtime"] == "int8"
    assert sorted(file.name for file in model.iterdir()) == names


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("B-DISEASE I-DISEASE 0", "B-DISEASE I-DISEASE O"),
        ("[PAD] o b_gene i_gene X </s>", "O O B-gene I-gene O O"),
        ("B I O", "B-Entity I-Entity O"),
        ("O PER-B PER-I", "O B-PER I-PER"),
        ("O NAME E-mail", "O I-NAME I-E-mail"),
        ("O B-Sign_symptom M-Sign_symptom", "O B-Sign_symptom M-Sign_symptom"),
    ],
)
def test_tag_names_are_normalized(names, expected):
    assert parse_tag_names(names.split(), "model") == expected.split()


def test_iob1_spans_may_start_with_an_inside_tag(encoders):
    names = name_tags(["I-"] * 4) | {"unused": "B-Disease"}
    assert Tagger.from_pretrained(create_external_model("model", encoders["wordpiece"], names), "exact")(TEXTS) == SPANS


def test_probe_finds_the_scheme_and_whether_later_subwords_are_tagged(encoders):
    encoder, tags = (
        WindowEncoder(Tokenizer.from_file(str(encoders["wordpiece"] / "tokenizer.json")), 64),
        ["O", "B-x", "I-x"],
    )

    def run_probe(first_tag_id, later_tag_id):
        def get_tag_id(token):
            return later_tag_id if token.startswith("##") else first_tag_id if token.isalpha() else 0

        def run_windows(windows):
            return [9 * np.eye(3)[[get_tag_id(encoder.tokenizer.id_to_token(id_)) for id_ in ids]] for ids in windows]

        return astuple(probe_word_decoding(tags, encoder, run_windows))

    assert [run_probe(1, 0), run_probe(2, 2), run_probe(0, 2)] == [("iob2", False), ("iob1", True), ("iob1", False)]


@pytest.mark.parametrize(
    ("subwords", "probabilities", "pools_subwords", "expected"),
    [
        (["Le", "ed", "s", ","], [0.8, 0.1, 0.1, 0.1], False, ["Leeds"]),
        (["Le", "ed", "s", ","], [0.8, 0.1, 0.1, 0.1], True, []),
        (["Le", "ed", "s", ","], [0.4, 0.9, 0.9, 0.1], True, []),
        (["@", "NHS", "_", "uk", " NHS"], [0.1, 0.9, 0.9, 0.9, 0.9], False, ["NHS"]),
        (["https", ":", "/", "/", "nhs", ".", "uk"], [0.1, *[0.9] * 6], False, []),
        (["&", "amp", ";"], [0.9] * 3, False, ["&", "amp", ";"]),
        (["得", "流感"], [0.1, 0.9], False, ["流感"]),
    ],
)
def test_word_decoder(subwords, probabilities, pools_subwords, expected):
    decoder = WordDecoder(["B-x", "O"], WordDecoding(scheme="iob2", pools_subwords=pools_subwords))
    offsets, logits = (
        list(pairwise(accumulate(map(len, subwords), initial=0))),
        np.log([[p, 1 - p] for p in probabilities]),
    )
    assert [span.text for span in decoder.decode(["".join(subwords)], [offsets], [logits])[0]] == expected


def test_long_text_takes_windows(external_model):
    text = "what a lovely day " * 400 + "took hydroxychloroquine"
    spans = Tagger.from_pretrained(external_model, "exact").find_candidates([text])[0]
    assert max(span.end for span in spans) == len(text)


@pytest.mark.parametrize("layout", ["fp16", "shards", "pickle"])
def test_other_weight_files_load_by_hub_id(hub, external_model, layout):
    directory = Path(shutil.copytree(external_model, "model", ignore=shutil.ignore_patterns("*.safetensors")))
    network = transformers.AutoModelForTokenClassification.from_pretrained(external_model)
    if layout == "pickle":
        torch.save(network.state_dict(), directory / "pytorch_model.bin")
    else:
        network.to(torch.float16 if layout == "fp16" else torch.float32)
        network.save_pretrained(directory, max_shard_size="300KB" if layout == "shards" else "1GB")
    write_file("model/tf_model.h5", "unused")
    hub.repos["model", "other/ner"] = Repo.from_directory(directory)
    tagger = Tagger.from_pretrained("other/ner")
    assert (tagger.runtime["runtime"], tagger(TEXTS)) == ("int8", SPANS)
    assert not [path for path in hub.paths if path.endswith(".h5")]


def test_revision_pins_the_model_and_a_cached_model_loads_offline(hub, external_model, monkeypatch):
    id2label = {
        key: name.replace("Disease", "Illness")
        for key, name in read_json(external_model / "config.json")["id2label"].items()
    }
    repo = hub.repos["model", "other/ner"] = Repo.from_directory(
        copy_with_config(external_model, "new", id2label=id2label, label2id=None)
    )
    repo.tags["v1"] = Repo.from_directory(external_model)
    write_file("tweets.txt", "tengo asma\n")
    for index, (argv, label) in enumerate(
        [(["other/ner"], "Illness"), (["other/ner", "--revision", "v1"], "Disease"), (["other/ner@v1"], "Disease")]
    ):
        run_cli("tag", *argv, "tweets.txt", "--output", f"{index}.jsonl", "--runtime", "exact")
        assert get_mentions(read_records(f"{index}.jsonl")[0]) == [("asma", label)]
    with pytest.raises(ModelNotFoundError):
        Tagger.from_pretrained("other/ner", revision="v2")
    assert capture_invalid_option("tag", external_model, "tweets.txt", "--revision", "v1") == "revision"
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert Tagger.from_pretrained("other/ner", "exact", revision="v1")(TEXTS) == SPANS


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"architectures": ["BertForSequenceClassification"]}, "no token-classification head"),
        ({"id2label": {str(index): f"LABEL_{index}" for index in range(5)}}, "no O"),
        ({"auto_map": {"AutoModelForTokenClassification": "code.Model"}}, "never runs"),
        ({"id2label": {"0": "O", "1": "B-Drug"}, "label2id": None}, "classifier.weight"),
    ],
)
def test_unusable_model_is_refused(external_model, changes, cause):
    directory = copy_with_config(external_model, "model", **changes)
    write_file("model/code.py", "open('executed', 'w')")
    assert cause in str(capture_cli_error(ModelError, "tag", directory, "sample"))
    assert not Path("executed").exists()


def test_encoder_is_refused_before_its_weights_are_downloaded(hub, encoders):
    hub.repos["model", "other/encoder"] = Repo.from_directory(encoders["bpe"])
    assert "no token-classification head" in str(capture_cli_error(ModelError, "tag", "other/encoder", "sample"))
    assert not [path for path in hub.paths if path.endswith(".safetensors")]


def test_model_without_a_tokenizer_is_refused(external_model):
    shutil.copytree(external_model, "model", ignore=shutil.ignore_patterns("tokenizer*"))
    assert "no tokenizer" in str(capture_cli_error(ModelError, "tag", "model", "sample"))


def test_own_model_without_its_manifest_keeps_subword_spans(transformer_model):
    shutil.copytree(transformer_model, "model", ignore=shutil.ignore_patterns("healthner.json"))
    assert [span.text for span in Tagger.from_pretrained("model", "exact")("#DiaMundialDelAsma")] == ["Asma"]


def test_changed_model_is_converted_again_and_never_overwritten(external_model):
    directory = Path(shutil.copytree(external_model, "model"))
    state = pickle.dumps(Tagger.from_pretrained(directory, "exact"))
    assert pickle.loads(state)(TEXTS) == SPANS
    capture_cli_error(OutputExistsError, "tag", directory, "sample", "--output", "model/config.json", "--overwrite")
    write_file("model/config.json", (directory / "config.json").read_text().replace("Drug", "Medicine"))
    assert Tagger.from_pretrained(directory, "exact").labels == ["Disease", "Medicine"]
    with pytest.raises(ModelError):
        pickle.loads(state)


def test_evaluation_applies_label_options_to_the_predictions(external_model):
    flags = {
        "model_name_or_path": external_model,
        "test_file": save_records("test.jsonl", WORD_SET),
        "do_predict": True,
    }
    scores = train_model(**flags, output_dir="out", rename_labels={"Drug": "Medicine"}, labels=["Medicine"]).scores
    assert (scores["test"].strict.f1, list(scores["test"].by_label)) == (1, ["Medicine"])
    write_file("other.conll", "Leeds B-LOC\n")
    with pytest.raises(DataMismatchError, match="rename_labels"):
        train_model(**flags | {"test_file": "other.conll"}, output_dir="other")


@pytest.mark.slow
def test_teacher_and_ensemble_member_may_have_further_labels(external_model, encoders):
    data = {"train_file": save_records("data.jsonl", WORD_SET), "labels": ["Disease"]}
    expected = [[span for span in spans if span.label == "Disease"] for spans in SPANS]
    flags = ("--train_file", "data.jsonl", "--labels", "Disease", "--model_name_or_path", encoders["bpe"])
    run_cli(
        "train", *flags, "--teacher", external_model, "--remixes", 0, "--output_dir", "student", *FAST_TRAINING_FLAGS
    )
    assert Tagger.from_pretrained("student", "exact")(TEXTS) == expected

    build_ensemble([shutil.copytree(external_model, "external"), "student"], **data, output_dir="ensemble")
    shutil.rmtree("external")
    shutil.rmtree(".cache")
    assert Tagger.from_pretrained("ensemble")(TEXTS) == expected
    assert Tagger.from_pretrained("ensemble/members/external")(TEXTS) == expected
    with pytest.raises(DataMismatchError):
        build_ensemble(
            [external_model, "student"], **data | {"labels": None}, rename_labels={"Drug": "X"}, output_dir="x"
        )


def test_compare_takes_models_files_and_runs(hub, external_model):
    hub.repos["model", "other/ner"] = Repo(True, tags={"v1": Repo.from_directory(external_model)})
    gold = save_records("gold.jsonl", WORD_SET)
    save_records("peer.jsonl", [Record(record.id, None, record.spans[:1]) for record in WORD_SET])

    def read_micro_scores(directory):
        rows = (line.split(",") for line in Path(directory, "comparison.csv").read_text().splitlines())
        return {row[1]: round(float(row[3]), 3) for row in rows if row[2] == "micro"}

    run_cli("compare", "other/ner", "peer.jsonl", "--test_file", gold, "--revision", "v1", "--output_dir", "a")
    assert read_micro_scores("a") == {"ner": 1, "peer.jsonl": round(8 / 11, 3)}
    train_model("crf", train_file=gold, test_file=gold, output_dir="run")
    run_cli("compare", "peer=peer.jsonl", "run", external_model, "--output_dir", "b")
    assert list(scores := read_micro_scores("b")) == ["peer", "run", "external"]
    assert (scores["peer"], scores["external"]) == (round(8 / 11, 3), 1)
    assert capture_invalid_option("compare", external_model, "peer.jsonl", "--output_dir", "c") == "test_file"
    capture_invalid_option("compare", external_model, "--test_file", gold, "--layers", 1, "--output_dir", "c")
