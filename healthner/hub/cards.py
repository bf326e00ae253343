"""Model and dataset cards, rendered from a manifest. No card contains a user's tweet."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from healthner.storage.atomic import write_text
from healthner.storage.dataset_manifest import DatasetManifest
from healthner.storage.locations import get_asset_directory
from healthner.storage.model_manifest import DecodingConfig, ModelManifest, RunSummary, SplitRole, WidgetExample
from healthner.text.markdown import escape_markdown, format_code_block

CARD_FILE = "README.md"
# The default widget examples, by language.
WIDGET_TEXTS = {
    "en": [
        "Day 3 of the flu: fever, sore throat, and ibuprofen is not touching it 🤒",
        "Got my Moderna booster, because with my asthma I take no chances #WorldAsthmaDay",
    ],
    "es": [
        "Mi abuela convive con la diabetes tipo 2 y ahora también con artrosis 💙",
        "Hoy es el #DiaMundialDelAsma y yo en cama con gripe 😷",
    ],
}
_TASK = "token-classification"
_TAGS = ["healthner", "medical", "twitter"]
_SPACE_LINK_TEXT = "[Try this model in your browser.]"
_REPO_ID_IN_SNIPPET = re.compile(r"(model=|Tagger\.from_pretrained\(|load_dataset\(|evaluate\.load\()'[^']*'")


def render_template(name: str, /, **variables: object) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

    loader = FileSystemLoader(get_asset_directory("model_card"))
    environment = Environment(
        loader=loader,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        autoescape=select_autoescape(),
    )
    environment.filters |= {"python": repr, "markdown": escape_markdown, "code_block": format_code_block}
    return environment.get_template(name).render(**variables)


def _format_metadata(metadata: Any) -> str:
    return f"---\n{metadata.to_yaml()}\n---\n\n"


def _to_widget_entry(example: WidgetExample) -> dict[str, object]:
    """The Hub's card schema has no output type for spans, so each is a label with a score."""
    output = [
        {"label": f"{item['word']} ({item['entity_group']})", "score": item["score"]} for item in example["output"]
    ]
    return {"text": example["text"]} | ({"output": output} if output else {})


def render_model_metadata(run: RunSummary, config: DecodingConfig, repo_id: str) -> str:
    """Return the card's YAML block."""
    from huggingface_hub import EvalResult, ModelCardData

    dataset = run.dataset
    results = [
        EvalResult(
            task_type=_TASK,
            dataset_type=dataset.hub_id or dataset.name or "",
            dataset_name=dataset.name or "",
            dataset_split=split,
            metric_type=metric,
            metric_name=f"strict {metric}",
            metric_value=round(value, 4),
        )
        for split, scores in run.scores.items()
        if run.split_roles[split] == SplitRole.TEST
        for metric, value in asdict(scores.strict).items()
    ]
    metadata = ModelCardData(
        model_name=repo_id.rpartition("/")[2],
        language=dataset.language,
        license=run.license,
        base_model=run.base_model_id,
        datasets=[dataset.hub_id] if dataset.hub_id else None,
        library_name=config.library,
        pipeline_tag=_TASK,
        tags=_TAGS,
        eval_results=results or None,
        inference={"parameters": {"aggregation_strategy": config.aggregation_strategy}} if config.library else False,
        widget=list(map(_to_widget_entry, run.widget)) or None,
    )
    return _format_metadata(metadata)


def write_model_card(directory: Path, manifest: ModelManifest, repo_id: str) -> None:
    run, dataset = manifest.run, manifest.run.dataset
    example = run.widget[0]["text"] if run.widget else WIDGET_TEXTS["en"][0]
    content = render_template("model.md", repo=repo_id, model=manifest, run=run, dataset=dataset, example=example)
    write_text(directory / CARD_FILE, render_model_metadata(run, manifest, repo_id) + content)


def write_dataset_card(directory: Path, manifest: DatasetManifest, repo_id: str) -> None:
    from huggingface_hub import DatasetCardData

    configs: list[dict[str, object]] = [
        {"config_name": name, "data_files": [{"split": split, "path": path} for split, path in files.items()]}
        for name, files in manifest.configs.items()
    ]
    configs[0]["default"] = True
    metadata = DatasetCardData(
        pretty_name=manifest.name,
        language=manifest.language,
        license=manifest.license,
        task_categories=[_TASK],
        tags=_TAGS,
        configs=configs,
    )
    content = render_template("dataset.md", repo=repo_id, dataset=manifest)
    write_text(directory / CARD_FILE, _format_metadata(metadata) + content)


def update_card_repo_id(directory: Path, repo_id: str) -> None:
    """Replace the repository id in the card's code snippets, and preserve the user's edits to the card."""
    if (path := directory / CARD_FILE).exists():
        write_text(
            path, _REPO_ID_IN_SNIPPET.sub(lambda match: f"{match[1]}{repo_id!r}", path.read_text(encoding="utf-8"))
        )


def add_space_link(card: str, space_id: str) -> str:
    """Return `card` with a link to the Space under its title, in place of any earlier one."""
    line = f"{_SPACE_LINK_TEXT}(https://huggingface.co/spaces/{space_id})"
    lines = re.sub(rf"\n\n{re.escape(_SPACE_LINK_TEXT)}.*", "", card).split("\n")
    index = next((index + 1 for index, old in enumerate(lines) if old.startswith("# ")), len(lines))
    return "\n".join([*lines[:index], "", line, *lines[index:]])
