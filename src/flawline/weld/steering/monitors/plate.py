"""Is the plate where the mount says?"""

from flawline.weld.steering.scene import Scene
from flawline.weld.steering.stop import Stop

BLIND_MM = 5.0  # that the stripe may sweep unseen, in driving or in turning


class PlateMonitor:
    def __init__(self, max_lift_mm: float) -> None:
        self._max_lift_mm, self._blind_mm = max_lift_mm, 0.0

    def check(self, scene: Scene, sweep_mm: float, is_driving: bool) -> Stop | None:
        self._blind_mm = 0.0 if scene.across else self._blind_mm + sweep_mm
        if not scene.across and (self._blind_mm > BLIND_MM or not is_driving):
            return Stop("stripe_lost", "The laser's stripe is lost.")
        if scene.level_mm is not None and abs(scene.level_mm) > self._max_lift_mm:
            where = "lower" if scene.level_mm < 0 else "higher"
            cause = "Has a magnet let go?" if scene.level_mm < 0 else "Does something lie across the way?"
            return Stop(
                "stand_off", f"The plate lies {abs(scene.level_mm):.0f} mm {where} than the mount says. {cause}"
            )
        return None
