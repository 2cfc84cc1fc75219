"""Where in a recording an utterance lies: its times and its channel."""

import re

from recognizer.errors import ManifestError
from recognizer.manifest.utterance import Stretch

_LATEST_SECONDS = 1e6
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):([0-5]\d(?:\.\d*)?)")
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")
# A mark that can only separate thousands: a space, or one that the other kind of mark follows.
_THOUSANDS = re.compile(r"(?<=\d)(?:[\s'](?=\d{3})|,(?=\d{3}\.)|\.(?=\d{3},))")
_FILE_END = re.compile(r"-1([.,]0*)?")
_CHANNEL = re.compile(r"([1-9]\d{0,3})(?:[.,]0*)?")
_NAMED_CHANNELS = {"a": 1, "b": 2, "l": 1, "r": 2, "left": 1, "right": 2}


def seconds(written: str) -> float:
    """Read a time within a recording: `12.5`, `12,5`, `0:12.5` or `00:00:12,500`."""
    number = _THOUSANDS.sub("", written).replace(",", ".")
    if _THOUSANDS_OR_DECIMAL.fullmatch(written):
        whole = written.replace(",", "")
        raise ManifestError(f"{written!r} may be {number} or {whole} seconds; write one of those")
    try:
        clock = _CLOCK.fullmatch(number)
        hours, minutes, rest = map(float, clock.groups("0") if clock else ("0", "0", number))
        time = 3600 * hours + 60 * minutes + rest
    except ValueError:
        time = -1
    if not 0 <= time < _LATEST_SECONDS:
        raise ManifestError(f"{written[:30]!r} is not a time in seconds, such as 12.5")
    return time


def stretch_between(first: str, last: str) -> Stretch:
    """Read a start and an end. As in Kaldi, an end of -1 is the end of the file."""
    start, end = seconds(first), None if _FILE_END.fullmatch(last) else seconds(last)
    if end is not None and end <= start:
        raise ManifestError(f"the segment starts at {first} s, and ends at {last} s")
    return start, end


def channel_number(written: str) -> int:
    """Read a channel's number, from 1; or NIST's A or B; or left or right."""
    if number := _CHANNEL.fullmatch(written):
        return int(number[1])
    if written.lower() not in _NAMED_CHANNELS:
        raise ManifestError(f"{written[:30]!r} is not a channel; they are counted from 1")
    return _NAMED_CHANNELS[written.lower()]
