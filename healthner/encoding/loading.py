"""The window encoder and the decoder of a saved transformer."""

from pathlib import Path

from tokenizers import Tokenizer

from healthner.encoding.decoder import Decoder
from healthner.encoding.windows import WindowEncoder
from healthner.encoding.word_decoder import WordDecoder
from healthner.storage.model_manifest import ModelManifest
from healthner.text.tag_schemes import list_tags


def load_encoder_and_decoder(directory: Path, manifest: ModelManifest) -> tuple[WindowEncoder, Decoder]:
    assert manifest.max_length and manifest.decoding, "the model is not a transformer"
    encoder = WindowEncoder(Tokenizer.from_file(str(directory / "tokenizer.json")), manifest.max_length)
    tags = manifest.tags or list_tags(manifest.labels)
    if manifest.word_decoding:
        return encoder, WordDecoder(tags, manifest.word_decoding)
    return encoder, Decoder(tags, manifest.decoding, manifest.logit_biases or 0)
