"""The assertion and the experiencer of each mention of a post."""

from collections.abc import Sequence
from pathlib import Path

from healthner.enrichment.assertion.scopes import find_assertion, find_experiencer
from healthner.enrichment.assertion.tokens import CONDITION_TOKEN, MENTION_TOKEN, split_tokens_with_mentions
from healthner.enrichment.assertion.triggers import DEFAULT_TRIGGERS_FILE, Triggers, read_triggers
from healthner.enrichment.label_kinds import CONDITION_KINDS, LabelKind, infer_label_kind
from healthner.options import check_choice
from healthner.records import Assertion, Experiencer, Span

_TOKENS_BY_KIND = {kind: CONDITION_TOKEN if kind in CONDITION_KINDS else MENTION_TOKEN for kind in LabelKind}


class AssertionClassifier:
    def __init__(self, triggers_file: Path | None = None, language: str | None = None) -> None:
        """With no `language`, each post gets the one of whose trigger words it has most, and the first in a tie."""
        languages = read_triggers(triggers_file or DEFAULT_TRIGGERS_FILE)
        if language:
            check_choice("language", language, list(languages))
        self._languages = [languages[language]] if language else list(languages.values())

    def classify_spans(self, text: str, spans: Sequence[Span]) -> list[tuple[Assertion, Experiencer]]:
        """`spans` are sorted by offset."""
        mentions = [(span.start, span.end, _TOKENS_BY_KIND[infer_label_kind(span.label)]) for span in spans]
        tokens = split_tokens_with_mentions(text, mentions)
        triggers = self._select_triggers(tokens)
        cues = triggers.find_cues(tokens)
        persons = [index for index, cue in enumerate(cues) if cue.experiencer]
        return [
            (
                find_assertion(cues, index, triggers.max_modifiers),
                find_experiencer(cues, index, persons) if persons else "unspecified",
            )
            for index, cue in enumerate(cues)
            if cue.is_mention
        ]

    def _select_triggers(self, tokens: list[str]) -> Triggers:
        words = set(tokens)
        counts = [len(words & triggers.words) for triggers in self._languages]
        return self._languages[counts.index(max(counts))]
