"""An interpolated Kneser-Ney n-gram, written in ARPA's format."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

Gram = tuple[str, ...]


def arpa_text(sentences: Iterable[Sequence[str]], order: int, discount: float = 0.8) -> str:
    counts = _adjusted_counts(sentences, order)
    probability: dict[Gram, float] = {(): 1 / len(counts[0])}
    back_off: dict[Gram, float] = {}
    for level in counts:
        totals, kinds = defaultdict(int), defaultdict(int)
        for gram, count in level.items():
            totals[gram[:-1]] += count
            kinds[gram[:-1]] += 1
        back_off |= {history: discount * kinds[history] / totals[history] for history in totals}
        for gram, count in level.items():
            own = (count - discount) / totals[gram[:-1]]
            probability[gram] = own + back_off[gram[:-1]] * probability[gram[1:]]
    probability["<s>",] = 1e-99
    levels = [[("<s>",), *counts[0]], *counts[1:]]
    lines = ["\\data\\", *(f"ngram {n}={len(level)}" for n, level in enumerate(levels, 1))]
    for n, level in enumerate(levels, 1):
        lines += ["", f"\\{n}-grams:"]
        for gram in level:
            weight = f"\t{math.log10(back_off[gram]):.5f}" if gram in back_off else ""
            lines.append(f"{math.log10(probability[gram]):.5f}\t{' '.join(gram)}{weight}")
    return "\n".join([*lines, "", "\\end\\", ""])


def _adjusted_counts(sentences: Iterable[Sequence[str]], order: int) -> list[Counter[Gram]]:
    """Below the highest order, an n-gram counts once for each word that it has followed."""
    counts: list[Counter[Gram]] = [Counter() for _ in range(order)]
    for sentence in sentences:
        words = ("<s>", *sentence, "</s>")
        for end in range(2, len(words) + 1):
            gram = words[max(0, end - order) : end]
            counts[len(gram) - 1][gram] += 1
    for shorter, longer in zip(counts[-2::-1], counts[::-1], strict=False):
        shorter.update(gram[1:] for gram in longer)
    return counts
