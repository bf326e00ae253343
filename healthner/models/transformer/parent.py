"""The finished tagger that a run continues, whose labels and classifier it keeps."""

from collections.abc import Sequence
from typing import Any

from healthner.models.external.source import OWN_TAGS_KEY
from healthner.models.loading import SavedModel, locate_model
from healthner.models.options import ModelOptions, TransformerOptions
from healthner.models.pretrained import load_pretrained
from healthner.records import Record, collect_labels
from healthner.text.tag_schemes import list_tags


def locate_parent(options: ModelOptions) -> SavedModel | None:
    """Return None unless the encoder is a tagger that healthner trained. A student has its teacher's labels."""
    from transformers import AutoConfig

    if not isinstance(options, TransformerOptions) or options.teacher or options.reset_classifier:
        return None
    is_tagger = hasattr(load_pretrained(AutoConfig, options.config_name or options.model_name_or_path), OWN_TAGS_KEY)
    return locate_model(options.model_name_or_path or "") if is_tagger else None


def list_model_labels(records: Sequence[Record], parent: SavedModel | None) -> list[str]:
    return sorted({*collect_labels(records), *(parent.manifest.labels if parent else ())})


def copy_classifier(parent: SavedModel, classifier: Any, tags: Sequence[str]) -> None:
    """Copy the parent's row of each tag into `classifier`, without the biases tuned for the `transformers` pipeline."""
    import torch
    from safetensors import safe_open

    rows = [tags.index(tag) for tag in parent.manifest.tags or list_tags(parent.manifest.labels)]
    with safe_open(parent.directory / "model.safetensors", "pt") as weights:
        classifier.weight.data[rows] = weights.get_tensor("classifier.weight")
        biases = weights.get_tensor("classifier.bias")
    classifier.bias.data[rows] = biases - torch.tensor(parent.manifest.logit_biases or 0)
