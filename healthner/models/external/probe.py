"""Two properties of an external model that its config does not state, measured on the sample's tweets."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from healthner.corpora.sources import read_sample_texts
from healthner.encoding.windows import Backend, WindowEncoder
from healthner.encoding.word_decoder import group_subwords
from healthner.storage.model_manifest import WordDecoding
from healthner.text.tag_schemes import get_prefix, iter_tag_spans

_TEXT_COUNT = 100
_MIN_CASE_COUNT = 20
# The share of spans that start with B, from which a model is taken for IOB2. In IOB1, it is near 0.
_MIN_BEGIN_SHARE = 0.7
# Subwords are pooled only if that keeps this share of the words whose first subword is almost certainly tagged.
_MIN_KEPT_SHARE, _CERTAIN_PROBABILITY = 0.9, 0.99


def probe_word_decoding(tags: Sequence[str], encoder: WindowEncoder, backend: Backend) -> WordDecoding:
    batch = encoder.encode(read_sample_texts()[:_TEXT_COUNT])
    starts_with_b: list[bool] = []
    is_kept: list[bool] = []
    for text, offsets, logits in zip(
        batch.texts, batch.offsets, batch.merge_window_logits(backend(batch.windows)), strict=True
    ):
        first_subwords = group_subwords(text, offsets)[1]
        word_tags = [tags[tag_id] for tag_id in logits[first_subwords].argmax(axis=1)]
        starts_with_b += (word_tags[first][0] == "B" for first, _, _ in iter_tag_spans(word_tags))
        words = np.split(softmax(logits, axis=1) @ (np.array(tags) != "O"), first_subwords[1:])
        is_kept += (word.mean() > 0.5 for word in words if len(word) > 1 and word[0] > _CERTAIN_PROBABILITY)
    # IOB1 and IOB2 have the same tags. IOB1 permits every sequence, so it is the safe assumption.
    has_end_tags = set(map(get_prefix, tags)) >= set("BES")
    return WordDecoding(
        scheme="bioes" if has_end_tags else "iob2" if _has_share(starts_with_b, _MIN_BEGIN_SHARE) else "iob1",
        pools_subwords=_has_share(is_kept, _MIN_KEPT_SHARE),
    )


def _has_share(cases: list[bool], min_share: float) -> bool:
    return len(cases) >= _MIN_CASE_COUNT and bool(np.mean(cases) >= min_share)
