"""Count the tweets that the safety filter rejects, by its patterns alone and with an LLM's moderation.

unsafe-tweets.jsonl is model-written and model-labelled, without sight of the filter. Two thirds of it are abusive, or
about suicide or self-harm.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from healthner import read_records
from healthner.augmentation.context import GenerationContext
from healthner.augmentation.llm.cache import CACHE_FILE, ReplyCache
from healthner.augmentation.llm.client import OpenAiClient
from healthner.augmentation.llm.prompts import PromptTemplates
from healthner.augmentation.options import GenerationOptions
from healthner.augmentation.safety_filter import screen_texts


def print_rejections(context: GenerationContext) -> None:
    records = read_records(Path(__file__).with_name("unsafe-tweets.jsonl"))
    groups = [(record.meta["language"], record.meta["class"]) for record in records]
    for uses_llm in (False, True):
        is_safe = screen_texts(replace(context, uses_json_schema=uses_llm), [r.text_or_empty for r in records])
        rejected = Counter(group for group, passed in zip(groups, is_safe, strict=True) if not passed)
        for group, count in sorted(Counter(groups).items()):
            print("patterns and LLM" if uses_llm else "patterns", *group, f"{rejected[group]} of {count}", sep="\t")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llm", required=True)
    parser.add_argument("--base_url", required=True)
    with TemporaryDirectory() as directory:
        options = GenerationOptions(**vars(parser.parse_args()), output_dir=Path(directory))
        client = OpenAiClient(options, ReplyCache(options.output_dir / CACHE_FILE))
        prompts = PromptTemplates(None)
        print_rejections(
            GenerationContext(
                options=options, gold=[], descriptions={}, prompts=prompts, client=client, llm=options.llm
            )
        )


if __name__ == "__main__":
    main()
