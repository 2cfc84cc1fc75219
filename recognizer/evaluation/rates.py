"""Percentages, and the one way in which they are rounded."""


class Rate(float):
    """A percentage to two decimals, as JSON has it. Tables round `exact`, so as to round once."""

    exact: float

    def __new__(cls, exact: float) -> "Rate":
        rate = super().__new__(cls, round(exact, 2))
        rate.exact = exact
        return rate


def percent(rate: Rate | None) -> str:
    """Write a rate for people."""
    return "" if rate is None else f"{rate.exact:.1f}"
