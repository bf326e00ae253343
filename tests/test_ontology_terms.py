from helpers import capture_cli_error, get_mentions, read_instances, read_json, run_cli, write_file
from servers.llm import TERMS
from vocabularies import format_obo, serve_vocabularies

from healthner.errors import InvalidDataError

# TINY_SET mentions asthma and aspirin.
TREE = [
    ("1", "lung disease"),
    ("2", "asthma", "is_a: {}:1"),
    ("3", "emphysema", "is_a: {}:1"),
    ("40", "bone disease"),
    ("5", "rickets", "is_a: {}:40"),
    ("6", "dropsy", "is_a: {}:1", "is_obsolete: true"),
]
DRUG_TREE = [("7", "analgesic"), ("8", "aspirin", "is_a: {}:7"), ("9", "naproxen", "is_a: {}:7")]


def write_ontology(prefix, terms):
    rows = ((f"{prefix}:{number}", name, *(line.format(prefix) for line in lines)) for number, name, *lines in terms)
    return write_file("terms.obo", format_obo(*rows))


def test_concepts_near_the_gold_mentions_come_first(augment_argv):
    run_cli(*augment_argv, "--terms_file", write_ontology("DOID", TREE))
    entities = read_json("out/entities.json")
    assert entities["Disease"] == ["lung disease", "emphysema", "rickets", "bone disease"]
    assert ("emphysema", "Disease") in (mention for record in read_instances() for mention in get_mentions(record))
    # The LLM lists the entities of a label that the ontology lacks.
    assert sorted(entities["Drug"]) == sorted(TERMS["drug"])


def test_concept_of_an_unknown_kind_gets_the_label_of_the_nearest_mention(tiny_file):
    flags = ("--train_file", tiny_file, "--terms_file", write_ontology("MY", TREE + DRUG_TREE))
    run_cli("augment", "--method", "swap", *flags, "--output_dir", "out")
    expected = {"Disease": ["lung disease", "emphysema"], "Drug": ["analgesic", "naproxen"]}
    assert read_json("out/entities.json") == expected


def test_default_vocabularies_serve_each_label(augment_argv, llm, monkeypatch):
    with serve_vocabularies(monkeypatch):
        run_cli(*augment_argv, "--terms_file", "default")
    entities = read_json("out/entities.json")
    assert "migraine" in entities["Disease"] and "acetaminophen" in entities["Drug"]
    assert not any("You list terms" in str(request) for request in llm.requests)


def test_ontology_that_suits_no_label_is_an_error(augment_argv):
    error = capture_cli_error(InvalidDataError, *augment_argv, "--terms_file", write_ontology("VO", TREE))
    assert "no term for Disease, Drug" in str(error)
