from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from helpers import get_corpus_path, get_offsets, parse_annotated_text
from hypothesis import given
from hypothesis import strategies as st

from healthner import Span, read_records
from healthner.diagnostics import Diagnostic
from healthner.encoding.decoder import Decoder
from healthner.encoding.viterbi import Transitions, build_constraints, decode_viterbi
from healthner.encoding.windows import WindowEncoder, encode_tag_ids
from healthner.models.pretrained import load_tweet_tokenizer
from healthner.text.tag_schemes import encode_spans, iter_tag_spans, list_tags
from healthner.text.tokenization import split_words, split_words_with_separators, strip_separator

XLM_ROBERTA = "FacebookAI/xlm-roberta-base"
TOKENIZER_NAMES = ["google-bert/bert-base-uncased", "FacebookAI/roberta-base", XLM_ROBERTA]


@pytest.fixture(scope="module", params=[pytest.param(name, marks=pytest.mark.network) for name in TOKENIZER_NAMES])
def encoder(request):
    return WindowEncoder(load_tweet_tokenizer(request.param), 32)


def round_trip_spans(encoder, records, diagnostics=None, label="X"):
    """Return the spans that a perfect model would predict."""
    tags, batch = list_tags([label]), encoder.encode([record.text for record in records])
    windows = encoder.split_into_windows(batch, encode_tag_ids(records, batch.offsets, tags, diagnostics))
    return batch.decode([10 * np.eye(len(tags))[np.maximum(window, 0)] for window in windows], Decoder(tags))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tengo [asma](X)", [(6, 10)]),
        ("me\u200c duele: [migraña](X)", [(11, 18)]),
        ("flu &amp; [asthma](X)", [(10, 16)]),
        ("took [hydroxychloroquine](X)", [(5, 23)]),
        ("[asma](X), [gripe](X), [covid](X)", [(0, 4), (6, 11), (13, 18)]),
        ("#[asma](X)#[gripe](X)", [(1, 5), (6, 11)]),
        ("😷[gripe](X)", [(1, 6)]),
        ("[gripe](X)😷 https://t.co/aB3 [tos](X)\n\n[asma](X)", [(0, 5), (24, 27), (29, 33)]),
        ("#DiaMundialDel[Asma](X)", [(14, 18)]),
        ("[diabetes tipo 2](X). ([DM2](X))", [(0, 15), (18, 21)]),
        ("[</s> flu](X)", [(0, 8)]),
        ("ok " * 600 + "[dengue](X)", [(1800, 1806)]),
        ("", []),
        ("   ", []),
        ("\u200b", []),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_spans_round_trip(encoder, text, expected):
    record = parse_annotated_text(text)
    (spans,) = round_trip_spans(encoder, [record])
    assert get_offsets(spans) == expected
    assert [span.text for span in spans] == [record.text[start:end] for start, end in expected]


def test_spans_round_trip_across_window_boundaries(encoder):
    texts = ("ok " * prefix_length + "[chronic lower back pain](X)" + " ok" * 40 for prefix_length in range(70))
    records = list(map(parse_annotated_text, texts))
    assert round_trip_spans(encoder, records) == [record.spans for record in records]


@pytest.mark.parametrize("link", ["https://example.org/Flu-shot?a=1&amp;b", "www.flu.example", "example.org/flu/ou..."])
def test_link_is_one_word(encoder, link):
    expected, actual = encoder.encode([f"flu.pain/tos ({address}) ok" for address in ("https://t.co/a", link)]).windows
    assert actual == expected != encoder.encode(["http (http) ok"]).windows[0]


def test_span_inside_a_subword_is_preserved_or_counted(encoder):
    diagnostics = Counter()
    (spans,) = round_trip_spans(encoder, [parse_annotated_text("#vacuna[vph](X)")], diagnostics)
    assert diagnostics[Diagnostic.MISALIGNED_SPAN] == (get_offsets(spans) != [(7, 10)])


