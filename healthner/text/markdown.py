"""Escaping of users' text, such as a label, for Markdown."""

import html
import re

from healthner.text.normalization import replace_control_characters

# An underscore inside a word is not emphasis.
_SPECIAL_CHARACTER = re.compile(r"[\\`*|~\[\]]|(?<![^\W_])_|_(?![^\W_])")


def escape_markdown(text: object) -> str:
    return html.escape(_SPECIAL_CHARACTER.sub(r"\\\g<0>", replace_control_characters(str(text))), quote=False)


def format_code_block(text: str, language: str) -> str:
    """The fence is longer than any run of backticks in `text`, which therefore cannot close it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.strip()}\n{fence}"
