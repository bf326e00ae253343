"""The assertion and the experiencer of one mention, from the cues around it.

In ConText, a trigger's scope runs to the end of the sentence. Posts have long sentences and few full stops, so here
most triggers reach only the noun phrase after them, and the other items of its list.
"""

from bisect import bisect
from collections.abc import Sequence
from itertools import dropwhile
from operator import attrgetter

from healthner.enrichment.assertion.triggers import CONDITION, SENTENCE_END, Cue, Scope
from healthner.records import Assertion, Experiencer

# The number of cues that are searched on each side of a mention, which bounds the time for a very long text.
_WINDOW = 48
_MAX_ITEM_LENGTH, _MAX_LINKING_WORDS = 5, 5


def find_assertion(cues: Sequence[Cue], index: int, max_modifiers: int) -> Assertion:
    """`index` is the mention's. `max_modifiers` is the number of unknown words that may precede it in its phrase."""
    backward, previous = _find_backward_assertion(cues, index), cues[index - 1]
    if backward == previous.forward == "negated":  # "not cancer free"
        return "present"
    return backward or _find_forward_assertion(cues, index, max_modifiers) or "present"


def _find_backward_assertion(cues: Sequence[Cue], index: int) -> Assertion | None:
    """The trigger may follow further items of the mention's list, and linking words: "flu or covid test was neg"."""
    mention, end = cues[index], index + _WINDOW
    while index < end and cues[index + 1].is_disjunction and cues[index + 2] is mention:
        index += 2
    for position in range(index + 1, index + 2 + _MAX_LINKING_WORDS):
        cue = cues[position]
        if cue.backward:
            has_own_mention = cue.forward and cues[position + 1].is_mention
            return None if has_own_mention or (cue.needs_condition and mention is not CONDITION) else cue.backward
        if not cue.is_linking:
            break
    return None


def _find_forward_assertion(cues: Sequence[Cue], index: int, max_modifiers: int) -> Assertion | None:
    for position in range(index - 1, max(-1, index - _WINDOW), -1):
        trigger = cues[position]
        if trigger.forward:
            return trigger.forward if _is_in_scope(cues, position, index, max_modifiers) else None
        if trigger.ends_clause:
            break
    return None


def _is_in_scope(cues: Sequence[Cue], trigger_index: int, index: int, max_modifiers: int) -> bool:
    trigger, following = cues[trigger_index], cues[index + 1]
    # "No flu vaccine" and "covid is not the flu" say nothing about a case of flu.
    if following.is_head or (trigger.is_comparison and cues[trigger_index - 1].is_mention):
        return False
    items: list[list[Cue]] = [[]]
    separators = []
    for cue in cues[trigger_index + 1 : index]:
        if cue.is_separator:
            separators.append(cue)
            items.append([])
        else:
            items[-1].append(cue)
    if separators and not separators[-1].is_disjunction:
        # "No, it's flu", "no fever, cough is worse" and "no fever and a cough" start a new statement.
        starts_statement = not items[0] or following.is_predicate or (items[-1] and items[-1][0].is_determiner)
        if starts_statement or _is_repeated(cues, trigger_index):
            return False
    if trigger.scope is Scope.CLAUSE:
        return True
    first_limit = 0 if trigger.scope is Scope.ADJACENT else max_modifiers
    if not separators:
        return _is_noun_phrase(items[0], first_limit)
    if not _is_noun_phrase(items[-1], max_modifiers) or not all(map(_can_be_item, items[:-1])):
        return False
    if any(cue.is_mention for cue in items[0]):
        return _is_noun_phrase(items[0], first_limit)
    # Without "or", the first item must be a mention too: "no sleep, headache" negates no headache.
    return trigger.scope is Scope.PHRASE and _has_disjunction(cues, trigger_index, index)


def _is_noun_phrase(item: Sequence[Cue], max_modifiers: int) -> bool:
    """A determiner after other words starts another phrase: "no touch thermometer detects a fever"."""
    words = list(dropwhile(attrgetter("is_determiner"), item))
    modifier_count = sum(not cue.is_mention for cue in words)
    return modifier_count <= max_modifiers and not any(cue.ends_phrase or cue.is_determiner for cue in words)


def _can_be_item(item: Sequence[Cue]) -> bool:
    return len(item) <= _MAX_ITEM_LENGTH and not any(cue.is_predicate for cue in item)


def _is_repeated(cues: Sequence[Cue], trigger_index: int) -> bool:
    """In "no taste, no smell, fever", each negated item has its own trigger."""
    for position in range(trigger_index - 1, max(0, trigger_index - _MAX_ITEM_LENGTH - 1), -1):
        if cues[position].ends_clause or cues[position] is cues[trigger_index]:
            return cues[position] is cues[trigger_index]
    return False


def _has_disjunction(cues: Sequence[Cue], trigger_index: int, index: int) -> bool:
    for position in range(trigger_index + 1, index + _WINDOW):
        if cues[position].is_disjunction or cues[position].ends_clause:
            return cues[position].is_disjunction
    return False


def find_experiencer(cues: Sequence[Cue], index: int, person_indices: Sequence[int]) -> Experiencer:
    """Take the nearest person in the mention's sentence, before it or else after it, or else in an earlier sentence.

    `person_indices` are those of the cues that have an experiencer.
    """
    position = bisect(person_indices, index)
    before, after = person_indices[max(0, position - 1) : position], person_indices[position : position + 1]
    candidates = [candidate for candidate in (*before, *after) if abs(candidate - index) < _WINDOW]
    in_sentence = (i for i in candidates if SENTENCE_END not in cues[min(i, index) : max(i, index)])
    chosen = next(in_sentence, candidates[0] if candidates and candidates[0] < index else None)
    return (chosen and cues[chosen].experiencer) or "unspecified"
