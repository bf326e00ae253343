import json
import random
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import (
    FAST_TRAINING_FLAGS,
    TINY_SET,
    build_command,
    capture_cli_error,
    capture_invalid_option,
    get_mentions,
    get_offsets,
    parse_annotated_text,
    parse_annotated_texts,
    read_json,
    run_cli,
    run_in_two_processes,
    save_records,
    write_file,
)
from transformers import AutoModel, AutoModelForTokenClassification

from healthner import Tagger, read_records
from healthner.corpora.splits import CorpusOptions, load_corpus, sample_shots, split_development_set
from healthner.encoding.decoder import Decoder
from healthner.encoding.windows import WindowedBatch
from healthner.errors import ModelError, ModelNotFoundError, OutputExistsError, ResumeMismatchError
from healthner.models.options import TransformerOptions
from healthner.models.partial_embedding import restrict_trainable_embeddings
from healthner.models.transformer.learner import TransformerLearner
from healthner.models.transformer.logit_biases import tune_logit_biases
from healthner.text.perturbation import MentionReplacer
from healthner.text.tag_schemes import list_tags


def build_train_argv(encoder, train_file):
    return "train", "--model_name_or_path", encoder, "--train_file", train_file, "--output_dir", "out"


def get_ids(records):
    return {record.id for record in records}


@pytest.mark.slow
@pytest.mark.network
def test_defaults_fit_a_pretrained_encoder_to_a_tiny_set(tiny_file):
    run_cli(*build_train_argv("sentence-transformers/all-MiniLM-L6-v2", tiny_file))
    tagger = Tagger.from_pretrained("out")
    assert tagger([record.text for record in TINY_SET]) == [record.spans for record in TINY_SET]
    assert tagger.runtime["runtime"] == "int8"


def test_mention_beyond_the_first_window_is_learned(encoders):
    file = save_records("long.jsonl", [parse_annotated_text("ok " * 600 + "[dengue](Disease)")])
    run_cli(*build_train_argv(encoders["wordpiece"], file), "--max_length", 32, *FAST_TRAINING_FLAGS)
    assert get_offsets(Tagger.from_pretrained("out", "exact")("ok " * 600 + "dengue")) == [(1800, 1806)]


def test_model_that_predicts_no_span_causes_a_warning(transformer_model, tiny_file, capsys):
    model = AutoModelForTokenClassification.from_pretrained(transformer_model)
    model.classifier.bias.data[0] = 1000  # the logit of O
    model.save_pretrained(shutil.copytree(transformer_model, "collapsed"))
    run_cli(*build_train_argv("collapsed", tiny_file), "--max_steps", 1)
    assert "finds no mention at all" in capsys.readouterr().err


def test_small_set_halves_the_learning_rate_and_repeats_count_as_epochs(encoders):
    def get_defaults(records):
        learner = TransformerLearner(TransformerOptions(model_name_or_path=str(encoders["wordpiece"])), records)
        arguments = learner.build_job(records, []).default_arguments
        return arguments["learning_rate"], arguments["num_train_epochs"]

    records = parse_annotated_texts(["[flu](Disease)"] * 1000)
    assert list(map(get_defaults, (records, records[:100], records[:50] * 2))) == [(4e-4, 7), (2e-4, 20), (2e-4, 10)]


@pytest.mark.slow
@pytest.mark.network
def test_classifier_of_another_size_is_replaced(tiny_file):
    run_cli(
        *build_train_argv("dslim/bert-base-NER", tiny_file), "--layers", 1, "--max_steps", 1, "--save_strategy", "no"
    )
    assert set(read_json("out/config.json")["id2label"].values()) == {"O", "B-Disease", "I-Disease", "B-Drug", "I-Drug"}


def test_slow_tokenizer_is_rejected_before_training(encoders, tiny_file):
    write_file("slow/tokenizer_config.json", json.dumps({"tokenizer_class": "BertweetTokenizer"}))
    write_file("slow/vocab.txt", "a 1\n")
    write_file("slow/bpe.codes", "a b 1\n")
    shutil.copy(encoders["bpe"] / "config.json", "slow")
    assert "fast tokenizer" in str(capture_cli_error(ModelError, *build_train_argv("slow", tiny_file)))


