import bz2
import csv
import gzip
import hashlib
import io
import os
import pickle
import zipfile
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest
from helpers import (
    capture_cli_error,
    capture_invalid_option,
    parse_annotated_text,
    parse_annotated_texts,
    run_cli,
    save_records,
    write_file,
    write_rows,
)
from servers.loopback import serve_loopback
from vocabularies import DISEASES_OBO, SPANISH_OBO, SYMPTOMS_OBO, serve_vocabularies

from healthner import enrich_records, read_records, write_records
from healthner.diagnostics import Diagnostic
from healthner.enrichment.linking import sources
from healthner.enrichment.linking.concept_table import read_aliases
from healthner.errors import InvalidDataError, InvalidRowError, OutputExistsError, SourceNotFoundError
from healthner.text.terms import compute_term_key


def link_mentions(mentions, label, **options):
    records = parse_annotated_texts(f"[{mention}]({label})" for mention in mentions)
    spans = [record.spans[0] for record in enrich_records(records, **options).records]
    return {mention: span.concept_id for mention, span in zip(mentions, spans, strict=True)}


@pytest.fixture
def ontologies():
    return [write_file("doid.obo.gz", gzip.compress(DISEASES_OBO.encode())), write_file("hp.obo", SYMPTOMS_OBO)]


def test_command_adds_attributes_and_keeps_other_keys(ontologies, capsys):
    span = {"start": 3, "end": 6, "label": "Disease", "text": "flu", "score": 0.98, "note": "a", "concept_id": "old"}
    place = {"start": 17, "end": 22, "label": "Location"}
    write_rows("in.jsonl", {"id": "1", "text": "no flu for me in Leeds", "entities": [span, place], "lang": "en"})
    run_cli("enrich", "in.jsonl", "--output", "out.jsonl", "--vocabulary", *ontologies)
    concept = {"concept_id": "DOID:8469", "concept_name": "influenza", "concept_score": 1.0}
    [record] = read_records("out.jsonl")
    assert record.to_dict()["entities"] == [span | concept | {"assertion": "negated", "experiencer": "self"}, place]
    assert record.meta == {"lang": "en"}
    assert capsys.readouterr().out.splitlines()[2].split() == ["Disease", "1", "1", "1", "0"]


def test_spellings_link_to_one_concept_or_none(ontologies):
    expected = {
        **dict.fromkeys(["COVID 19", "covid", "rona", "#Covid19", "mild covid"], "DOID:0080600"),
        **dict.fromkeys(["diabetes type 2", "Type II Diabetes", "type 2 diabetis"], "DOID:9352"),
        "type 1 diabetes": "DOID:9744",
        "hypertension": "DOID:10763",
        # A synonym in HPO moves to the Disease Ontology's concept of the same name.
        "migraine headache": "DOID:6364",
        "headaches": "HP:0002315",
        # An opposite, an obsolete term, a modifier, an ambiguous synonym, an abbreviation and other concepts.
        **dict.fromkeys(
            ["hypotension", "dropsy", "severe", "wasting", "OD", "no flu", "flu vaccine", "oral asthma", "😷"]
        ),
    }
    assert link_mentions(list(expected), "Disease", vocabulary=ontologies) == expected


def test_label_selects_the_vocabulary(ontologies, caplog):
    labels = {"Symptom": "HP:0002076", "ENFERMEDAD": "DOID:6364", "medC": "DOID:6364", "Drug": None, "PER": None}
    assert {label: link_mentions(["migraine"], label, vocabulary=ontologies)["migraine"] for label in labels} == labels
    assert [record.args for record in caplog.records] == [("Drug",)]


def test_threshold_applies(ontologies):
    mentions = ["influenza", "influensa", "OD"]
    assert [*link_mentions(mentions, "Disease", vocabulary=ontologies, min_concept_score=1).values()][1:] == [None] * 2
    assert all(link_mentions(mentions, "Disease", vocabulary=ontologies, min_concept_score=0).values())


