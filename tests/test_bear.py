import io
import json
import zipfile
from pathlib import Path

import pytest
from helpers import capture_cli_error, get_corpus_path, get_mentions, read_json, run_cli, write_file, write_rows
from hypothesis import given
from hypothesis import strategies as st
from servers.loopback import serve_loopback

from healthner import Tagger, read_records
from healthner.corpora import bear
from healthner.corpora.bear_archive import _parse_row
from healthner.diagnostics import Diagnostics
from healthner.errors import InvalidDataError, InvalidRowError, SourceNotFoundError

# The SHA-256 of each id, modulo 20, gives its split.
IDS = {"train": ("0", "2", "3"), "validation": ("13",), "test": ("1",)}
FOUR_LABELS = ["Disease", "Drug", "Symptom", "Vaccine-related"]


def create_row(tweet_id, text, *mentions):
    entities = {
        f"{index}-{index}": {"tag": tag, "begin": (start := text.index(mention)), "end": start + len(mention)}
        for index, (mention, tag) in enumerate(mentions)
    }
    return {"doc_id": tweet_id, "annotator": "aggregated", "doc_text": text, "entities": entities}


ROWS = [
    create_row(
        IDS["train"][0],
        "😷 sinusitis[NEWLINE][NEWLINE]and a throbbing elbow pain, so zorblaxin",
        ("sinusitis", "medC"),
        ("throbbing elbow pain", "medC"),
        ("zorblaxin", "treat_drug"),
    ),
    create_row(
        IDS["train"][1],
        "Moderna, a knee operation, the zoster vaccination, coronavirus and a mould",
        ("Moderna", "treat_drug"),
        ("knee operation", "treat_therapy"),
        ("zoster vaccination", "treat_therapy"),
        ("coronavirus", "pathogen"),
        ("mould", "pathogen"),
    ),
    create_row(IDS["train"][2], "nothing here")
    | {"entities": {"0-0": {}, "1-1": {"tag": "qol", "begin": 3, "end": 3}}},
    create_row(IDS["validation"][0], "two deaths", ("deaths", "medC")),
    create_row(IDS["test"][0], "my asthma", ("asthma", "medC")),
    create_row("repeat", "my asthma", ("asthma", "medC")),
]


def create_archive(rows=ROWS, member="bear-corpus/corpus/bear.jsonl"):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(member, "\n".join(map(json.dumps, rows)))
    return content.getvalue()


def build_dataset(source, output_directory="out"):
    run_cli("dataset", "bear", "--source", source, "--output_dir", output_directory)


def read_split(split, **options):
    return list(map(get_mentions, read_records("out", split=split, **options)))


def test_build_restores_line_breaks_and_counts_what_it_drops():
    build_dataset(write_file("bear.zip", create_archive()))
    assert {split: tuple(record.id for record in read_records("out", split=split)) for split in IDS} == IDS
    assert read_records("out", split="train")[0].text.startswith("😷 sinusitis\n\nand")
    assert read_split("train")[0] == [
        ("sinusitis", "medC"),
        ("throbbing elbow pain", "medC"),
        ("zorblaxin", "treat_drug"),
    ]
    losses = read_json("out/healthner.json")["losses"]
    assert losses == {"empty spans, dropped": 2, "tweets dropped because they repeat an earlier text": 1}
    assert "Wührl and Klinger" in Path("out/README.md").read_text()


def test_typed_config_has_the_four_types():
    build_dataset(write_rows("corpus/bear.jsonl", *ROWS))
    assert read_split("train", dataset_config_name="typed") == [
        [("sinusitis", "Disease"), ("throbbing elbow pain", "Symptom"), ("zorblaxin", "Drug")],
        [("Moderna", "Vaccine-related"), ("zoster vaccination", "Vaccine-related"), ("coronavirus", "Disease")],
        [],
    ]
    assert read_split("validation", dataset_config_name="typed") == [[("deaths", "Symptom")]]
    build_dataset(".", "from-directory")
    assert read_records("from-directory", split="train") == read_records("out", split="train")


@given(st.lists(st.sampled_from(["[NEWLINE]", "flu", " ", "😷", "[", "]", "\n"]), min_size=1, max_size=9), st.data())
def test_offsets_follow_the_restored_line_breaks(parts, data):
    first = data.draw(st.integers(0, len(parts) - 1))
    stop = data.draw(st.integers(first + 1, len(parts)))
    start, end = len("".join(parts[:first])), len("".join(parts[:stop]))
    if not (mention := "".join(parts[first:stop])).strip():
        return
    row = {"doc_id": "1", "doc_text": "".join(parts), "entities": {"0": {"tag": "X", "begin": start, "end": end}}}
    expected = mention.replace("[NEWLINE]", "\n").strip()
    assert get_mentions(_parse_row(row, Diagnostics())) == [(expected, "X")] * bool(expected)


@pytest.mark.parametrize(
    ("content", "error_class", "expected"),
    [
        (create_archive()[:200], InvalidDataError, "truncated"),
        (create_archive(member="other.jsonl"), InvalidDataError, "does not contain bear.jsonl"),
        (create_archive([]), InvalidDataError, "no tweets"),
        (create_archive([ROWS[0], {"id": "1", "text": "flu"}]), InvalidRowError, "bear.jsonl, line 2"),
        (create_archive([ROWS[0] | {"doc_text": "short"}]), InvalidRowError, "exceed"),
    ],
    ids=["truncated", "other member", "empty", "other keys", "offsets"],
)
def test_invalid_archive_is_an_error(content, error_class, expected):
    argv = ("dataset", "bear", "--source", write_file("bear.zip", content), "--output_dir", "out")
    assert expected in str(capture_cli_error(error_class, *argv))
    assert not Path("out").exists()


@pytest.mark.slow
def test_english_recipe_downloads_bear_once_and_has_a_student(encoders, monkeypatch):
    paths, flags = [], ("--model_name_or_path", encoders["bpe"], "--augmented_limit", 9, "--negative_share", 0)
    with serve_loopback(lambda method, path, *_: (paths.append(path), (200, create_archive(), {}))[1]) as url:
        monkeypatch.setattr(bear, "URL", f"{url}/bear.zip")
        run_cli("train", "english", *flags, "--output_dir", "english")
    small_flags = ("--teacher", "english", "--layers", 1, "--feed_forward_units", 64, "--remixes", 4)
    run_cli("train", "english:small", *flags, *small_flags, "--output_dir", "small")
    assert paths == ["/bear.zip"]
    assert Tagger.from_pretrained("small", runtime="exact").labels == FOUR_LABELS
    manifest = read_json("english/healthner.json")
    assert (manifest["labels"], manifest["run"]["settings"]["instances"]) == (FOUR_LABELS, 9)
    assert "cc-by-sa-4.0" in Path("english/README.md").read_text()


def test_failed_download_names_the_next_step(monkeypatch):
    with serve_loopback(lambda *_: (404, b"", {})) as url:
        monkeypatch.setattr(bear, "URL", f"{url}/bear.zip")
        error = capture_cli_error(SourceNotFoundError, "train", "english", "--output_dir", "out")
    assert "healthner dataset bear --source ZIP" in str(error)


def test_real_archive_matches_the_reference_split():
    build_dataset(get_corpus_path("bear/bear-corpus.zip"))
    for split in IDS:
        built = {record.id: get_mentions(record) for record in read_records("out", split=split)}
        for record in read_records(get_corpus_path(f"bear/{split}.jsonl")):
            assert built[record.id] == [
                (text.replace("[NEWLINE]", "\n"), label) for text, label in get_mentions(record)
            ]
