"""The flags that several commands share."""

from typing import Annotated, Any

from healthner.formats.options import ReadOptions
from healthner.formats.registry import OUTPUT_FORMATS

ReadFlags = Annotated[Any, ReadOptions]
ModelArgument = Annotated[str, "a model directory or a Hub id"]
TaggedArgument = Annotated[list[str], "the output of `healthner tag` or `healthner enrich`"]
RevisionFlag = Annotated[str | None, "the branch, tag or commit of a Hub model"]
SplitFlag = Annotated[str | None, "the split of a dataset"]
FormatFlag = Annotated[str | None, "the output format (default: from the suffix)", OUTPUT_FORMATS]
OverwriteFlag = Annotated[bool, "replace existing output"]
DropColumnsFlag = Annotated[list[str] | None, "columns or dotted paths to leave out, such as author fields"]
JsonFlag = Annotated[bool, "print JSON"]