@pytest.mark.parametrize(
    "content",
    [
        "concept_id,concept_name,terms\nD1,acetaminophen,Tylenol|paracetamol\nD2,ibuprofen,\n",
        "My drugs\n\nID;Name;Synonym\r\nD1;acetaminophen;Tylenol\r\nD1;;paracetamol\r\n;;\r\nD2;ibuprofen;\r\n",
        "\ufeffCode\tConcept\tAliases\tLabel\nD1\tacetaminophen\ttylenol; paracetamol\tdrug\nD2\tibuprofen\t\tDrug",
    ],
)
def test_table_as_users_save_it(content):
    expected = {"TYLENOL": "D1", "paracetamol 500mg": "D1", "ibuprofen": "D2", "aspirin": None}
    assert link_mentions(list(expected), "Drug", vocabulary=write_file("drugs.csv", content)) == expected


def test_table_has_an_encoding_of_its_own():
    table = write_file("terms.csv", "term,name\nmigraña,migraine\n".encode("cp1252"))
    with pytest.raises(InvalidRowError, match="line 2.* as --vocabulary_encoding"):
        link_mentions(["migraña"], "X", vocabulary=table)
    assert link_mentions(["migraña"], "X", vocabulary=table, vocabulary_encoding="cp1252") == {"migraña": "migraine"}


@pytest.mark.parametrize(
    ("name", "content", "error_class", "expected_text"),
    [
        ("a.obo", "[Term]\nid: A:1\nname: a\n\n[Term]\nid: A:2\nsynonym: b\n", InvalidRowError, "a.obo, line 7"),
        ("a.obo", "format-version: 1.2\n", InvalidDataError, "no [Term]"),
        ("a.obo.gz", gzip.compress(DISEASES_OBO.encode())[:-20], InvalidDataError, "truncated"),
        ("a.csv", "code,words\n1,a\n", InvalidDataError, "concept_name"),
        ("a.csv", "id,name\n1,\n", InvalidRowError, "a.csv, line 2"),
        ("a.csv", "id,name\n", InvalidDataError, "no concept"),
    ],
    ids=range(6),
)
def test_invalid_vocabulary_is_explained(tiny_file, name, content, error_class, expected_text):
    argv = ("enrich", tiny_file, "--output", "out.jsonl", "--vocabulary", write_file(name, content))
    assert expected_text in str(capture_cli_error(error_class, *argv))
    assert not Path("out.jsonl").exists()


def test_invalid_arguments_are_rejected(tiny_file):
    table = write_file("terms.csv", "name\nflu\n")
    argv = ("enrich", tiny_file, "--output", "out.jsonl", "--vocabulary")
    capture_cli_error(SourceNotFoundError, *argv, "missing.obo")
    capture_cli_error(OutputExistsError, "enrich", tiny_file, "--output", table, "--overwrite", "--vocabulary", table)
    assert capture_invalid_option(*argv) == "vocabulary"
    assert capture_invalid_option(*argv, table, "--min_concept_score", 2) == "min_concept_score"
    untagged = write_rows("a.jsonl", {"text": "flu"})
    assert "healthner tag" in str(capture_cli_error(InvalidRowError, "enrich", untagged, *argv[2:], table))


def test_default_vocabularies_are_downloaded_once_when_needed(monkeypatch):
    with serve_vocabularies(monkeypatch) as requests:
        assert link_mentions(["gripe", "died"], "Disease") == {"gripe": "DOID:8469", "died": "condition:death"}
        assert "/drugs.whl" not in requests
        assert link_mentions(["Tylenol", "meds"], "Drug") == {"Tylenol": "DrugBank:DB00316", "meds": None}
        expected = {"jab": "vaccine:unspecified", "flu shot": "vaccine:influenza"}
        assert link_mentions(list(expected), "Vaccine-related") == expected
        for file in Path(".cache/vocabularies").iterdir():
            file.write_bytes(file.read_bytes()[:50])
        [record] = enrich_records([parse_annotated_text("[hipertensión esencial](Disease)")]).records
        assert record.spans[0].concept_name == "hypertension"
        table = write_file("own.csv", "id,name\nOWN:1,flu\n")
        assert [*link_mentions(["flu", "covid"], "Disease", vocabulary=[table, "default"]).values()] == [
            "OWN:1",
            "DOID:0080600",
        ]
    assert sorted(requests) == ["/doid-es.obo", "/doid.obo", "/drugs.whl", "/hpo.whl"]


def test_download_with_another_checksum_is_refused(monkeypatch):
    with serve_loopback(lambda *request: (200, SPANISH_OBO.encode(), {})) as url:
        monkeypatch.setattr(sources, "DOWNLOADS", {"Disease": [sources.Download(f"{url}/doid.obo", "0" * 64)]})
        with pytest.raises(SourceNotFoundError, match="checksum(.|\n)*--vocabulary"):
            link_mentions(["flu"], "Disease")


