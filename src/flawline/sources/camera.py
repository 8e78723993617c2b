"""A USB camera becomes frames."""

from collections.abc import Iterator
from itertools import count

import cv2

from flawline.model.errors import InputError
from flawline.sources.frames import Frame


def camera_frames(number: int) -> Iterator[Frame]:
    camera = cv2.VideoCapture(number)
    try:
        camera.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # an old frame would mislead whoever is turning the screws
        for index in count():
            found, image = camera.read()
            if not found:
                raise InputError(f"Camera {number} gives no picture. Is it plugged in, and free?")
            yield Frame(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), f"frame {index}")
    finally:
        camera.release()
