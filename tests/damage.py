"""Seeded damage to text files. Set FUZZ_ROUNDS to try more."""

import os

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 40))
PIECES = [
    *"\t\n\r\0 ,;|\"'\\/{}[]:-.09e\ufeff\u2028\u3000\x1c\x85“é",
    *("null", "NaN", "1e999", "\\u0000", "\\ud800", "audio", ".raw", "9" * 5000, "[" * 990, "../"),
]


def damage(content, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        piece = rng.choice([rng.choice(PIECES), "", content[rng.randrange(at + 1) : at]])
        content = content[:at] + piece + content[at + rng.choice([0, 0, 1, 5, 500]) :]
    data = content.encode(rng.choice(["utf-8"] * 18 + ["utf-16", "cp932"]), "replace")
    return data[:-1] + rng.randbytes(2) if rng.random() < 0.05 else data