def test_drug_dictionary_cannot_run_code(monkeypatch):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("drugs.pkl.bz2", bz2.compress(pickle.dumps(Path("a"))))
    with serve_loopback(lambda *request: (200, buffer.getvalue(), {})) as url:
        download = sources.Download(f"{url}/a.whl", hashlib.sha256(buffer.getvalue()).hexdigest(), "drugs.pkl.bz2")
        monkeypatch.setattr(sources, "DOWNLOADS", {"Drug": [download]})
        with pytest.raises(pickle.UnpicklingError, match="pathlib"):
            link_mentions(["advil"], "Drug")


@pytest.fixture
def enriched(ontologies):
    texts = [
        "@a no [flu](Disease), just [zzz](Symptom) in [Leeds](Location)",
        "a fine day",
        "[type 2 diabetes](Disease)",
    ]
    records = [parse_annotated_text(text, str(index), score=index) for index, text in enumerate(texts)]
    return enrich_records(records, vocabulary=ontologies).records


@pytest.mark.parametrize("format_name", ["jsonl", "json", "csv", "tsv", "xlsx", "parquet", "label-studio", "brat"])
def test_format_keeps_the_attributes(enriched, format_name):
    name = {"label-studio": "out.json", "brat": "out"}.get(format_name, f"out.{format_name}")
    assert not write_records(enriched, name, format=format_name).diagnostics[Diagnostic.DROPPED_SPAN_KEYS]
    expected = [[span.extra for span in record.spans] for record in enriched]
    assert [[span.extra for span in record.spans] for record in read_records(name)] == expected


def test_format_that_drops_the_attributes_counts_them(enriched):
    assert write_records(enriched, "out.jsonl", format="doccano").diagnostics == {Diagnostic.DROPPED_SPAN_KEYS: 3}


def test_mention_table_has_a_row_for_each_mention(enriched, capsys):
    for name in ("out.csv", "out.xlsx", "out.parquet"):
        run_cli("convert", save_records("in.jsonl", enriched), name, "--format", "mentions")
    assert capsys.readouterr().err.count(f"{Diagnostic.NO_SUBMISSION_ROW}: 1") == 3
    with Path("out.csv").open() as file:
        rows = list(csv.DictReader(file))
    header = "id start end label mention score concept_id concept_name concept_score assertion experiencer post_text"
    assert list(rows[0]) == [*header.split(), "meta_score"]
    mentions = ["flu", "zzz", "Leeds", "type 2 diabetes"]
    assert [row["post_text"][int(row["start"]) : int(row["end"])] for row in rows] == mentions
    table = pq.read_table("out.parquet").to_pydict()
    assert (table["start"][0], table["meta_score"]) == (6, [0, 0, 0, 2])
    assert table["concept_id"] == ["DOID:8469", None, None, "DOID:9352"]
    assert [row[4] for row in openpyxl.load_workbook("out.xlsx").active.values] == ["mention", *mentions]
    assert capture_invalid_option("convert", "in.jsonl", "out.jsonl", "--format", "mentions") == "output"


def test_tag_writes_a_mention_table(crf_model):
    tweets = write_file("in.txt", "my asthma is back\na fine day\n")
    run_cli("tag", crf_model, tweets, "--output", "out.tsv", "--format", "mentions")
    assert [line.split("\t")[:5] for line in Path("out.tsv").read_text().splitlines()[1:]] == [
        ["1", "3", "9", "Disease", "asthma"]
    ]


@pytest.mark.skipif("HEALTHNER_DATA" not in os.environ, reason="needs the real ontologies")
def test_each_condition_alias_names_a_real_concept():
    directory = Path(os.environ["HEALTHNER_DATA"], "vocabularies")
    opened = sources.open_vocabularies([directory / "doid.obo.gz", directory / "hp.obo.gz"], None)
    keys = {term.key for source in opened for term in source.load().terms}
    names = [name for name, _ in read_aliases(sources.ALIASES_FILE)]
    conditions = names[: names.index("Selective Serotonin Reuptake Inhibitors")]
    assert [name for name in conditions if compute_term_key(name) not in keys] == []
