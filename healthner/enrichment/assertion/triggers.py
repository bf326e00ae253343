"""The triggers of each language, from an editable YAML file, and their matching in a list of tokens."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import filterfalse, product
from pathlib import Path
from typing import Any

import yaml

from healthner.enrichment.assertion.tokens import CONDITION_TOKEN, MENTION_TOKEN, split_tokens
from healthner.errors import RecipeError, get_first_line
from healthner.formats.input_file import read_text
from healthner.records import Assertion, Experiencer

DEFAULT_TRIGGERS_FILE = Path(__file__).with_name("triggers.yaml")
_MAX_PHRASES_PER_PATTERN = 10_000


class Scope(Enum):
    """How far after a trigger a mention may be."""

    ADJACENT = auto()
    PHRASE = auto()
    CLAUSE = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Cue:
    """The roles of a phrase. A word that no pattern matches has none."""

    # The assertion that it gives the mentions after it, within `scope`, and the mention before it.
    forward: Assertion | None = None
    scope: Scope = Scope.CLAUSE
    backward: Assertion | None = None
    needs_condition: bool = False
    experiencer: Experiencer | None = None
    is_mention: bool = False
    ends_clause: bool = False
    ends_phrase: bool = False
    is_separator: bool = False
    is_disjunction: bool = False
    is_determiner: bool = False
    is_comparison: bool = False
    is_head: bool = False
    is_predicate: bool = False
    is_linking: bool = False


WORD, CONDITION, MENTION = Cue(), Cue(is_mention=True), Cue(is_mention=True)
SENTENCE_END = Cue(ends_clause=True)
# The fields that each list of the file sets. triggers.yaml describes them.
_ROLES: dict[str, dict[str, Any]] = {
    **{
        f"{assertion}_{scope.name.lower()}": {"forward": assertion, "scope": scope}
        for assertion in ("negated", "uncertain")
        for scope in Scope
    },
    "negated_backward": {"backward": "negated"},
    "negated_backward_condition": {"backward": "negated", "needs_condition": True},
    "uncertain_backward": {"backward": "uncertain"},
    "pseudo_triggers": {"ends_clause": True},
    "clause_terminators": {"ends_clause": True},
    "phrase_terminators": {"ends_phrase": True},
    "separators": {"is_separator": True},
    "disjunctions": {"is_separator": True, "is_disjunction": True},
    "determiners": {"is_determiner": True},
    "comparisons": {"is_comparison": True},
    "heads": {"is_head": True},
    "predicates": {"is_predicate": True, "ends_phrase": True},
    "linking_words": {"is_linking": True},
    "self": {"experiencer": "self"},
    "other": {"experiencer": "other"},
    "unspecified": {"experiencer": "unspecified"},
}
_SETTINGS = ("ignored_words", "max_modifiers")


class Triggers:
    """The triggers of one language."""

    def __init__(self, cues: dict[tuple[str, ...], Cue], ignored_words: set[str], max_modifiers: int) -> None:
        self.max_modifiers, self._ignored_words = max_modifiers, ignored_words
        self.words = {word for phrase in cues for word in phrase if word.isalpha()} | ignored_words
        built_in = dict.fromkeys(".!?¡¿;|", SENTENCE_END) | {CONDITION_TOKEN: CONDITION, MENTION_TOKEN: MENTION}
        # A trie by token. The key "" has the cue of the phrase that ends at a node.
        self._trie: dict[str, Any] = {token: {"": cue} for token, cue in built_in.items()}
        for phrase, cue in cues.items():
            node = self._trie
            for token in phrase:
                node = node.setdefault(token, {})
            node[""] = cue

    def find_cues(self, tokens: list[str]) -> list[Cue]:
        """Replace each longest matching phrase with its cue. A SENTENCE_END is added at both ends."""
        tokens = list(filterfalse(self._ignored_words.__contains__, tokens))
        nodes, cues, next_index = list(map(self._trie.get, tokens)), [SENTENCE_END], 0
        tokens.append("\0\0")  # in no phrase, so it ends each walk of the trie
        for index, node in enumerate(nodes):
            if index < next_index:
                continue
            # Any other symbol, such as an emoji, ends a sentence.
            cue = WORD if tokens[index][0].isalnum() else SENTENCE_END
            while node:
                index += 1
                if "" in node:
                    cue, next_index = node[""], index
                node = node.get(tokens[index])
            cues.append(cue)
        cues.append(SENTENCE_END)
        return cues


def read_triggers(path: Path) -> dict[str, Triggers]:
    """Return the triggers of each language code, in the order of the file."""
    try:
        # This loader keeps `no` and `on` as strings.
        languages = yaml.load(read_text(path), yaml.BaseLoader)
    except yaml.YAMLError as error:
        line = f", line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise _make_error(f"{path}{line}", getattr(error, "problem", None) or get_first_line(error)) from None
    if not (languages and isinstance(languages, dict) and all(isinstance(item, dict) for item in languages.values())):
        raise _make_error(path, "it must map each language code to its lists of patterns")
    return {code: _parse_language(lists, f"{path}, under {code}") for code, lists in languages.items()}


def _parse_language(lists: dict[str, Any], location: str) -> Triggers:
    if unknown_keys := [key for key in lists if key not in (*_ROLES, *_SETTINGS)]:
        raise _make_error(location, f"the key {unknown_keys[0]!r} is not one of {', '.join((*_ROLES, *_SETTINGS))}")
    if not str(max_modifiers := lists.get("max_modifiers", 2)).isdecimal():
        raise _make_error(location, f"max_modifiers is {max_modifiers!r}, and not an integer")
    ignored_words = {word for words in _iter_phrases(lists, "ignored_words", location) for word in words}
    cues: dict[tuple[str, ...], Cue] = {}
    for role, values in _ROLES.items():
        for words in _iter_phrases(lists, role, location):
            if phrase := tuple(word for word in words if word not in ignored_words):
                cues[phrase] = replace(cues.get(phrase, WORD), **values)
    for phrase, cue in cues.items():  # `no tengo` hides `tengo`, so it takes its experiencer
        experiencers = (cues.get((word,), WORD).experiencer for word in reversed(phrase))
        if not cue.experiencer and (experiencer := next(filter(None, experiencers), None)):
            cues[phrase] = replace(cue, experiencer=experiencer)
    return Triggers(cues, ignored_words, int(max_modifiers))


def _iter_phrases(lists: dict[str, Any], key: str, location: str) -> Iterator[list[str]]:
    """Expand each `(a|b)` of each pattern. A lone parenthesis is a token."""
    patterns = lists.get(key) or []
    if not isinstance(patterns, list) or not all(isinstance(pattern, str) for pattern in patterns):
        raise _make_error(location, f"{key} is not a list of patterns")
    for pattern in patterns:
        parts = re.split(r"\(([^()]*)\)", pattern)
        if len(pattern) > 1 and re.search(r"[()|]", "".join(parts[::2])):
            raise _make_error(location, f"the pattern {pattern!r} has nested parentheses, or a | outside them")
        choices = product(*(part.split("|") for part in parts))
        for count, choice in enumerate(choices):
            if count == _MAX_PHRASES_PER_PATTERN:
                raise _make_error(location, f"the pattern {pattern!r} has over {count:,} combinations")
            yield split_tokens("".join(choice))


def _make_error(location: object, problem: str) -> RecipeError:
    return RecipeError(f"{location}: {problem}.\nCorrect it. The default triggers are in {DEFAULT_TRIGGERS_FILE}.")
