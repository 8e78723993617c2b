"""Find, track and measure a weld in the video of a laser stripe."""

from typing import TYPE_CHECKING

from flawline.core.lazy import lazily
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import Junction, WeldRecord
from flawline.weld.rig import Rig

if TYPE_CHECKING:
    from flawline.weld.api import inspect
    from flawline.weld.calibration.fit import calibrate
    from flawline.weld.steering.guidance import Guidance
    from flawline.weld.steering.pilot import Pilot
    from flawline.weld.tracker import Tracker
    from flawline.weld.tracking.reading import Reading, Weld

__all__ = [
    "Guidance",
    "Junction",
    "Pilot",
    "Reading",
    "Rig",
    "Tracker",
    "Weld",
    "WeldRecipe",
    "WeldRecord",
    "calibrate",
    "inspect",
]
__getattr__ = lazily(
    __name__,
    {
        "calibrate": "calibration.fit",
        "inspect": "api",
        "Guidance": "steering.guidance",
        "Pilot": "steering.pilot",
        "Tracker": "tracker",
        "Reading": "tracking.reading",
        "Weld": "tracking.reading",
    },
)
