import copy

import pytest
import torch
from helpers import ENCODER_FAMILIES
from transformers import AutoModelForTokenClassification

from healthner.models.pretrained import build_model_inputs
from healthner.models.unpadded import enable_sequence_packing


@pytest.mark.parametrize("family", ENCODER_FAMILIES)
def test_sequence_packing_preserves_logits_and_gradients(encoders, family):
    torch.manual_seed(0)
    padded = AutoModelForTokenClassification.from_pretrained(encoders[family], attn_implementation="eager")
    packed, input_shapes = copy.deepcopy(padded), []
    enable_sequence_packing(packed)
    packed.base_model.encoder.layer[0].register_forward_pre_hook(lambda _, args: input_shapes.append(args[0].shape[:2]))
    inputs = build_model_inputs([torch.randint(5, 50, (length,)).tolist() for length in (3, 20, 9)], padded)

    def compute_logits_and_gradients(model):
        logits = model(**inputs).logits[inputs["attention_mask"].bool()]
        logits.square().sum().backward()
        return [logits, *(parameter.grad for parameter in model.parameters())]

    actual, expected = map(compute_logits_and_gradients, (packed, padded))
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)
    assert input_shapes == [(1, 32)]