@pytest.mark.slow
def test_interrupted_run_resumes_to_the_same_weights(encoders, capsys, small_sample):
    argv = ["train", "--model_name_or_path", encoders["wordpiece"], "--dataset_name", small_sample, "--swap_rate", 0.3]
    argv += ["--num_train_epochs", 3, "--save_steps", 25, "--learning_rate", 3e-3, "--dropout", 0.1, "--output_dir"]
    with subprocess.Popen(build_command(*argv, "resumed"), stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not Path("resumed/checkpoints/checkpoint-50/trainer_state.json").exists():
            time.sleep(0.01)
        process.kill()
    assert not Path("resumed/healthner.json").exists()
    assert capture_cli_error(ResumeMismatchError, *argv, "resumed", "--seed", 1).changed_keys == ["seed"]
    assert capture_cli_error(ResumeMismatchError, *argv, "resumed", "--labels", "Drug").changed_keys == ["data"]
    run_cli(*argv, "resumed")
    assert "Resuming from" in capsys.readouterr().err
    run_cli(*argv, "uninterrupted")
    assert Path("resumed/model.safetensors").read_bytes() == Path("uninterrupted/model.safetensors").read_bytes()
    capture_cli_error(OutputExistsError, *argv, "uninterrupted")


@pytest.mark.slow
def test_two_processes_score_each_of_seven_records_once(transformer_model, tiny_file):
    # The seventh record is mislabelled, so counting any record twice changes the recall.
    file = save_records("seven.jsonl", [*TINY_SET[:6], parse_annotated_text("[what](Drug) a lovely day", "7")])
    flags = ("--validation_file", file, "--learning_rate", 0, "--max_steps", 2, "--per_device_eval_batch_size", 2)
    assert "'eval_recall': '0.9'" in run_in_two_processes(*build_train_argv(transformer_model, tiny_file), *flags)
    assert read_json("out/scores.json")["validation"]["strict"]["recall"] == 0.9


def test_logit_biases_correct_the_argmax_and_preserve_decoded_spans():
    tags, records = list_tags(["X"]), [parse_annotated_text("[a](X) b")]
    batch = WindowedBatch(["a b"], [[(0, 1), (2, 3)]], [], [], [])
    # The argmax of "b" is I-X.
    logits = np.array([[0, 0, 0, 0, 9], [1, 0, 1.7, 0, 0]], np.float32)
    biases = tune_logit_biases(tags, records, batch, [logits])
    assert (logits.argmax(axis=1).tolist(), (logits + biases).argmax(axis=1).tolist()) == ([4, 2], [4, 0])
    [[expected]] = Decoder(tags).decode(batch.texts, batch.offsets, [logits])
    [[actual]] = Decoder(tags, logit_biases=biases).decode(batch.texts, batch.offsets, [logits + biases])
    assert actual.to_dict() == expected.to_dict()


def test_test_split_is_not_used_for_model_selection():
    corpus = load_corpus(CorpusOptions(dataset_name="sample"), seed=0)
    assert (corpus.selection_split, list(corpus.held_out)) == ("development", ["development", "test"])
    assert len(corpus.train) + len(corpus.held_out["development"]) == len(read_records("sample", split="train"))


def test_development_split_ignores_order_and_needs_enough_records():
    records = read_records("sample", split="train")
    shuffled = random.Random(0).sample(records, len(records))
    assert get_ids(split_development_set(records, 0.1)[1]) == get_ids(split_development_set(shuffled, 0.1)[1]) != set()
    assert split_development_set(records[:150], 0.1)[1] == split_development_set(records, 0)[1] == []


def test_shots_cover_each_label_and_exclude_the_development_split():
    shots = load_corpus(CorpusOptions(dataset_name="sample", shots=5), seed=1).train
    counts = Counter(span.label for record in shots for span in record.spans)
    assert len(counts) == 7 and 5 <= min(counts.values()) <= max(counts.values()) <= 7
    train, development = split_development_set(read_records("sample", split="train"), 0.1)
    assert not get_ids(shots) & get_ids(development)
    assert shots != sample_shots(train, 5, 2)


@pytest.mark.parametrize(
    ("flags", "expected_option"),
    [
        (["--lerning_rate", "1"], "lerning_rate"),
        ([], "model_name_or_path"),
        (["--train_file", "sample"], "dataset_name"),
        (["--unlabelled_file", "sample"], "teacher"),
        (["--hub_strategy", "end"], "hub_strategy"),
    ],
)
def test_invalid_flag_is_rejected(flags, expected_option):
    assert capture_invalid_option("train", "--dataset_name", "sample", "--output_dir", "out", *flags) == expected_option


def test_missing_encoder_is_rejected(tiny_file):
    capture_cli_error(ModelNotFoundError, *build_train_argv("./missing", tiny_file))


def test_partial_embedding_trains_like_the_complete_one(encoders):
    def train_encoder(is_restricted):
        model = AutoModel.from_pretrained(encoders["wordpiece"]).eval()
        if is_restricted:
            restrict_trainable_embeddings(model, [[7, 9], [9, 30]])
        optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], 1e-2, weight_decay=0)
        for window in ([7, 9], [9, 30], [7, 9]):
            model(torch.tensor([window])).last_hidden_state[..., 0].sum().backward()
            optimizer.step()
            optimizer.zero_grad()
        return model

    complete, restricted = train_encoder(False), train_encoder(True)
    assert restricted.get_input_embeddings().trainable_rows.shape == (3, 64)
    torch.testing.assert_close(restricted.state_dict(), complete.state_dict())


def test_interchangeable_labels_share_their_mentions():
    record = parse_annotated_text("[flu](Disease), [cough](Symptom) and [zinc](Drug)")
    replacer, rng = MentionReplacer(get_mentions(record), ["Disease", "Symptom"]), random.Random(0)
    first_mentions, _, last_mentions = zip(
        *(get_mentions(replacer.replace(record, 1, rng)) for _ in range(20)), strict=True
    )
    assert (set(first_mentions), set(last_mentions)) == ({("flu", "Disease"), ("cough", "Symptom")}, {("zinc", "Drug")})
