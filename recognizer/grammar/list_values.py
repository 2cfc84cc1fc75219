"""The values of a word list's entries, held as one text in place of two objects for each."""

import bisect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

BLOCK = 1024  # characters


@dataclass(frozen=True, eq=False)
class ListValues(Mapping[str, str]):
    """`text` has a line for each entry, in the order of the keys: its key, a tab and its value."""

    text: str = ""

    @classmethod
    def of(cls, values: Mapping[str, str]) -> "ListValues":
        """Pack keys and values that hold no tab or line break."""
        return cls("".join(f"{key}\t{values[key]}\n" for key in sorted(values)))

    def __getitem__(self, key: str) -> str:
        keys, starts = self._blocks
        at = bisect.bisect_right(keys, key)
        block = "\n" + self.text[starts[at - 1] : starts[at]]
        _, found, rest = block.partition(f"\n{key}\t")
        if not found:
            raise KeyError(key)
        return rest[: rest.index("\n")]

    def __iter__(self) -> Iterator[str]:
        return (line.partition("\t")[0] for line in self.text.split("\n")[:-1])

    def __len__(self) -> int:
        return self.text.count("\n")

    def __bool__(self) -> bool:
        return bool(self.text)

    @cached_property
    def _blocks(self) -> tuple[list[str], list[int]]:
        """The first key of each block of lines; and where each block begins, and the last ends."""
        text = self.text
        starts = [text.rfind("\n", 0, at) + 1 for at in range(0, len(text), BLOCK)]
        return [text[start : text.index("\t", start)] for start in starts], [*starts, len(text)]
