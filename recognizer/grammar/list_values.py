"""The values of a word list's entries, held as one text in place of two objects for each."""

import bisect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class ListValues(Mapping[str, str]):
    """`text` has a line for each entry, in the order of the keys: its key, a tab and its value."""

    text: str = ""

    @classmethod
    def of(cls, values: Mapping[str, str]) -> "ListValues":
        """Pack keys and values that hold no tab or line break."""
        return cls("".join(f"{key}\t{values[key]}\n" for key in sorted(values)))

    def __getitem__(self, key: str) -> str:
        at = bisect.bisect_left(range(len(self.text)), key, key=lambda at: self._entry_at(at)[0])
        if at == len(self.text) or (entry := self._entry_at(at))[0] != key:
            raise KeyError(key)
        return entry[1]

    def __iter__(self) -> Iterator[str]:
        return (line.partition("\t")[0] for line in self.text.split("\n")[:-1])

    def __len__(self) -> int:
        return self.text.count("\n")

    def __bool__(self) -> bool:
        return bool(self.text)

    def _entry_at(self, at: int) -> list[str]:
        """Return the key and the value on a character's line."""
        return self.text[self.text.rfind("\n", 0, at) + 1 : self.text.index("\n", at)].split("\t")
