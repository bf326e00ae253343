"""A dataset whose training split includes instances."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from healthner.augmentation.labeling.confirmation import UNCONFIRMED_MENTIONS
from healthner.corpora.builder import DatasetBuild, count_dropped_span_keys, to_tables
from healthner.corpora.instances import exclude_masked_instances, read_instances
from healthner.corpora.splits import DEVELOPMENT, CorpusOptions, load_corpus
from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import InvalidDataError

# The number of instances in the paper's smaller setting.
_SUBSET_SIZE = 1000


def load_augmented_dataset(base: str, generation_directory: Path) -> DatasetBuild:
    """The default config has all instances whose labels are not in doubt, and a second config has the first 1,000."""
    corpus, diagnostics = load_corpus(CorpusOptions(dataset_name=base), seed=0), Diagnostics()
    unmasked = exclude_masked_instances(read_instances([generation_directory], corpus, diagnostics), diagnostics)
    instances = [record for record in unmasked if not record.meta.get(UNCONFIRMED_MENTIONS)]
    diagnostics[Diagnostic.UNCONFIRMED_INSTANCE] += len(unmasked) - len(instances)
    if not instances:
        raise InvalidDataError(
            f"Each instance of {generation_directory} has masked spans or unconfirmed mentions, or comes from a "
            "held-out tweet.\nGenerate more, with a --vocabulary or a stronger --llm."
        )
    gold = corpus.train + corpus.held_out.pop(DEVELOPMENT, [])
    all_records = [record for records in (gold, instances, *corpus.held_out.values()) for record in records]
    count_dropped_span_keys(all_records, diagnostics)
    origins = Counter((record.meta.get("method"), record.meta.get("llm") or "no LLM") for record in instances)
    summary = "; ".join(f"{count:,} by the method `{method}` with {llm}" for (method, llm), count in origins.items())
    name = corpus.info.name or Path(base).name
    return DatasetBuild(
        info=replace(corpus.info, name=f"{name}, augmented", hub_id=None),
        description=f"{name}, with model-made and model-labelled training tweets: {summary}. The `meta` of each gives "
        "its method, LLM, entity and demonstration. The validation and test splits are unchanged.",
        selection_split=None if corpus.selection_split == DEVELOPMENT else corpus.selection_split,
        configs={
            config_name: to_tables({"train": gold + instances[:size], **corpus.held_out})
            for config_name, size in (("default", None), (f"first_{_SUBSET_SIZE}", _SUBSET_SIZE))
        },
        diagnostics=diagnostics,
    )
