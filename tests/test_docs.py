import csv
import io
import re
import shlex
import shutil
import sys
from itertools import chain
from pathlib import Path

import pytest
from helpers import ROOT, read_json, run_cli, run_subprocess, write_file
from vocabularies import serve_vocabularies

import healthner
from healthner.cli.main import parse_command
from healthner.training.arguments import parse_training_flags

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS_BY_SCRIPT = {"run_ner.py": "train", "augment.py": "augment"} | {
    f"dataset_scripts/{name}.py": f"dataset {name}" for name in ("socialdisner", "mets_cov", "bear", "augmented")
}
# These commands need a corpus, an LLM, the Hub, a download or a user, so they are only parsed.
PARSE_ONLY = re.compile(r"socialdisner|mets-cov|bear|english|--llm|--augmented_file|me/|d4data/|^demo")
# A transformer trains for one step, and the CRF replaces it in later commands.
ONE_STEP_FLAGS = ("--max_steps", 1, "--output_dir", "out/one-step")


def extract_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def iter_commands(page):
    """Yield the arguments of each `healthner` command, or of its equivalent script."""
    for line in "".join(extract_code_blocks(page, "sh")).replace("\\\n", "").splitlines():
        argv = shlex.split(line, comments=True)
        index = next((index for index, argument in enumerate(argv) if argument in COMMANDS_BY_SCRIPT), None)
        if index is not None and "..." not in argv:
            yield [*COMMANDS_BY_SCRIPT[argv[index]].split(), *argv[index + 1 :]]
        elif argv[:1] == ["healthner"]:
            yield argv[1:]


def test_each_command_parses():
    commands = [argv for page in PAGES for argv in iter_commands(page)]
    assert len(commands) > 15
    for argv in commands:
        command = parse_command(argv)
        assert command.func.__name__.startswith(f"run_{argv[0]}")
        if argv[0] == "train":
            parse_training_flags(command.keywords["extra_flags"])


@pytest.mark.slow
@pytest.mark.network
def test_commands_that_need_no_corpus_run(crf_model, small_sample, capsys):
    shutil.copytree(small_sample, "sample")  # a directory takes precedence over the embedded sample
    shutil.copytree(crf_model, "out/demo")
    write_file("tweets.csv", "id,created_at,text\n1,2021-03-01,my asthma is back\n2,2021-03-09,a fine day\n")
    for page in ("training", "tagging", "systems", "formats"):
        for argv in iter_commands(ROOT / f"docs/{page}.md"):
            if not PARSE_ONLY.search(" ".join(argv)):
                run_cli(*argv, *(ONE_STEP_FLAGS if {"--model_name_or_path", "demo"} & set(argv) else ()))
    exec(extract_code_blocks(ROOT / "docs/tagging.md", "python")[0])
    output = capsys.readouterr().out
    assert "text='headache'" in output
    assert "spans that the tokenizer cannot express" in output
    assert healthner.read_records("tagged.jsonl")[0].spans[0].text == "asthma"
    assert read_json("out/one-step/healthner.json")["run"]["settings"]["steps"] == 1
    assert len(healthner.read_records("sample.conll")) == 80
    assert "| crf " in Path("out/comparison/comparison.md").read_text()
    assert read_json("out/crf/scores.json")["test"]["strict"]["f1"] > 0.3
    assert "<html" in Path("report.html").read_text()


@pytest.mark.slow
def test_tutorial_and_the_pages_after_it_run(crf_model, transformer_model, monkeypatch, capsys):
    shutil.copytree(crf_model, "out/demo")
    variables, tutorial = {}, (ROOT / "docs/tutorial.md").read_text()
    with serve_vocabularies(monkeypatch):
        for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", tutorial, re.DOTALL | re.MULTILINE):
            if language == "python":
                exec(code, variables)
            for line in code.splitlines() * (language == "sh"):
                run_cli(*shlex.split(line)[1:])
        rows = [row for row in csv.DictReader(io.StringIO(Path("fever.csv").read_text())) if row["concept_id"]]
        assert [(row["period"], row["term"]) for row in rows if row["alert"] == "true"] == [("2024-05-06", "Fever")]
        weekly_rows = csv.DictReader(io.StringIO(Path("weekly.csv").read_text()))
        assert {row["period"] for row in weekly_rows if row["partial"] == "true"} == {"2024-05-27"}
        assert Path("fever.pdf").read_bytes().startswith(b"%PDF")
        assert "post-level PPV" in capsys.readouterr().out and "Most frequent errors" in Path("errors.html").read_text()

        write_file("terms.csv", "name,term\nasthma attack,asthma\n")
        shutil.copy("reviewed.json", "corrected.json")
        commands = (iter_commands(ROOT / f"docs/{page}.md") for page in ("enrichment", "counts", "validation"))
        for argv in chain.from_iterable(commands):
            if argv[0] == "train":
                run_cli(*argv, "--model_name_or_path", transformer_model, "--max_steps", 1, "--do_train")
            elif not ("--output" in argv and Path(argv[argv.index("--output") + 1]).exists()):
                run_cli(*argv)
    assert "asthma attack" in Path("own.jsonl").read_text() and "Acetaminophen" in Path("monthly.pairs.csv").read_text()
    assert len(read_json("uncertain.json")) == 100 and Path("out/mine/healthner.json").exists()


@pytest.mark.slow
def test_python_api_page_runs(small_sample):
    shutil.copytree(small_sample, "sample")
    variables = {}
    exec("\n".join(extract_code_blocks(ROOT / "docs/python.md", "python")), variables)
    assert variables["scores"].strict == variables["training"].scores["test"].strict
    assert variables["metric_scores"]["strict"]["f1"] == variables["scores"].strict.f1 > 0.3
    assert variables["tagging"].record_count == 80
    assert [(str(row.period), row.tweets) for row in variables["counts"].rows if row.term == "asthma"] == [
        ("2021-03-01", 2),
        ("2021-03-08", 1),
    ]
    assert (variables["span"].concept_id, variables["span"].experiencer) == ("J45", "self")
    assert len(variables["generation"].instances) == 50
    assert variables["tagged"][0]["mentions"] == ["asthma"]


def test_python_api_page_lists_each_export_and_error():
    text = (ROOT / "docs/python.md").read_text()
    error_names = [name for name, value in vars(healthner.errors).items() if name.endswith("Error")]
    assert [name for name in (*healthner.__all__, *error_names) if f"`{name}" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_resolves(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@pytest.mark.slow
def test_benchmarks_import_without_running():
    # Flair and medspaCy have environments of their own.
    names = [
        path.stem for path in (ROOT / "benchmarks").glob("*.py") if path.stem not in ("flair_peer", "medspacy_peer")
    ]
    code = f"import {', '.join(names)}"
    assert run_subprocess([sys.executable, "-B", "-c", code], cwd=ROOT / "benchmarks") == ""
