"""Markdown tables with a column for each rule set, and the figures that the paper printed."""

from collections.abc import Mapping

Columns = Mapping[str, Mapping[str, str]]  # each column's cells, under their rows' names


def _ranks(*rates: str) -> dict[str, str]:
    return {f"Rank {rank}": rate for rank, rate in enumerate(rates, 1)}


def _size(rules: str, words: str, sounds: str) -> dict[str, str]:
    # The paper doesn't say what its perplexity was measured on.
    counts = {"Rules": rules, "Words": words, "Different sounds": sounds}
    return counts | {"Perplexity, test sentences": "3.96"}


FORCED = "Bunsetsu, spliced"  # in the place of the paper's speech with forced pauses
PAPER_SIZES: Columns = {
    "Pause": _size("2326", "751", "503"),
    "Emphasis": _size("2333", "752", "504"),
    "Turn": _size("2327", "751", "503"),
}
PAPER_RATES: Columns = {
    FORCED: {"Rank 1": "70", "Rank 5": "84"},
    "Pause": _ranks("50.0", "54.2", "55.1", "55.9", "55.9"),
    "Emphasis": _ranks("50.0", "54.2", "55.1", "55.9", "55.9"),
    "Turn": _ranks("46.6", "53.4", "55.1", "55.9", "55.9"),
}


def markdown(columns: Columns, paper: Columns | None = None) -> str:
    """Write a table. Where the paper has a figure, it follows in brackets."""

    def cell(column: str, row: str) -> str:
        printed = (paper or {}).get(column, {}).get(row)
        return columns[column][row] + (f" ({printed})" if printed else "")

    rows = next(iter(columns.values()))
    lines = [
        ["", *columns],
        ["---", *["---:"] * len(columns)],
        *([row, *(cell(column, row) for column in columns)] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
