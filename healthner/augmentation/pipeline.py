"""A generation run, from the corpus to instances.jsonl."""

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from healthner.augmentation.context import Draft, EntitiesByLabel, GenerationContext
from healthner.augmentation.demonstrations import select_demonstrations
from healthner.augmentation.dry_run import RecordingClient, StageEstimate, estimate_stages
from healthner.augmentation.entity_generation import generate_descriptions, generate_entities
from healthner.augmentation.labeling.verifier import LabelVerifier
from healthner.augmentation.llm.cache import CACHE_FILE, ReplyCache
from healthner.augmentation.llm.client import ChatClient, ClientOptions, OpenAiClient
from healthner.augmentation.llm.prompts import PromptTemplates
from healthner.augmentation.llm_da import generate_da_instances
from healthner.augmentation.llm_eka import generate_eka_instances
from healthner.augmentation.llm_labeling import annotate_tweets
from healthner.augmentation.mention_replacement import generate_replacement_instances
from healthner.augmentation.options import GenerationOptions, LabelingOptions
from healthner.augmentation.report import GenerationReport, create_report
from healthner.augmentation.run_directory import (
    DEMONSTRATIONS_FILE,
    DESCRIPTIONS_FILE,
    ENTITIES_FILE,
    GenerationDirectory,
)
from healthner.augmentation.structured_replies import detect_schema_support
from healthner.augmentation.term_files import read_terms
from healthner.corpora.splits import Corpus, filter_unseen_records, load_corpus, read_unlabelled_records
from healthner.diagnostics import Diagnostics, log_diagnostics
from healthner.errors import GenerationError, InvalidOptionError
from healthner.formats.options import check_encoding
from healthner.options import check_minimum, create_options, get_option_names, warn_about_unused_options
from healthner.records import Record, collect_labels
from healthner.storage.recipes import load_recipe_options

logger = logging.getLogger(__name__)

_PLAIN_PROMPTS = {"classify", "instance", "extract"}
_STRUCTURED_PROMPTS = {"structured_classify", "structured_instance"}


@dataclass(frozen=True, kw_only=True)
class GenerationResult:
    """The outcome of `generate_instances`.

    Attributes:
        instances: The generated records. There may be fewer than `num_instances`. A dry run has none.
        instances_path: The file that contains them. None in a dry run.
        report: The content of report.json: rejections by reason, requests and tokens. None in a dry run.
        estimates: In a dry run, an example prompt and the estimated cost of each stage.
        diagnostics: Counts of what reading the corpus skipped or changed.
    """

    instances: list[Record] = field(default_factory=list, repr=False)
    instances_path: Path | None = None
    report: GenerationReport | None = None
    estimates: list[StageEstimate] = field(default_factory=list)
    diagnostics: Diagnostics


def generate_instances(recipe: str | Path | None = None, **options: Any) -> GenerationResult:
    """Generate labelled training tweets. After an interruption, the same call sends only the missing requests.

    Args:
        recipe: A YAML file of options, or the name of a packaged one, such as "augment/mets-cov".
        **options: The flags of `healthner augment`, which override the recipe. It needs `output_dir`; `dataset_name`
            or `train_file`; and, unless `method` is "swap", `llm` and `base_url`.

    Returns:
        The instances and a report. Pass `output_dir` as `augmented_file` to `train_model`.

    Raises:
        InvalidOptionError: An option is unknown, missing or invalid.
        RecipeError: The recipe or the prompts file is missing or malformed.
        SourceNotFoundError: The data does not exist.
        InvalidDataError: The data or an edited stage file is invalid.
        OutputExistsError: `output_dir` contains other results. For a different run, it is a `ResumeMismatchError`.
        LlmError: The server is unreachable, or rejects the key or the model.
        ModelError: `tagger`, or the encoder of the first tagger, cannot be loaded.
        GenerationError: No reply was usable, or `max_requests` was reached before the first tweet.
    """
    run_options = create_options(GenerationOptions, {**load_recipe_options(recipe, options), **options})
    _check_options(run_options)
    corpus = load_corpus(run_options, run_options.seed)
    log_diagnostics(corpus.diagnostics)
    labels = _resolve_domain_labels(run_options, corpus)
    tweets = _read_tweets_to_label(run_options, corpus) if run_options.method == "label" else []
    recorder = RecordingClient()
    context = _create_context(run_options, corpus, labels, recorder)
    directory = GenerationDirectory(run_options, corpus.train, labels, context.client.usage)
    with directory.open_run():
        verifier = None if run_options.dry_run or run_options.method == "swap" else LabelVerifier(context)
        context.uses_json_schema = _resolve_json_schema(context, directory.is_resumed)
        entities = _run_preparation_stages(context, directory, labels)
        if run_options.dry_run:
            with suppress(GenerationError):  # there are no replies, so no tweet is usable
                _run_method(context, entities, tweets)
            return GenerationResult(estimates=estimate_stages(context, recorder), diagnostics=corpus.diagnostics)
        if not (drafts := _run_method(context, entities, tweets)):
            reasons = context.format_rejections()
            raise GenerationError(f"No instance was generated ({reasons}).\nPass more data, or allow more requests.")
        instances = verifier.verify_drafts(drafts) if verifier else [draft.record for draft in drafts]
        report = create_report(context, len(instances))
        directory.save_results(instances, report)
    return GenerationResult(
        instances=instances, instances_path=directory.instances_path, report=report, diagnostics=corpus.diagnostics
    )


