from pathlib import Path
from typing import Annotated, Any

from healthner.augmentation.dataset import load_augmented_dataset
from healthner.cli.output import format_table, print_status
from healthner.corpora.bear import load_bear
from healthner.corpora.builder import DatasetBuild
from healthner.corpora.custom import CustomCorpusOptions, load_custom_corpus
from healthner.corpora.mets_cov import MISSING_IDS_FILE, load_mets_cov
from healthner.corpora.socialdisner import load_socialdisner
from healthner.formats.options import ReadOptions
from healthner.hub.datasets import BuildOptions, save_dataset
from healthner.options import select_options

BuildFlags = Annotated[Any, BuildOptions]


def run_dataset_socialdisner(
    *,
    source: Annotated[str | None, "the organisers' zip file, a directory of its files, or its URL"] = None,
    **options: BuildFlags,
) -> None:
    """Build SocialDisNER: Spanish tweets with disease mentions."""
    _save_and_print(load_socialdisner(source), BuildOptions(**options))


def run_dataset_mets_cov(
    *,
    source: Annotated[str | None, "a directory or URL with the authors' three files, or with .bioes files"] = None,
    tweets: Annotated[str | None, "the tweets' text: X API or twarc JSON, or a table"] = None,
    text_column: Annotated[str | None, "the text column of --tweets"] = None,
    id_column: Annotated[str | None, "the id column of --tweets"] = None,
    encoding: Annotated[str | None, "the encoding of --tweets (default: utf-8)"] = None,
    **options: BuildFlags,
) -> None:
    """Build METS-CoV: English COVID-19 tweets. Its authors publish labels but no text."""
    build = load_mets_cov(source, tweets, ReadOptions(text_column=text_column, id_column=id_column, encoding=encoding))
    _save_and_print(build, BuildOptions(**options))
    if missing_ids := build.extra_files.get(MISSING_IDS_FILE, "").split():
        path = options["output_dir"] / MISSING_IDS_FILE
        print_status(
            f"{len(missing_ids):,} tweets have no text. Their ids are in {path}. Fetch them with the X API's post "
            "lookup, if its terms permit your use. Save each response as a line, then pass that file as --tweets."
        )


def run_dataset_bear(
    *,
    source: Annotated[str | None, "the authors' zip file, its directory, its bear.jsonl, or its URL"] = None,
    **options: BuildFlags,
) -> None:
    """Build BEAR: English medical tweets. The config `typed` has Disease, Symptom, Drug and Vaccine-related."""
    _save_and_print(load_bear(source), BuildOptions(**options))


def run_dataset_augmented(
    *,
    base: Annotated[str, "the dataset that the instances were generated from"],
    generated: Annotated[Path, "the --output_dir of augment.py"],
    **options: BuildFlags,
) -> None:
    """Build a dataset whose training split includes instances: all, and in a second config the first 1,000."""
    _save_and_print(load_augmented_dataset(base, generated), BuildOptions(**options))


def run_dataset_custom(**options: Annotated[Any, BuildOptions, CustomCorpusOptions]) -> None:
    """Build a dataset from your own corpus, in any format that healthner reads."""
    build_options = BuildOptions(**select_options(BuildOptions, options))
    corpus_options = CustomCorpusOptions(**select_options(CustomCorpusOptions, options))
    _save_and_print(load_custom_corpus(corpus_options, build_options.output_dir), build_options)


def _save_and_print(build: DatasetBuild, options: BuildOptions) -> None:
    sizes = save_dataset(build, options).sizes
    rows = [[config, split, *size.values()] for config in sizes for split, size in sizes[config].items()]
    print(format_table(["config", "split", "tweets", "mentions"], rows))
