import json
import re
from pathlib import Path

import pytest
import torch
import transformers
from helpers import (
    BLOCK_HEALTHNER_IMPORT,
    TINY_SET,
    capture_cli_error,
    read_json,
    read_small_sample,
    run_as_another_user,
    run_cli,
    write_file,
)

from healthner import Tagger, load_metric, read_records, score_predictions, train_model
from healthner.errors import DataMismatchError, InvalidRowError, OutputExistsError
from healthner.models.base import LossContext
from healthner.models.transformer.loss import ConsistencyLoss, TaggingLoss, get_default_consistency_weight
from healthner.text.tag_schemes import list_tags

TEXTS = [record.text for record in TINY_SET]


@pytest.mark.slow
def test_card_has_the_real_score_of_the_best_strategy(encoders, small_sample):
    options = {"learning_rate": 3e-3, "num_train_epochs": 8, "freeze_embeddings": False, "max_length": 24}
    train_model(
        model_name_or_path=encoders["wordpiece"],
        dataset_name=small_sample,
        development_share=0.25,
        output_dir="out",
        **options,
    )
    development_ids = {record.id for record in read_records("out/predictions_development.jsonl")}
    gold = [record for record in read_small_sample() if record.id in development_ids]
    pipeline, scores = transformers.pipeline("token-classification", "out"), {}
    for strategy in ("simple", "first", "max", "average"):
        entities = pipeline([record.text for record in gold], aggregation_strategy=strategy)
        scores[strategy] = score_predictions(gold, entities).strict.f1
    card = Path("out/README.md").read_text()
    assert scores[re.search(r'aggregation_strategy="(\w+)"', card)[1]] == max(scores.values()) > 0.1
    own_f1 = read_json("out/scores.json")["development"]["strict"]["f1"]
    assert f"| development | {own_f1:.4f} | {max(scores.values()):.4f} |" in card


def test_small_wordpiece_model_aggregates_words(transformer_model):
    assert 'aggregation_strategy="first"' in (transformer_model / "README.md").read_text()


@pytest.mark.parametrize(
    ("sequence", "is_consistent"),
    [("O B-a I-a E-a S-b", True), ("O I-a E-a O O", False), ("B-a O O O O", False), ("B-a E-b O O O", False)],
)
def test_consistency_loss_penalizes_only_invalid_sequences(sequence, is_consistent):
    tags = list_tags(["a", "b"])
    logits = 15.0 * torch.eye(len(tags))[[tags.index(tag) for tag in sequence.split()]][None]
    loss, is_labelled = ConsistencyLoss(tags), torch.ones(1, 5, dtype=torch.bool)
    assert (loss.compute_sum(logits, is_labelled) < 1e-3) == is_consistent
    assert loss.compute_sum(logits, ~is_labelled) == 0


def test_only_a_deep_encoder_gets_the_consistency_loss():
    tags, labels, context = list_tags(["a"]), torch.tensor([[0, 2, 0]]), LossContext(None, 1, 0)
    logits = 15.0 * torch.eye(len(tags))[labels]
    shallow_loss, deep_loss = (TaggingLoss(tags, get_default_consistency_weight(count)) for count in (5, 6))
    assert shallow_loss(logits, labels, context) < 1e-3 < 1 < deep_loss(logits, labels, context)
    assert deep_loss(logits, labels, context._replace(progress=0)) < 1e-3


def test_label_smoothing_has_an_effect(encoders, tiny_file):
    options = {"model_name_or_path": encoders["bpe"], "train_file": tiny_file, "max_steps": 3}
    results = [train_model(**options, label_smoothing_factor=factor, output_dir=f"out{factor}") for factor in (0, 0.5)]
    assert len({(result.model_directory / "model.safetensors").read_bytes() for result in results}) == 2


def test_scoring_takes_the_output_of_a_tagger_or_the_pipeline(transformer_model):
    pipeline = transformers.pipeline("token-classification", transformer_model)
    entities, spans = pipeline(TEXTS, aggregation_strategy="simple"), Tagger.from_pretrained(transformer_model)(TEXTS)
    file = write_file("entities.json", json.dumps(entities, default=float))
    rows = [{"id": record.id, "entities": items} for record, items in zip(TINY_SET, entities, strict=True)]
    assert [score_predictions(TINY_SET, side).strict.f1 for side in (entities, spans, file, rows[::-1])] == [1] * 4
    references, metric = [record.spans for record in TINY_SET], load_metric(keep_in_memory=True)
    for side in (entities, spans):
        assert metric.compute(predictions=[[], *side[1:]], references=references)["strict"]["recall"] == 14 / 15
    for side in (spans[1:], spans * 2):
        with pytest.raises(DataMismatchError):
            score_predictions(TINY_SET, side)
    with pytest.raises(InvalidRowError, match="aggregation_strategy"):
        score_predictions(TINY_SET, pipeline(TEXTS))
    with pytest.raises(ValueError, match="aggregation_strategy"):
        metric.compute(predictions=pipeline(TEXTS), references=references)


def test_space_before_a_pipeline_entity_is_not_an_error():
    entity = {"entity_group": "Disease", "start": 5, "end": 10, "word": "asma", "score": 0.9}
    assert score_predictions(TINY_SET[:1], [[entity]]).strict.f1 == 1
    assert score_predictions(TINY_SET[:1], [[{"label": "Disease", "start": 5, "end": 10}]]).strict.f1 == 0


@pytest.mark.slow
def test_metric_space_runs_without_healthner(hub):
    run_cli("metric", "--space", "local_name", "--push_to_hub", "me/span_scores")
    repo = hub.repos["space", "me/span_scores"]
    assert repo.private
    snippet = re.search(r"```python\n(.*?)```", repo.files["README.md"].decode(), re.DOTALL)[1]
    code = BLOCK_HEALTHNER_IMPORT + snippet + snippet.replace("me/span_scores", "../local_name")
    assert run_as_another_user(hub, code) == "1.0\n" * 2
    assert "evaluate.load('me/span_scores')" in snippet
    capture_cli_error(OutputExistsError, "metric", "--space", "local_name")
    run_cli("metric", "--space", "local_name", "--overwrite")
    write_file("local_name/notes.txt", "mine")
    capture_cli_error(OutputExistsError, "metric", "--space", "local_name", "--overwrite")
