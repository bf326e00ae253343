"""The options of each system. A system accepts only the fields of its own class."""

from dataclasses import dataclass
from typing import Annotated, Literal

DEFAULT_MAX_F1_LOSS = 0.003
MaxF1LossOption = Annotated[float, "the strict F1 that early exit may cost on the model-selection split"]


@dataclass(kw_only=True)
class ModelOptions:
    help_heading = "post-processing, for all systems"

    min_score: Annotated[
        float | None, "drop spans with a lower score (default: tuned on the model-selection split, or an ensemble's)"
    ] = None
    repair: Annotated[list[Literal["list", "glued", "special"]] | None, "IAI's boundary correction steps"] = None
    glossary: Annotated[str | None, "a file of further terms for `--repair list`, one per line"] = None


@dataclass(kw_only=True)
class EncoderOptions(ModelOptions):
    help_heading = "the encoder, for the systems transformer and flair-t"

    model_name_or_path: Annotated[str | None, "the pretrained encoder: a Hub id or a directory"] = None
    max_length: Annotated[int, "subwords per window; a longer text takes several windows"] = 160
    dropout: Annotated[float, "the dropout probability in the encoder"] = 0.0
    freeze_embeddings: Annotated[bool, "do not train the encoder's embeddings"] = True
    layers: Annotated[int | None, "keep only this many of the encoder's first layers"] = None


@dataclass(kw_only=True)
class TransformerOptions(EncoderOptions):
    help_heading = "the system transformer"

    config_name: Annotated[str | None, "the encoder's config, if it is not that of --model_name_or_path"] = None
    tokenizer_name: Annotated[str | None, "the encoder's tokenizer, likewise"] = None
    decoding: Annotated[Literal["viterbi", "argmax"], "how logits become tags"] = "viterbi"
    layer_decay: Annotated[float, "the factor of layer-wise learning-rate decay"] = 0.9
    swap_rate: Annotated[
        float | None, "the mention replacement rate in each epoch but the last (default: 0.3 from 1,000 tweets)"
    ] = None
    swap_labels: Annotated[list[str] | None, "labels whose mentions may also replace each other's"] = None
    consistency_weight: Annotated[
        float | None,
        "the final weight of the loss that suits the model to the `transformers` pipeline (default: 6 from six layers)",
    ] = None
    feed_forward_units: Annotated[int | None, "prune each feed-forward layer to this many units"] = None
    reset_classifier: Annotated[
        bool | None, "if the encoder is a trained tagger, drop its labels and classifier (default: keep them)"
    ] = None
    teacher: Annotated[str | None, "a trained tagger to distil into this one"] = None
    remixes: Annotated[int | None, "perturbed examples for the teacher to label (default: 5 per tweet)"] = None


@dataclass(kw_only=True)
class BiLstmOptions(ModelOptions):
    help_heading = "further embeddings, for the systems lstm-crf, flair-s and flair-t"

    word_vectors: Annotated[list[str] | None, "word2vec, fastText or GloVe text files"] = None
    character_models: Annotated[list[str] | None, "Flair language model files"] = None


@dataclass(kw_only=True)
class FlairTransformerOptions(EncoderOptions, BiLstmOptions):
    pass


@dataclass(kw_only=True)
class EnsembleOptions(ModelOptions):
    help_heading = "the system ensemble, which passes the other systems' options to its members"

    members: Annotated[list[str] | None, "trained models, or recipes to train"] = None
    max_f1_loss: MaxF1LossOption = DEFAULT_MAX_F1_LOSS