def test_shorter_of_two_overlapping_spans_is_counted(encoder):
    record, diagnostics = parse_annotated_text("[back pain](X)"), Counter()
    record.entities.append(Span(5, 9, "X"))
    assert get_offsets(round_trip_spans(encoder, [record], diagnostics)[0]) == [(0, 9)]
    assert +diagnostics == {Diagnostic.OVERLAPPING_SPAN: 1}


@given(st.text(st.sampled_from("aÁB9 \n\u200b\u0301#😷") | st.characters()))
def test_tokenizers_with_and_without_separators_agree(text):
    tokens = split_words_with_separators(text)
    assert f" {text}".startswith("".join(tokens))
    assert list(map(strip_separator, tokens)) == [text[start:end] for start, end in split_words(text)]


def test_adjacent_tags_give_three_spans():
    assert list(iter_tag_spans("B-X E-X S-X B-X I-X E-X".split())) == [(0, 2, "X"), (2, 3, "X"), (3, 6, "X")]


@pytest.mark.parametrize("scheme", ["iob2", "bioes", "bilou"])
def test_constraints_allow_exactly_the_sequences_that_encode_spans(scheme):
    tags, offsets = list_tags(["X", "Y"], scheme), [(0, 1), (1, 2), (2, 3)]
    constraints = build_constraints(tags)
    for path in product(range(len(tags)), repeat=len(offsets)):
        sequence = [tags[tag_id] for tag_id in path]
        is_canonical = encode_spans(offsets, [Span(*span) for span in iter_tag_spans(sequence)], scheme) == sequence
        score = (
            constraints.start[path[0]] + sum(map(constraints.matrix.item, pairwise(path))) + constraints.end[path[-1]]
        )
        assert (score == 0) == is_canonical, sequence


def test_viterbi_enforces_valid_transitions():
    tags, offsets = list_tags(["X"]), [[(0, 1), (1, 2), (2, 3)]]
    logits = [np.array([[0, 5, 0, 0, 0], [2, 0, 1.9, 0, 0], [0, 0, 0, 5, 0]], np.float32)]
    assert get_offsets(Decoder(tags).decode(["abc"], offsets, logits)[0]) == [(0, 3)]
    assert get_offsets(Decoder(tags, "argmax").decode(["abc"], offsets, logits)[0]) == [(0, 1), (2, 3)]


@given(st.integers(0, 10**6), st.lists(st.integers(0, 4), min_size=1, max_size=4))
def test_viterbi_equals_brute_force(seed, lengths):
    rng = np.random.default_rng(seed)
    transitions = Transitions(rng.normal(size=(3, 3)), rng.normal(size=3), rng.normal(size=3))
    logits = [rng.normal(size=(length, 3)).astype(np.float32) for length in lengths]

    def score_path(rows, path):
        score = sum(transitions.matrix[pair] for pair in pairwise(path)) + rows[range(len(path)), path].sum()
        return path and transitions.start[path[0]] + transitions.end[path[-1]] + score

    expected = [max(product(range(3), repeat=len(rows)), key=lambda path: score_path(rows, path)) for rows in logits]
    assert [tuple(path) for path in decode_viterbi(logits, transitions)] == expected


@pytest.mark.slow
@pytest.mark.network
def test_socialdisner_spans_round_trip_with_xlm_roberta():
    records, diagnostics = read_records(get_corpus_path("socialdisner/socialdisner.zip"), split="validation"), Counter()
    encoder = WindowEncoder(load_tweet_tokenizer(XLM_ROBERTA), 160)
    predictions = round_trip_spans(encoder, records, diagnostics, "ENFERMEDAD")
    preserved_count = sum(
        len(set(record.spans) & set(spans)) for record, spans in zip(records, predictions, strict=True)
    )
    print(f"{preserved_count} of 4252 spans are preserved; diagnostics: {dict(diagnostics)}")
    assert preserved_count >= 4203
    assert preserved_count + diagnostics.total() >= 4252
