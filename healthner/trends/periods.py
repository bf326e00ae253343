"""Days, weeks and months."""

from datetime import date, timedelta
from typing import Literal

Period = Literal["day", "week", "month"]


def get_period_start(day: date, period: Period) -> date:
    """Weeks start on Monday, as in ISO 8601."""
    return day - timedelta({"day": 0, "week": day.weekday(), "month": day.day - 1}[period])


def list_period_bounds(first_day: date, last_day: date, period: Period) -> list[date]:
    """Return the start of each period from that of `first_day` to the one after that of `last_day`."""
    starts = [get_period_start(first_day, period)]
    while starts[-1] <= last_day:
        starts.append(get_period_start(starts[-1] + timedelta({"day": 1, "week": 7, "month": 31}[period]), period))
    return starts
