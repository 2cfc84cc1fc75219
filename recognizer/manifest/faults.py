"""Converting a file's rows so that all their faults are reported at once."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from recognizer.errors import ManifestError

MOST_FAULTS = 50  # that one message lists
Entry = TypeVar("Entry")
Item = TypeVar("Item")
OnFault = Callable[[int, str], None]  # takes a bad row's line and what is wrong with it


def convert_all(
    path: Path,
    entries: Iterable[tuple[int, Entry]],
    convert: Callable[[int, Entry], Item],
    on_fault: OnFault | None = None,
) -> list[Item]:
    """Convert numbered entries, or raise a ManifestError that lists the bad ones.

    With `on_fault`, the bad ones go there instead, unless all are bad.
    """
    items, faults = [], []
    for line, entry in entries:
        try:
            items.append(convert(line, entry))
        except ManifestError as fault:
            faults.append((line, str(fault)))
    if on_fault and items:
        for each in faults:
            on_fault(*each)
        return items
    if not faults:
        return items
    listed = [f"{path}:{line}: {fault}" for line, fault in faults[:MOST_FAULTS]]
    if not items and len(faults) > 1 and len({fault for _, fault in faults}) == 1:
        listed[1:] = [f"{path}: all the rows after it have the same fault"]
    elif len(faults) > MOST_FAULTS:
        listed.append(f"{path}: and {len(faults) - MOST_FAULTS} more faults")
    raise ManifestError("\n".join(listed))
