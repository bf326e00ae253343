"""The series that each mention is counted in: that of its label, and that of its concept or its term."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import InvalidOptionError
from healthner.text.terms import compute_term_key
from healthner.trends.mention_table import MentionTable, MentionType
from healthner.trends.options import SelectionOptions

logger = logging.getLogger(__name__)


@dataclass
class Series:
    label: str
    # Empty for any mention of the label.
    term: str = ""
    concept_id: str = ""
    # The number of mentions with each lower-cased spelling.
    spellings: dict[str, int] = field(default_factory=lambda: defaultdict(int))


class Occurrences(NamedTuple):
    """An item for each series that each tweet mentions, sorted by series. Those of labels are the first series."""

    series: list[Series]
    series_indices: np.ndarray
    tweet_indices: np.ndarray
    # Whether the tweet has only negated mentions of the series.
    is_negated: np.ndarray
    is_counted: np.ndarray


class _SeriesKey(NamedTuple):
    label: str
    # A term's key, or a concept's id.
    term: str
    is_concept: bool


def list_occurrences(
    table: MentionTable, options: SelectionOptions, synonyms: Mapping[str, str], diagnostics: Diagnostics
) -> Occurrences:
    """`synonyms` has the name that each term is counted under, whatever its concept."""
    types, (type_indices, tweet_indices) = table.list_types(), table.get_mentions()
    _check_options(options, types, table.has_scores)
    names = {compute_term_key(name): name for name in synonyms.values()} | dict(synonyms)
    keys = [_compute_series_key(item, names, options.no_concepts) for item in types]
    is_selected = np.array(_select_types(types, keys, options), bool)
    frequencies = np.bincount(type_indices, minlength=len(types))
    diagnostics[Diagnostic.UNSELECTED_MENTION] += table.low_score_count + int(frequencies[~is_selected].sum())
    selected = [
        (types[i], keys[i], int(frequencies[i])) for i in np.flatnonzero(is_selected & (frequencies > 0)).tolist()
    ]
    series = _create_series(selected, names)
    indices = {key: index for index, key in enumerate(series)}

    is_kept = is_selected[type_indices]
    type_indices, tweet_indices = type_indices[is_kept], tweet_indices[is_kept]
    is_negated = np.array([item.assertion == "negated" for item in types], bool)[type_indices]
    # Sorted, a tweet's mention that is not negated precedes its negated ones of the same series.
    codes = []
    for series_keys in ([_SeriesKey(key.label, "", False) for key in keys], keys):
        series_indices = np.array([indices.get(key, 0) for key in series_keys], np.int64)[type_indices]
        codes.append(np.sort((series_indices * table.tweet_count + tweet_indices) * 2 + is_negated))
    pairs, is_negated = np.divmod(np.concatenate(codes), 2)
    is_first = np.diff(pairs, prepend=-1) != 0
    is_negated = is_negated[is_first].astype(bool)
    series_indices, tweet_indices = np.divmod(pairs[is_first], table.tweet_count)
    is_counted = ~is_negated | options.include_negated
    return Occurrences(list(series.values()), series_indices, tweet_indices, is_negated, is_counted)


def _check_options(options: SelectionOptions, types: Sequence[MentionType], has_scores: bool) -> None:
    if options.min_score is not None and types and not has_scores:
        raise InvalidOptionError("No span has a score, so --min_score has no effect.\nRemove it.", "min_score")
    for name, attribute in (("exclude_uncertain", "assertion"), ("experiencer", "experiencer")):
        if getattr(options, name) and types and not any(getattr(item, attribute) for item in types):
            raise InvalidOptionError(
                f"No span has an {attribute}, which --{name} needs.\nRun `healthner enrich`.", name
            )


def _compute_series_key(item: MentionType, names: Mapping[str, str], no_concepts: bool) -> _SeriesKey:
    has_concept = item.concept_id and not no_concepts
    term = "" if has_concept and not names else compute_term_key(item.text) or item.text
    concept_term = compute_term_key(str(item.concept_name)) if has_concept and item.concept_name and names else ""
    if name := names.get(term) or names.get(concept_term):
        return _SeriesKey(item.label, compute_term_key(name), False)
    return _SeriesKey(item.label, str(item.concept_id) if has_concept else term, bool(has_concept))


def _select_types(types: Sequence[MentionType], keys: Sequence[_SeriesKey], options: SelectionOptions) -> list[bool]:
    included, excluded = (_find_named_series(name, types, keys, options) for name in ("terms", "exclude_terms"))
    return [
        (not options.terms or key[1:] in included)
        and key[1:] not in excluded
        and not (options.exclude_uncertain and item.assertion == "uncertain")
        and (not options.experiencer or item.experiencer in options.experiencer)
        for item, key in zip(types, keys, strict=True)
    ]


def _find_named_series(
    option: str, types: Sequence[MentionType], keys: Sequence[_SeriesKey], options: SelectionOptions
) -> set[tuple[object, ...]]:
    """Return the keys, without their labels, of the series that `option` names. A spelling names its whole concept."""
    if not (terms := getattr(options, option)):
        return set()
    matches: dict[str, set[tuple[object, ...]]] = {compute_term_key(term) or term: set() for term in terms}
    for item, key in zip(types, keys, strict=True):
        for name in filter(None, (item.text, key.term, item.concept_id, item.concept_name)):
            matches.get(compute_term_key(str(name)) or str(name), set()).add(key[1:])
    if unmatched := [term for term in terms if not matches[compute_term_key(term) or term]]:
        logger.warning("No mention matches --%s %s.", option, ", ".join(map(repr, unmatched)))
    return set().union(*matches.values())


def _create_series(
    selected: Sequence[tuple[MentionType, _SeriesKey, int]], names: Mapping[str, str]
) -> dict[_SeriesKey, Series]:
    """A term is shown as its name in the synonyms, or else as its most frequent lower-cased spelling in any label."""
    labels = sorted({key.label for _, key, _ in selected}) or [""]
    series = {_SeriesKey(label, "", False): Series(label) for label in labels}
    series |= {key: Series(key.label) for key in sorted({key for _, key, _ in selected})}
    term_spellings: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for item, key, frequency in selected:
        spelling = " ".join(item.text.lower().lstrip("#").split()) or item.text
        series[key].spellings[spelling] += frequency
        if key.is_concept:
            series[key].concept_id, series[key].term = key.term, str(item.concept_name or key.term)
        else:
            term_spellings[key.term][spelling] += frequency
    for key, value in series.items():
        if key.term and not key.is_concept:
            spellings = term_spellings[key.term]
            value.term = names.get(key.term) or max(zip(spellings.values(), spellings, strict=True))[1]
    return series
