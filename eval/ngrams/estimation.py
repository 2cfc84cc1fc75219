"""Interpolated Kneser-Ney n-grams, their mixtures, and ARPA's format for them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Gram = tuple[str, ...]

DISCOUNT = 0.8


class BackOff(NamedTuple):
    """The probability of each listed n-gram's last word, and each history's back-off weight."""

    listed: dict[Gram, float]
    weights: dict[Gram, float]

    def probability(self, gram: Gram) -> float:
        if gram in self.listed or len(gram) == 1:
            return self.listed.get(gram, 0.0)
        return self.weights.get(gram[:-1], 1.0) * self.probability(gram[1:])

    def arpa_text(self) -> str:
        levels = defaultdict(list)
        for gram, probability in {("<s>",): 1e-99, **self.listed}.items():
            weight = f"\t{math.log10(self.weights[gram]):.5f}" if gram in self.weights else ""
            levels[len(gram)].append(f"{math.log10(probability):.5f}\t{' '.join(gram)}{weight}")
        lines = ["\\data\\", *(f"ngram {n}={len(levels[n])}" for n in sorted(levels))]
        lines += [line for n in sorted(levels) for line in ("", f"\\{n}-grams:", *levels[n])]
        return "\n".join([*lines, "", "\\end\\", ""])


def kneser_ney(sentences: Iterable[Sequence[str]], order: int) -> BackOff:
    counts = _adjusted_counts(sentences, order)
    listed, weights = {(): 1 / len(counts[0])}, {}
    for level in counts:
        totals, kinds = Counter(), Counter()
        for gram, count in level.items():
            totals[gram[:-1]] += count
            kinds[gram[:-1]] += 1
        weights |= {history: DISCOUNT * kinds[history] / totals[history] for history in totals}
        for gram, count in level.items():
            own = (count - DISCOUNT) / totals[gram[:-1]]
            listed[gram] = own + weights[gram[:-1]] * listed[gram[1:]]
    del listed[()]
    return BackOff(listed, weights)


def mixture(parts: Sequence[tuple[float, BackOff]]) -> BackOff:
    """Interpolate the n-grams that any part lists, and make the back-off weights fit again."""
    grams = dict.fromkeys(gram for _, part in parts for gram in part.listed)
    listed = {gram: sum(share * part.probability(gram) for share, part in parts) for gram in grams}
    left, shorter = defaultdict(lambda: 1.0), defaultdict(lambda: 1.0)
    for gram in (gram for gram in grams if len(gram) > 1):
        left[gram[:-1]] -= listed[gram]
        shorter[gram[:-1]] -= listed[gram[1:]]
    return BackOff(listed, {history: left[history] / shorter[history] for history in left})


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
