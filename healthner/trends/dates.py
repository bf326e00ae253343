"""A tweet's timestamp, from a column in any common format or from its id."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

from dateutil import parser, tz

from healthner.errors import InvalidRowError

# Any other year is a placeholder for a missing date, such as 1970 or 9999, or a typing error.
_MIN_YEAR, _MAX_YEAR = 1980, 2100
# A Snowflake id is the milliseconds since this epoch, shifted left by 22 bits. Earlier ids were sequential.
_SNOWFLAKE_EPOCH_MS, _MIN_SNOWFLAKE_ID = 1288834974657, 10**15
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_X_API_TIMESTAMP = re.compile(r"[A-Z][a-z]{2} ([A-Z][a-z]{2}) (\d\d) ([\d:]{8}) ([+-]\d{4}) (\d{4})")
_DATE_AND_TIME = re.compile(r"(\S+) (\d\d:\d\d(?::\d\d)?)")
_NUMBER = re.compile(r"\d+([.,]\d+)?")
# 20210314, with optional hours and minutes, and seconds.
_COMPACT_DATE = re.compile(r"\d{8}(\d{4}(\d\d)?)?")
_NAMED_OFFSET = re.compile(r"\s?(?<![a-z])(?:GMT|UTC|UT)\s?([+-]\d[\d:]*)(?:\s?\([^()]*\))?", re.IGNORECASE)
_MAX_DATE_LENGTH = 200
_SPANISH_MONTHS = (
    "enero", "febrero", "marzo", "abril", "mayo", "junio",
    "julio", "agosto", "septiembre", "octubre", "noviembre", "diciembre",
)  # fmt: skip


class _BilingualParserInfo(parser.parserinfo):
    JUMP = [*parser.parserinfo.JUMP, "de"]
    MONTHS = [(*en, es[:3], es) for en, es in zip(parser.parserinfo.MONTHS, _SPANISH_MONTHS, strict=True)]  # type: ignore[misc]


_PARSER = parser.parser(_BilingualParserInfo())
_MONTH_NUMBERS = {names[0]: number for number, names in enumerate(_BilingualParserInfo.MONTHS, 1)}

# A timestamp parsed as day-first, and as month-first. A candidate is None if that order is impossible.
DateCandidates = tuple[datetime | None, datetime | None]


def decode_snowflake_id(tweet_id: str) -> datetime:
    if not (tweet_id.isdecimal() and len(tweet_id) < 20 and _MIN_SNOWFLAKE_ID <= int(tweet_id) < 2**63):
        raise InvalidRowError(
            f"the id {tweet_id[:60]} is not an X id from after 2010, so it encodes no date.\n"
            "Name a column of dates with --date_column, or keep the tweets' original ids."
        )
    return datetime.fromtimestamp(((int(tweet_id) >> 22) + _SNOWFLAKE_EPOCH_MS) / 1000, UTC)


def parse_date(value: object) -> DateCandidates:
    timestamp = _parse_iso_timestamp(value) if isinstance(value, str) else value
    if isinstance(timestamp, datetime) and _MIN_YEAR <= timestamp.year <= _MAX_YEAR:
        return timestamp, timestamp
    text = str(value).strip()
    try:
        candidates = _parse_date_text(text)
        if not any(candidates) or len(text) > _MAX_DATE_LENGTH:
            raise ValueError
        for timestamp in filter(None, candidates[: 1 + (candidates[0] is not candidates[1])]):
            timestamp.utcoffset()  # dateutil accepts an offset of over 24 hours, which fails on use
            if not _MIN_YEAR <= timestamp.year <= _MAX_YEAR:
                raise InvalidRowError(f"the date {text!r} is not from {_MIN_YEAR} to {_MAX_YEAR}.\nCorrect the row.")
    except (ValueError, ArithmeticError, OSError, LookupError, TypeError):
        hint = "Write dates as 2021-03-14, or name another column with --date_column."
        raise InvalidRowError(f"{text[:60]!r} is not a complete date.\n{hint}") from None
    return candidates


def _parse_iso_timestamp(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if text[4:5] == "-" else None
    except ValueError:
        return None


def _parse_date_text(text: str) -> DateCandidates:
    if timestamp := _parse_iso_timestamp(text):
        return timestamp, timestamp
    if match := _X_API_TIMESTAMP.fullmatch(text):
        return _parse_date_text(f"{match[5]}-{_MONTH_NUMBERS[match[1]]:02}-{match[2]}T{match[3]}{match[4]}")
    if _NUMBER.fullmatch(text) and not _COMPACT_DATE.fullmatch(text):
        return (timestamp := _parse_numeric_date(float(text.replace(",", ".")))), timestamp
    if match := _DATE_AND_TIME.fullmatch(text):  # the date part repeats, so its slow parse can be cached
        time = datetime.fromisoformat(f"2000-01-01T{match[2]}").time()
        day_first, month_first = (day and datetime.combine(day, time) for day in _parse_date_string(match[1]))
        return day_first, month_first
    # In `GMT-0500 (Eastern Standard Time)`, dateutil would invert the sign, as POSIX does.
    return _parse_date_string(_NAMED_OFFSET.sub(r" \1", text[:_MAX_DATE_LENGTH]))


def _parse_numeric_date(number: float) -> datetime:
    if 36_526 <= number < 73_051:  # a spreadsheet's serial date, from 2000 to 2100
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for units_per_second in (1, 1e3, 1e6, 1e9):
        if 9e8 < number / units_per_second < 4.2e9:
            return datetime.fromtimestamp(number / units_per_second, UTC)
    raise ValueError


@lru_cache(maxsize=1 << 14)
def _parse_date_string(text: str) -> DateCandidates:
    ambiguous_fields = re.search(r"(?<![\d:])(\d{1,2})[./-](\d{1,2})[./-]\d", text)
    if re.search(r"\d{4}[./-]\d", text):
        ambiguous_fields = None  # a leading year is followed by the month

    def parse_text(dayfirst: bool, default: datetime = datetime(2004, 1, 1)) -> datetime:
        return _PARSER.parse(text, default, dayfirst=dayfirst, tzinfos=_resolve_time_zone)

    # dateutil takes a missing year, month or day from `default`, so a complete date is independent of it.
    if (timestamp := parse_text(False)) != parse_text(False, datetime(2005, 3, 2)):
        raise ValueError
    if not ambiguous_fields:
        return timestamp, timestamp
    first, second = map(int, ambiguous_fields.groups())
    return parse_text(True) if second <= 12 else None, timestamp if first <= 12 else None


def _resolve_time_zone(name: str | None, offset: int | None) -> tzinfo | None:
    if name and offset is None:
        raise ValueError  # an abbreviation is ambiguous: CST names three zones
    return None if offset is None else tz.tzoffset(name, offset)
