from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from helpers import TINY_SET, get_offsets, parse_annotated_texts, run_cli, save_records
from hypothesis import given
from hypothesis import strategies as st

from healthner import Span, Tagger
from healthner.encoding.decoder import MIN_CANDIDATE_PROBABILITY, Decoder
from healthner.encoding.viterbi import Transitions, build_constraints
from healthner.models.crf.compounds import CompoundSplitter
from healthner.models.crf.features import extract_sequence_features
from healthner.models.loading import locate_model
from healthner.models.transformer.teacher import _sum_tag_probabilities
from healthner.records import filter_by_score
from healthner.text.normalization import mask_html_escapes
from healthner.text.tag_schemes import iter_tag_spans, list_tags

SPLITTER = CompoundSplitter(["asma", "cancer", "cancerdemama"], ["plasma"])


def enumerate_span_probabilities(tags, logits, transitions):
    weights = Counter()
    for path in product(range(len(tags)), repeat=len(logits)) if len(logits) else ():
        score = sum(float(transitions.matrix[pair]) for pair in pairwise(path)) + logits[range(len(path)), path].sum()
        weight = np.exp(score + float(transitions.start[path[0]]) + float(transitions.end[path[-1]]))
        for key in ("total", *iter_tag_spans([tags[tag_id] for tag_id in path])):
            weights[key] += weight
    total = weights.pop("total", 1)
    return {span: weight / total for span, weight in weights.items()}


def find_character_candidates(decoder, logits):
    """Each token is one character."""
    offsets = [[(index, index + 1) for index in range(len(rows))] for rows in logits]
    return decoder.find_candidates(["x" * len(rows) for rows in logits], offsets, logits)


@pytest.mark.parametrize("tags", [list_tags(["A"]), list_tags(["A", "B"], "iob2")], ids=["bioes", "iob2"])
@given(seed=st.integers(0, 10_000), lengths=st.lists(st.integers(0, 4), min_size=1, max_size=3))
def test_span_probabilities_equal_brute_force(tags, seed, lengths):
    rng = np.random.default_rng(seed)
    transitions = Transitions(rng.normal(size=(5, 5)), rng.normal(size=5), rng.normal(size=5))
    logits = [2 * rng.normal(size=(length, 5)) for length in lengths]
    for rows, spans in zip(
        logits, find_character_candidates(Decoder(tags, transitions=transitions), logits), strict=True
    ):
        expected = enumerate_span_probabilities(tags, rows, transitions + build_constraints(tags))
        actual = {(span.start, span.end, span.label): span.score for span in spans}
        assert actual == {
            span: pytest.approx(probability, abs=2e-4)
            for span, probability in expected.items()
            if probability >= MIN_CANDIDATE_PROBABILITY
        }


def test_long_text_with_extreme_logits_has_finite_probabilities():
    logits = np.full((3000, 5), -1e4, np.float32)
    logits[:, 2] = 1e4  # I-A, which can neither start nor end a text
    (spans,) = find_character_candidates(Decoder(list_tags(["A"])), [logits])
    assert [(span.start, span.end, span.score) for span in spans] == [(0, 3000, 1.0)]


@pytest.mark.parametrize("runtime", ["auto", "exact"])
def test_transformer_candidates_include_its_spans(transformer_model, runtime):
    tagger, texts = Tagger.from_pretrained(transformer_model, runtime), [record.text for record in TINY_SET]
    assert [filter_by_score(spans, 0.5) for spans in tagger.find_candidates(texts)] == tagger(texts)


def test_candidates_include_spans_that_are_nearly_predicted(crf_model):
    tagger, text = Tagger.from_pretrained(crf_model), "my chronic asthma attack is back \ud83d"
    (candidates,) = tagger.find_candidates([text])
    assert set(tagger(text)) < set(candidates)
    assert all(span.text == text[span.start : span.end] for span in candidates)
    assert tagger.find_candidates([]) == []
    with pytest.raises(TypeError, match="list"):
        tagger.find_candidates(text)


def test_teacher_targets_sum_the_probabilities_of_overlapping_candidates():
    candidates = [Span(0, 4, "A", score=0.5), Span(0, 9, "A", score=0.25)]
    targets = _sum_tag_probabilities(list_tags(["A"]), [(0, 4), (5, 9), (10, 12)], candidates)
    assert targets.tolist() == [[0.25, 0.25, 0, 0, 0.5], [0.75, 0, 0, 0.25, 0], [1, 0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#retocáncerdemamahoy", ["#", "reto", "cáncerdemama", "hoy"]),
        ("@STOPASMA", ["@", "STOP", "ASMA"]),
        ("#plasma", ["#", "plasma"]),
        ("un fantasma", ["un", "fantasma"]),
    ],
)
def test_compound_is_split_around_its_longest_term(text, expected):
    assert [token.strip() for token in SPLITTER.split_text(text)] == expected


@given(st.lists(st.sampled_from(["#", " ", "asma", "ß", "ﬁ", "e\u0301", "İ", "Cáncer", "x", "\n"])).map("".join))
def test_split_tokens_concatenate_to_the_text(text):
    assert "".join(SPLITTER.split_text(f"{text}.")) == f" {text}."


def test_crf_finds_a_training_mention_inside_an_unseen_lower_case_hashtag():
    texts = ["tengo [dravet](D)", "el [dravet](D) hoy", "#reto[asma](D) ya", "#stop[asma](D)", "#feliz lunes", "el sol"]
    run_cli(
        "train", "crf", "--train_file", save_records("a.jsonl", parse_annotated_texts(texts)), "--output_dir", "out"
    )
    assert get_offsets(Tagger.from_pretrained("out")("#luchadravet")) == [(6, 12)]


def test_crf_logits_are_the_sums_of_its_training_features(crf_model):
    crf = locate_model(crf_model).load_predictor("exact")
    texts = ["so tired of my asthma #worldasthmaday @flu_watch", "", "#flu &amp; sore throat\nhttps://t.co/a"]
    for text, logits in zip(texts, crf._compute_logits(texts)[1], strict=True):
        expected = [
            [sum(crf._weights["features"].get(name, {}).get(tag, 0) for name in names) for tag in crf._tags]
            for names in extract_sequence_features(crf._splitter.split_text(mask_html_escapes(text)))
        ]
        assert logits.ravel().tolist() == pytest.approx(np.ravel(expected).tolist(), abs=1e-4)
