"""The local date of each record, and inference of the order of day and month."""

from datetime import date, datetime
from typing import Literal, get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from healthner.errors import AmbiguousDateError, InvalidOptionError
from healthner.options import check_choice
from healthner.trends.dates import parse_date
from healthner.trends.periods import Period, get_period_start

# A tweet's local date if its date column is day-first, and if it is month-first.
DayCandidates = tuple[date | None, date | None]
# In the order of DayCandidates.
DateOrder = Literal["day-first", "month-first"]


class DateLocalizer:
    def __init__(self, period: Period, timezone: str, date_order: DateOrder | None) -> None:
        check_choice("by", period, get_args(Period))
        if date_order:
            check_choice("date_order", date_order, get_args(DateOrder))
        try:
            self._zone = ZoneInfo(timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            message = f"There is no time zone {timezone!r}.\nPass an IANA name, such as UTC or Europe/Madrid."
            raise InvalidOptionError(message, "timezone") from None
        self._period, self._date_order = period, date_order
        # For each order that a date rules out, by index, a description of the first such date.
        self._counterexamples: dict[int, str] = {}
        self._does_order_matter = False

    def localize_date(self, tweet_id: str, date_value: object) -> tuple[DayCandidates, int]:
        """Return the local date under each order, and the minute of the day."""
        day_first, month_first = parse_date(date_value)
        local_time = self._to_local_time(day_first or month_first)  # type: ignore[arg-type]
        day, minute = local_time.date(), local_time.hour * 60 + local_time.minute
        if day_first is month_first:
            return (day, day), minute
        if day_first and month_first:
            other_day = self._to_local_time(month_first).date()
            self._does_order_matter |= get_period_start(day, self._period) != get_period_start(other_day, self._period)
            return (day, other_day), minute
        self._counterexamples.setdefault(int(month_first is None), f"{date_value} in tweet {tweet_id}")
        return (day, None) if day_first else (None, day), minute

    def merge(self, later: "DateLocalizer") -> None:
        self._counterexamples = later._counterexamples | self._counterexamples
        self._does_order_matter |= later._does_order_matter

    def _to_local_time(self, timestamp: datetime) -> datetime:
        """A naive timestamp is taken to be local."""
        return timestamp.astimezone(self._zone) if timestamp.tzinfo else timestamp

    def select_order_index(self) -> int:
        """Return the index of the date order that fits all dates so far."""
        orders = get_args(DateOrder)
        possible = [
            index
            for index, order in enumerate(orders)
            if index not in self._counterexamples and self._date_order in (None, order)
        ]
        if not possible:
            reasons = ", and ".join(f"{value} is not {orders[index]}" for index, value in self._counterexamples.items())
            hint = "Check --date_order, or write dates as 2021-03-14."
            raise AmbiguousDateError(f"The dates do not fit one order: {reasons}.\n{hint}")
        if len(possible) > 1 and self._does_order_matter:
            raise AmbiguousDateError(
                "The dates are valid both day-first and month-first, like 01/02/2021.\n"
                "Pass --date_order day-first or --date_order month-first."
            )
        return possible[0]
