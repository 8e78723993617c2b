"""What every stripe stage yields. "Along" is x for the horizontal stripe and y for the vertical; "across" the other."""

from typing import NamedTuple

import numpy as np

from flawline.arrays import Array
from flawline.weld.rig import Stripe

STRIPES: tuple[Stripe, Stripe] = ("horizontal", "vertical")


class Profile(NamedTuple):
    """A stripe, sampled every `step` px along it. Sample i lies at i * step + (step - 1) / 2."""

    step: int
    raw: Array
    """Its centre across, as measured."""
    weight: Array
    """About 1 where it was well seen, and 0 where it was not."""
    curve: Array
    """Its centre with the noise taken out and the gaps bridged."""
    noise_px: float
    width_px: float

    def centres(self, length: int) -> tuple[Array, Array]:
        """Each whole pixel along at which the stripe was seen, short gaps included, and its centre there."""
        places = np.arange(len(self.curve)) * self.step + (self.step - 1) / 2
        seen, along = places[self.weight > 0], np.arange(length)
        after = np.searchsorted(seen, along)
        below, above = seen[np.maximum(after - 1, 0)], seen[np.minimum(after, len(seen) - 1)]
        bridged = (above - below <= 8 * self.width_px) & (along >= below - self.step) & (along <= above + self.step)
        return along[bridged], np.interp(along[bridged], places, self.curve)
