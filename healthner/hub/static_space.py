"""The files of a static Space, which runs a transformer in the visitor's browser."""

import json
import shutil
from pathlib import Path

import numpy as np

from healthner.encoding.decoder import Decoder
from healthner.encoding.loading import load_encoder_and_decoder
from healthner.encoding.windows import WindowEncoder
from healthner.encoding.word_decoder import CONTINUATION_PATTERN
from healthner.errors import InvalidOptionError
from healthner.hub.cards import WIDGET_TEXTS, render_template
from healthner.hub.demo import MAX_TEXT_LENGTH
from healthner.models.loading import SavedModel
from healthner.storage.model_manifest import ModelManifest
from healthner.text.tag_schemes import can_continue_span

# The page relies on these exact versions: it reads attributes of the tokenizer's components.
BROWSER_MODULES = {
    "onnxruntime-web": "https://cdn.jsdelivr.net/npm/onnxruntime-web@1.31.1/dist/ort.wasm.bundle.min.mjs",
    "@huggingface/tokenizers": "https://cdn.jsdelivr.net/npm/@huggingface/tokenizers@0.3.0/dist/tokenizers.min.mjs",
}
_GRAPH_FILE = "model.onnx"


def write_static_files(model: SavedModel, name: str, directory: Path) -> None:
    manifest = model.manifest
    if not manifest.library or manifest.correction_steps:
        raise _make_unsupported_error("--repair" if manifest.library else f"the system {manifest.system}")
    encoder, decoder = load_encoder_and_decoder(model.directory, manifest)
    shutil.copytree(Path(__file__).with_name("widget"), directory, dirs_exist_ok=True, copy_function=shutil.copyfile)
    (directory / _GRAPH_FILE).write_bytes(graph := _export_graph(model, encoder))
    tokenizer = json.loads(encoder.tokenizer.to_str())
    # "</s>" in a tweet is ordinary text.
    tokenizer["added_tokens"] = [token for token in tokenizer["added_tokens"] if not token["special"]]
    for file_name, value in (
        ("tokenizer.json", tokenizer),
        ("widget.json", _collect_settings(manifest, encoder, decoder)),
    ):
        (directory / file_name).write_text(json.dumps(value, ensure_ascii=False, separators=(",", ":")), "utf-8")
    page = render_template(
        "index.html",
        name=name,
        labels=manifest.labels,
        examples=[example["text"] for example in manifest.run.widget] or WIDGET_TEXTS["en"],
        imports=BROWSER_MODULES,
        max_text_length=MAX_TEXT_LENGTH,
        megabytes=round(len(graph) / 1e6),
    )
    (directory / "index.html").write_text(page, "utf-8")


def _make_unsupported_error(feature: str) -> InvalidOptionError:
    return InvalidOptionError(f"A static Space cannot run {feature}.\nPass --space_sdk gradio.", "space_sdk")


def _export_graph(model: SavedModel, encoder: WindowEncoder) -> bytes:
    from healthner.models.backends.onnx_graph import can_export
    from healthner.models.backends.portable_graph import build_portable_graph
    from healthner.models.backends.quantization import encode_calibration_windows
    from healthner.models.backends.torch_backend import TorchBackend

    network = TorchBackend.load(model.directory, "cpu").model.eval()
    if not can_export(network.config):
        raise _make_unsupported_error(f"this {network.config.model_type}, which has no int8 graph")
    if reason := model.load_predictor("int8").runtime.get("reason"):
        raise _make_unsupported_error(f"this model: {reason}")
    return build_portable_graph(network, encode_calibration_windows(encoder), encoder.max_length).SerializeToString()


def _collect_settings(manifest: ModelManifest, encoder: WindowEncoder, decoder: Decoder) -> dict[str, object]:
    """Every rule about tags reaches the page as a table."""
    tags, is_constrained = decoder.tags, decoder.decoding == "viterbi"
    return {
        "prefixIds": encoder.prefix_ids,
        "suffixIds": encoder.suffix_ids,
        "contentLength": encoder.content_length,
        "labels": [tag[2:] for tag in tags],
        "logitBiases": np.broadcast_to(decoder.logit_biases, len(tags)).tolist(),
        "transitions": {name: (scores * is_constrained).tolist() for name, scores in vars(decoder.constraints).items()},
        "continuations": [[can_continue_span(previous_tag, tag) for tag in tags] for previous_tag in tags],
        "continuationPattern": CONTINUATION_PATTERN if manifest.word_decoding else None,
        "poolsSubwords": bool(manifest.word_decoding and manifest.word_decoding.pools_subwords),
        "minScore": manifest.min_score,
    }
