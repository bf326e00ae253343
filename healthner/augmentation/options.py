"""The settings of generation."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal


@dataclass
class ClientSettings:
    heading = "the LLM"

    llm: Annotated[str | None, "the model's name on the server"] = None
    base_url: Annotated[str | None, "an OpenAI-compatible server (default: OPENAI_BASE_URL)"] = None
    temperature: Annotated[float | None, "for writing entities and tweets (default: the server's)"] = None
    concurrency: Annotated[int, "requests at a time"] = 16
    timeout: Annotated[float, "seconds for one attempt at a request"] = 600
    max_requests: Annotated[int | None, "stop after sending this many; cached replies are free"] = None


@dataclass
class MethodSettings:
    heading = "the method"

    method: Literal["eka", "da", "swap", "label"] = "eka"
    num_instances: Annotated[int, "tweets to keep"] = 300
    seed: int = 42
    topic: Annotated[str, "what the tweets are about"] = "health"
    language: Annotated[str | None, "the tweets' language, by name (default: that of the examples)"] = None
    domain_labels: Annotated[list[str] | None, "the labels to generate (default: all)"] = None
    descriptions: Annotated[dict[str, str] | None, "LABEL=a short noun phrase (default: the LLM names it)"] = None
    entities_per_request: int = 30
    entities_per_instance: int = 2
    second_opinion: Annotated[bool, "have the LLM check each entity's label, and reread each tweet"] = True
    terms_file: Annotated[
        str | None, "take entities from this labelled data, and not from the LLM; `mets-cov` downloads its mentions"
    ] = None
    extra_terms: Annotated[dict[str, str] | None, "TERM=LABEL, for entities that must be known"] = None
    unlabelled_file: Annotated[str | None, "for `label` (default: the training tweets that --shots left)"] = None
    prompts_file: Annotated[Path | None, "a YAML file whose prompts replace ours of the same name"] = None
