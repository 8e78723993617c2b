"""A GenICam camera becomes frames, through its maker's GenTL producer."""

import time
from collections.abc import Generator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.core.errors import InputError, needs_extra
from flawline.sources.live.stream import Shot

PREFIX = "genicam:"
SILENCE_S = 3.0


def _picture(component: Any) -> Array:
    form = str(component.data_format)
    if not form.startswith(("Mono", "Bayer", "RGB", "BGR")):
        raise InputError(f"The camera gives {form}. Set it to a Mono, Bayer, RGB or BGR format.")
    image = np.array(component.data).reshape(component.height, component.width, -1)[..., :3]
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if form.startswith("BGR") else np.ascontiguousarray(image)


class GenicamCamera:
    """The address is genicam:PRODUCER.cti, with #SERIAL after it if the producer has several cameras."""

    def __init__(self, address: str) -> None:
        try:
            from harvesters.core import Harvester
        except ModuleNotFoundError as error:
            raise needs_extra("A GenICam camera", "genicam") from error
        producer, _, serial = address.removeprefix(PREFIX).partition("#")
        if not Path(producer).is_file():
            raise InputError(f"The GenTL producer {producer} does not exist.")
        self._harvester, self._serial, self._camera = Harvester(), serial, None
        self._harvester.add_file(producer)
        self._connect()

    def _connect(self) -> Any:
        if self._camera is None:
            self._harvester.update()
            serials = [str(each.serial_number) for each in self._harvester.device_info_list]
            if self._serial not in serials and (self._serial or len(serials) != 1):
                raise InputError(f"The cameras found have the serial numbers {serials}. Add #SERIAL to the address.")
            self._camera = self._harvester.create(serials.index(self._serial) if self._serial else 0)
        return self._camera

    def shots(self) -> Generator[Shot]:
        """Acquisition starts now, so no older frame waits in a buffer."""
        from genicam.gentl import GenericException

        try:
            (camera := self._connect()).start()
            try:
                while True:
                    with camera.fetch(timeout=SILENCE_S) as buffer:
                        image = _picture(buffer.payload.components[0])
                    yield Shot(image, now_s := time.monotonic(), now_s)
            finally:
                camera.stop()
        except GenericException as error:
            self._camera = None  # connect anew at the next trigger
            raise InputError("The camera gives no picture.") from error

    def close(self) -> None:
        self._harvester.reset()
