"""A count out of a total, with what the total lets one say of it."""

from typing import NamedTuple

from scipy.special import betaincinv  # scipy.stats takes a second to import

BOUNDS = "The bounds are exact binomial ones (Clopper–Pearson), two-sided at 95% confidence."


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


class Rate(NamedTuple):
    parts: int
    of: int
    """Above 0."""

    def bounds(self) -> tuple[float, float]:
        rest = self.of - self.parts
        low = betaincinv(self.parts, rest + 1, 0.025) if self.parts else 0
        high = betaincinv(self.parts + 1, rest, 0.975) if rest else 1
        return float(low), float(high)

    def cells(self) -> tuple[str, str, str]:
        """The count, the rate and its bounds, in words."""
        return f"{self.parts:,} of {self.of:,}", percent(self.parts / self.of), " to ".join(map(percent, self.bounds()))

    def stored(self) -> dict[str, float]:
        low, high = self.bounds()
        return {"count": self.parts, "of": self.of, "rate": self.parts / self.of, "low": low, "high": high}
