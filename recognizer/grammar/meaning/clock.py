"""Dates and times of day, put together from the slots that hold their parts."""

import datetime
from collections.abc import Mapping

DATE_PARTS = ("year", "month", "day")
TIME_PARTS = ("hour", "minute", "before", "period")

_LEAP_YEAR = 2000
_NOON = 12 * 60
_DUSK = 5 * 60


def to_date(parts: Mapping[str, object]) -> str | None:
    """Return `2027-03-05`, `2027-03`, `--03-05`, `--03` or `---05`, or None for no such date."""
    year, month, day = (str(parts.get(name, "")) for name in DATE_PARTS)
    try:
        date = datetime.date(int(year or _LEAP_YEAR), int(month or 1), int(day or 1))
    except (ValueError, OverflowError):
        return None
    if not (month or (day and not year)):
        return None
    said = [f"{date.year:04}" if year else "-", f"{date.month:02}" if month else ""]
    return "-".join([*said, f"{date.day:02}"] if day else said)


def to_time(parts: Mapping[str, object]) -> str | None:
    """Return `19:30`, or `7:30?` if the half of the day is open, or None for no such time."""
    try:
        hour = int(str(parts.get("hour")))
        minute, before = (int(str(parts.get(name, 0))) for name in ("minute", "before"))
    except ValueError:
        return None
    if not (0 <= hour <= 24 and 0 <= minute < 60 and 0 <= before < 60):
        return None
    # "Ten to twelve in the morning" is 11:50, so the period applies after the subtraction.
    minutes = hour * 60 + minute - before
    on_dial = minutes % _NOON
    match parts.get("period") if hour <= 12 else "24h":
        case None if hour:
            return f"{on_dial // 60 or 12}:{on_dial % 60:02}?"
        case "am" | "pm" as period if not hour:
            minutes += _NOON * (period == "pm")
        case "am":
            minutes = on_dial
        case "pm":
            minutes = on_dial + _NOON
        case "night":
            minutes = on_dial + _NOON * (on_dial >= _DUSK)
        case str() as period if period != "24h":
            return None
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"
