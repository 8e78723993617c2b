"""A count out of a total, with what the total lets one say of it."""

from typing import NamedTuple

from scipy.stats import binomtest

BOUNDS = "The bounds are exact binomial ones (Clopper–Pearson), two-sided at 95% confidence."


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


class Rate(NamedTuple):
    parts: int
    of: int
    """Above 0."""

    def bounds(self) -> tuple[float, float]:
        low, high = binomtest(self.parts, self.of).proportion_ci(0.95, "exact")
        return float(low), float(high)

    def cells(self) -> tuple[str, str, str]:
        """The count, the rate and its bounds, in words."""
        return f"{self.parts:,} of {self.of:,}", percent(self.parts / self.of), " to ".join(map(percent, self.bounds()))

    def stored(self) -> dict[str, float]:
        low, high = self.bounds()
        return {"count": self.parts, "of": self.of, "rate": self.parts / self.of, "low": low, "high": high}
