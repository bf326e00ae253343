import hashlib
import re

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from healthner import read_records
from healthner.corpora.sources import SAMPLE_DIRECTORY


def test_test_split_is_unchanged():
    digest = hashlib.sha256((SAMPLE_DIRECTORY / "test.jsonl").read_bytes()).hexdigest()
    assert digest == "41c30c5fc06000a22093a31360dfc972292961e7b847fd406eb9adcb2559784b"


def test_no_two_posts_share_half_of_their_word_pairs():
    texts = [re.sub(r"https?://\S+|@\w+", "", record.text) for record in read_records("sample")]
    pairs = CountVectorizer(ngram_range=(2, 2), binary=True).fit_transform(texts)
    shared, sizes = (pairs @ pairs.T).tocoo(), np.asarray(pairs.sum(axis=1)).ravel()
    is_similar = (shared.row < shared.col) & (2 * shared.data > sizes[shared.row] + sizes[shared.col] - shared.data)
    assert [
        (texts[row], texts[column]) for row, column in zip(shared.row[is_similar], shared.col[is_similar], strict=True)
    ] == []


def test_spans_follow_the_guidelines():
    mentions = {record.get_mention(span) for record in read_records("sample") for span in record.spans}
    assert [mention for mention in mentions if re.match(r"[#@]|https?:|(my|an?) ", mention)] == []
    assert mentions.isdisjoint({"disease", "illness", "virus", "symptoms", "side effects", "meds", "pills", "chemo"})
