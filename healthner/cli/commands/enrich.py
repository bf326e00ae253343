from dataclasses import astuple
from pathlib import Path
from typing import Annotated

from healthner.cli.flags import FormatFlag, OverwriteFlag, ReadFlags, SplitFlag, TaggedArgument
from healthner.cli.output import format_table, print_diagnostics, print_status
from healthner.enrichment.linking.linker import DEFAULT_MIN_CONCEPT_SCORE
from healthner.enrichment.linking.sources import DEFAULT_VOCABULARY
from healthner.enrichment.pipeline import enrich_records


def run_enrich(
    tagged: TaggedArgument,
    *,
    output: Annotated[Path, "the output file"],
    vocabulary: Annotated[
        list[str] | None, "OBO files or tables, in order of preference; `default` stands for the downloaded ones"
    ] = None,
    vocabulary_encoding: Annotated[str | None, "the encoding of those files (default: utf-8)"] = None,
    min_concept_score: Annotated[float, "leave a mention unlinked below this score"] = DEFAULT_MIN_CONCEPT_SCORE,
    language: Annotated[str | None, "the triggers' language: en or es (default: detected for each tweet)"] = None,
    triggers: Annotated[Path | None, "an edited copy of the packaged triggers.yaml"] = None,
    format: FormatFlag = None,
    split: SplitFlag = None,
    overwrite: OverwriteFlag = False,
    **read_options: ReadFlags,
) -> None:
    """Link each mention to a concept, and find whether it is negated or uncertain, and whom it is about."""
    result = enrich_records(
        tagged,
        output,
        vocabulary=DEFAULT_VOCABULARY if vocabulary is None else vocabulary,
        vocabulary_encoding=vocabulary_encoding,
        min_concept_score=min_concept_score,
        language=language,
        triggers=triggers,
        format=format,
        split=split,
        overwrite=overwrite,
        **read_options,
    )
    rows = [(label, *astuple(summary)) for label, summary in result.by_label.items()]
    print(format_table(["label", "mentions", "linked", "negated", "uncertain"], rows))
    print_diagnostics(result.diagnostics)
    print_status(f"Wrote {result.record_count:,} tweets to {output}")
