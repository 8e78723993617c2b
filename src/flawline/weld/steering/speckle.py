"""Whether the stripe lies on new metal, where no texture shows. Its speckle stands still only while the robot does."""

import numpy as np

from flawline.arrays import Array
from flawline.weld.stripes.profile import Profile

ALIKE = 0.5  # the correlation of two frames' speckle on the same metal is above this, and on other metal about 0


class Speckle:
    def __init__(self) -> None:
        self._known: Array = np.zeros(0)
        self._stood = 0.0

    def _is_alike(self, profile: Profile) -> bool:
        """To the speckle at the last place. If not, this is the next one."""
        grain = np.nan_to_num(np.diff(profile.light)).clip(-0.5, 0.5)
        scale = float(np.linalg.norm(grain) * np.linalg.norm(self._known))
        is_alike = len(grain) == len(self._known) and float(grain @ self._known) > ALIKE * scale
        self._known = self._known if is_alike else grain
        return is_alike

    @property
    def can_tell(self) -> bool:
        """It stood still while the robot did. A faint or a burnt-out stripe has only noise, which never does."""
        return self._stood > 0.7

    def see_standing(self, profile: Profile | None) -> None:
        self._stood += 0.3 * (bool(profile and self._is_alike(profile)) - self._stood)

    def has_moved(self, profile: Profile | None) -> bool:
        return bool(profile and self.can_tell and not self._is_alike(profile))
