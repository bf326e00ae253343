"""Selection of a file's offset unit, where its spans state no mention to verify them against."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from healthner.errors import InvalidRowError
from healthner.formats.offsets import OffsetMap, OffsetUnit, has_astral_characters
from healthner.records import Record, Span

# With this lead of code points over UTF-16, in rows, the remaining rows are not inspected.
_DECISIVE_LEAD = 20


class UnitSelector:
    """Each row whose spans fit word boundaries in only some units votes for those.

    `allowed_units` are those that the file's tool may count in, in order of preference.
    """

    def __init__(self, allowed_units: Sequence[OffsetUnit]) -> None:
        self._allowed_units = allowed_units
        self._votes = Counter[OffsetUnit]()
        self.unit = allowed_units[0]
        # Whether `check_row` can still raise an error.
        self.is_undecided = True

    def add_sample_row(self, spans: list[Span], text: str) -> None:
        self._add_votes(spans, text, {*self._allowed_units, OffsetUnit.UTF16})
        self.unit = max(self._allowed_units, key=self._votes.__getitem__)

    def _add_votes(self, spans: list[Span], text: str, units: set[OffsetUnit]) -> set[OffsetUnit]:
        """Return the `units` that fit, or none if the row is no evidence."""
        ranges = [(span.start, span.end) for span in spans if span.text is None]
        if not ranges or not has_astral_characters(text):
            return set()
        offset_map = OffsetMap(text)
        fitting_units = {unit for unit in units if offset_map.fits_word_boundaries(ranges, unit)}
        self._votes.update(fitting_units)
        return fitting_units

    def fits_only_utf16(self, spans: list[Span], text: str) -> bool:
        """Add the votes of a row of a file that is read in code points."""
        if all(span.text for span in spans):
            return False
        fitting_units = self._add_votes(spans, text, {OffsetUnit.CODE_POINT, OffsetUnit.UTF16})
        self.is_undecided = self.unit is OffsetUnit.CODE_POINT and self._get_lead() < _DECISIVE_LEAD
        return fitting_units == {OffsetUnit.UTF16}

    def _get_lead(self) -> int:
        return self._votes[OffsetUnit.CODE_POINT] - self._votes[OffsetUnit.UTF16]

    def check_row(self, spans: list[Span], text: str, tweet_id: str) -> None:
        """Reject a row if both it and its file fit UTF-16 better than code points."""
        if self.fits_only_utf16(spans, text) and self.is_undecided and self._get_lead() < 0:
            raise InvalidRowError(
                f"the offsets of tweet {tweet_id} fit its words only if they count UTF-16 units, as JavaScript does.\n"
                "Add each span's `text`, or pass --input_format doccano for JSON Lines with UTF-16 offsets."
            )


def add_ambiguous_mention_texts(record: Record, selector: UnitSelector) -> Record:
    """Return `record`, with its spans' mentions if a reader would otherwise take their offsets for UTF-16."""
    if not record.text or record.text.isascii() or not selector.fits_only_utf16(record.spans, record.text):
        return record
    return replace(record, entities=[replace(span, text=record.get_mention(span)) for span in record.spans])
