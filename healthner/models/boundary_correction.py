"""The IAI paper's three steps that trim a span of whitespace tokens to its mention."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from healthner.records import Span
from healthner.storage.atomic import read_json, write_json
from healthner.text.normalization import fold_case_and_accents
from healthner.text.tokenization import split_on_whitespace, split_words

if TYPE_CHECKING:
    from healthner.text.gazetteer import Gazetteer

_TERMS_FILE = "repair_terms.json"
# The words that surround a disease in a campaign's hashtag.
_HASHTAG_STOP_WORDS = frozenset(
    """
    a al apoyo asociacion awareness con contra cosa day de del dia el en es frente fuerza hablemos international
    internacional investigacion jornada juntos juntas la las lo los lucha mas mes mi month mundial nacional no para
    por prevencion que semana si sin sobre soy stop tengo todas todos un una vacuna vivir week world y yo
    """.split()  # noqa: SIM905
)


class BoundaryCorrector:
    """`steps` are values of `--repair`. `terms` are the gazetteer of the step `list`."""

    def __init__(self, steps: Sequence[str], terms: Sequence[str]) -> None:
        self.steps, self.terms = list(steps), list(terms)

    def save(self, directory: Path) -> None:
        write_json(directory / _TERMS_FILE, self.terms)

    @classmethod
    def load(cls, directory: Path, steps: Sequence[str]) -> "BoundaryCorrector":
        return cls(steps, read_json(directory / _TERMS_FILE))

    @cached_property
    def _gazetteer(self) -> "Gazetteer":
        # Imported on use, since an endpoint has pyahocorasick only if the model has terms.
        from healthner.text.gazetteer import Gazetteer

        return Gazetteer((term, "") for term in self.terms)

    def apply(self, text: str, spans: list[Span]) -> list[Span]:
        corrected = []
        for span in spans:
            mention = text[span.start : span.end]
            for start, end in self._match_terms(mention) or [self._trim_mention(mention)]:
                corrected.append(replace(span, start=span.start + start, end=span.start + end, text=mention[start:end]))
        return corrected

    def _match_terms(self, mention: str) -> list[tuple[int, int]]:
        """Return the offsets in `mention` of the gazetteer terms that replace it."""
        matches = [(match.start, match.end) for match in self._gazetteer.find(mention)] if self.terms else []
        tokens = split_on_whitespace(mention)
        if len(tokens) == 1 and matches and "#" in mention[matches[0][1] :]:
            return matches  # #asma#gripe
        # A term may trim the first and the last token, but must not drop a complete token of a longer mention.
        covering = [(start, end) for start, end in matches if start < tokens[0][1] and end > tokens[-1][0]]
        return [max(covering, key=lambda offsets: offsets[1] - offsets[0])] if covering else []

    def _trim_mention(self, mention: str) -> tuple[int, int]:
        start, end, tokens = 0, len(mention), split_on_whitespace(mention)
        words = [(low, high) for low, high in split_words(mention) if mention[low].isalnum()]
        if "glued" in self.steps and words:
            content = [
                word for word in words if fold_case_and_accents(mention[slice(*word)]) not in _HASHTAG_STOP_WORDS
            ]
            content = content or words
            if "#" in mention[: tokens[0][1]] and words[0] != content[0] and content[0][0] < tokens[0][1]:
                start = content[0][0]
            if "#" in mention[tokens[-1][0] :] and words[-1] != content[-1] and content[-1][1] > tokens[-1][0]:
                end = content[-1][1]
        if "special" in self.steps and words:
            start, end = max(start, words[0][0]), min(end, words[-1][1])
        return start, end