def _check_options(options: GenerationOptions) -> None:
    check_encoding("vocabulary_encoding", options.vocabulary_encoding)
    for name in ("num_instances", "entities_per_request", "entities_per_instance", "concurrency", "max_tokens"):
        check_minimum(name, getattr(options, name), 1)
    for name in ("timeout", "max_requests", "temperature"):
        check_minimum(name, getattr(options, name), 0)
    requirements = dict.fromkeys(
        get_option_names(ClientOptions, LabelingOptions), ("a --method that uses an LLM", options.method != "swap")
    )
    if options.method != "swap":
        requirements["tagger_labels"] = ("--tagger", bool(options.tagger))
        requirements["first_tagger_encoder"] = ("a first tagger", options.first_tagger and not options.tagger)
    requirements["vocabulary_encoding"] = ("a vocabulary", bool(options.vocabulary or options.terms_file))
    requirements["json_schema"] = ("--method eka", options.method == "eka")
    requirements |= dict.fromkeys(("terms_file", "extra_terms"), ("another --method", options.method != "da"))
    requirements["unlabelled_file"] = ("--method label", options.method == "label")
    warn_about_unused_options(options, requirements | {"shots_seed": ("--shots", bool(options.shots))})


def _resolve_domain_labels(options: GenerationOptions, corpus: Corpus) -> list[str]:
    labels = collect_labels(corpus.train)
    labels_by_option = {
        "domain_labels": options.domain_labels or (),
        "descriptions": options.descriptions or (),
        "extra_terms": (options.extra_terms or {}).values(),
    }
    for name, given_labels in labels_by_option.items():
        if unknown := ", ".join(sorted(set(given_labels).difference(labels))):
            message = (
                f"--{name} has the label {unknown}, which no training span has.\nChoose from: {', '.join(labels)}."
            )
            raise InvalidOptionError(message, name)
    return options.domain_labels or labels


def _read_tweets_to_label(options: GenerationOptions, corpus: Corpus) -> list[Record]:
    if options.unlabelled_file:
        return read_unlabelled_records(options.unlabelled_file, corpus, options.encoding, options.num_instances)
    if not corpus.unsampled:
        raise InvalidOptionError("--method label needs tweets to label.\nPass --unlabelled_file.", "unlabelled_file")
    return filter_unseen_records(corpus.unsampled, corpus, options.num_instances)


def _create_context(
    options: GenerationOptions, corpus: Corpus, labels: list[str], offline_client: ChatClient
) -> GenerationContext:
    uses_llm, client = options.method != "swap", offline_client
    if uses_llm and not options.dry_run:
        client = OpenAiClient(options, ReplyCache(options.output_dir / CACHE_FILE))
    language = options.language or "the examples' language"
    return GenerationContext(
        options=options,
        gold=corpus.train,
        descriptions={label: (options.descriptions or {}).get(label, "") for label in labels},
        prompts=PromptTemplates(options.prompts_file, topic=options.topic, language=language),
        client=client,
        llm=options.llm if uses_llm else None,
    )


def _resolve_json_schema(context: GenerationContext, is_resumed: bool) -> bool:
    """By default, a schema replaces the requests of `second_opinion`, unless the user wrote prompts for those."""
    options, prompt_names = context.options, context.prompts.overridden_names
    if options.method != "eka" or options.json_schema is not None:
        return options.method == "eka" and bool(options.json_schema)
    if not options.second_opinion or (prompt_names & _PLAIN_PROMPTS and not prompt_names & _STRUCTURED_PROMPTS):
        return False
    if not (is_supported := detect_schema_support(context.client, is_resumed)):
        logger.info("Using plain prompts, which need more requests than a server with JSON schemas.")
    return is_supported


def _run_preparation_stages(
    context: GenerationContext, directory: GenerationDirectory, labels: list[str]
) -> EntitiesByLabel:
    """Set the context's demonstrations and descriptions, and return the entities."""
    options = context.options
    if options.method != "swap":
        select = partial(select_demonstrations, context.gold, labels, options.seed)
        context.demonstrations = directory.load_or_create(DEMONSTRATIONS_FILE, select)
        context.descriptions |= directory.load_or_create(DESCRIPTIONS_FILE, partial(generate_descriptions, context))
    if options.method == "da":
        return {}
    return directory.load_or_create(ENTITIES_FILE, partial(_collect_entities, context, labels))


def _collect_entities(context: GenerationContext, labels: list[str]) -> EntitiesByLabel:
    options = context.options
    entities: EntitiesByLabel = {label: [] for label in labels}
    if options.terms_file:
        entities = read_terms(context, labels)
    if options.method == "eka":
        entities |= generate_entities(context, [label for label in labels if not entities[label]])
    for term, label in reversed((options.extra_terms or {}).items()):
        entities.setdefault(label, []).insert(0, term)
    return entities


def _run_method(context: GenerationContext, entities: EntitiesByLabel, tweets: list[Record]) -> list[Draft]:
    match context.options.method:
        case "eka":
            return generate_eka_instances(context, entities)
        case "da":
            return generate_da_instances(context)
        case "swap":
            return generate_replacement_instances(context, entities)
        case "label":
            return annotate_tweets(context, entities, tweets)
