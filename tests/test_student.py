import copy
from pathlib import Path

import pytest
import torch
from helpers import FAST_TRAINING_FLAGS, TINY_SET, read_json, run_cli, save_records, write_file
from transformers import AutoModel, BertConfig, DistilBertConfig

from healthner import Tagger
from healthner.models.backends.layers import get_encoder_layers
from healthner.models.loading import SavedModel
from healthner.models.transformer.pruning import prune_feed_forward_units


def train_student(teacher, encoder, output_directory, *flags):
    unlabelled_file = write_file("tweets.txt", "\n".join(record.text for record in TINY_SET))
    data_flags = ("--train_file", save_records("gold.jsonl", TINY_SET[:2]), "--unlabelled_file", unlabelled_file)
    model_flags = ("--teacher", teacher, "--model_name_or_path", encoder, "--layers", 1, "--remixes", 4)
    run_cli(
        "train", "student", *data_flags, *model_flags, "--output_dir", output_directory, *FAST_TRAINING_FLAGS, *flags
    )


@pytest.mark.slow
@pytest.mark.parametrize("teacher_family", ["wordpiece", "bpe"], ids=["same tokenizer", "different tokenizer"])
def test_student_learns_from_unlabelled_tweets(get_trained_model, encoders, teacher_family):
    train_student(get_trained_model(teacher_family), encoders["wordpiece"], "out", "--feed_forward_units", 32)
    config, tagger = read_json("out/config.json"), Tagger.from_pretrained("out")
    assert (config["num_hidden_layers"], config["intermediate_size"], tagger.runtime["runtime"]) == (1, 32, "int8")
    assert tagger(TINY_SET[9].text) == TINY_SET[9].spans
    assert Tagger.from_pretrained("out", "exact")(TINY_SET[9].text) == TINY_SET[9].spans


@pytest.mark.slow
def test_student_learns_from_an_ensemble(transformer_model, encoders, tiny_file):
    run_cli("ensemble", "crf", transformer_model, "--train_file", tiny_file, "--output_dir", "teacher")
    train_student("teacher", encoders["wordpiece"], "out", "--feed_forward_units", 32)
    assert Tagger.from_pretrained("out")(TINY_SET[9].text) == TINY_SET[9].spans


def test_second_student_uses_the_cached_teacher_probabilities(transformer_model, encoders, monkeypatch):
    train_student(transformer_model, encoders["wordpiece"], "first", "--max_steps", 3)
    monkeypatch.delattr(SavedModel, "load_predictor")
    train_student(transformer_model, encoders["wordpiece"], "second", "--max_steps", 3)
    assert Path("first/model.safetensors").read_bytes() == Path("second/model.safetensors").read_bytes()


@pytest.mark.parametrize(
    "config",
    [
        BertConfig(vocab_size=50, hidden_size=16, num_attention_heads=2, num_hidden_layers=2, intermediate_size=24),
        DistilBertConfig(vocab_size=50, dim=16, n_heads=2, n_layers=2, hidden_dim=24),
    ],
    ids=lambda config: config.model_type,
)
@torch.no_grad()
def test_pruning_duplicate_units_preserves_the_outputs(config):
    torch.manual_seed(0)
    original = AutoModel.from_config(config).eval()
    for layer in get_encoder_layers(original):
        layer.up_projection.weight.copy_(torch.randn(8, 16).repeat_interleave(3, dim=0))
        layer.down_projection.weight.normal_()
    pruned, (*calibration_windows, test_window) = copy.deepcopy(original), torch.randint(50, (20, 12)).tolist()
    prune_feed_forward_units(pruned, 8, calibration_windows)
    pruned.save_pretrained("pruned")
    pruned = AutoModel.from_pretrained("pruned")
    assert [layer.down_projection.weight.shape for layer in get_encoder_layers(pruned)] == [(16, 8), (16, 8)]
    assert torch.allclose(pruned(torch.tensor([test_window]))[0], original(torch.tensor([test_window]))[0], atol=0.02)
