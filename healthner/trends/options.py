"""The options that select and group the counted mentions."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from healthner.errors import InvalidOptionError
from healthner.options import check_range
from healthner.records import Experiencer


@dataclass(kw_only=True)
class SelectionOptions:
    help_heading = "which mentions are counted, and under which name"

    terms: Annotated[list[str] | None, "count only these: spellings, concept names or concept ids"] = None
    exclude_terms: Annotated[list[str] | None, "leave out these, likewise"] = None
    min_score: Annotated[float | None, "leave out spans with a lower score"] = None
    synonyms: Annotated[Path | None, "a table with the columns `term` and `name`"] = None
    no_concepts: Annotated[bool, "group enriched mentions by spelling"] = False
    include_negated: Annotated[bool, "count negated mentions too"] = False
    exclude_uncertain: Annotated[bool, "leave out uncertain mentions"] = False
    experiencer: Annotated[list[Experiencer] | None, "count only the mentions about these"] = None

    def __post_init__(self) -> None:
        check_range("min_score", self.min_score, 0, 1)
        for name in ("terms", "experiencer"):
            if getattr(self, name) == []:
                raise InvalidOptionError(f"--{name} has no value.\nPass one or more, or remove it.", name)
