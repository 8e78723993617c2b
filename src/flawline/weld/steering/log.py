"""What is kept of a steered run: a table of its messages and its path, and the frame of each stop."""

import csv
import math
from pathlib import Path

import cv2

from flawline.arrays import Array
from flawline.report.images import save_jpeg
from flawline.weld.record import MAX_LISTED, Halt
from flawline.weld.report.overlay import draw
from flawline.weld.steering.guidance import Guidance
from flawline.weld.steering.pilot import Pilot
from flawline.weld.tracking.reading import Reading

MESSAGE = ("seq", "state", "code", "speed_mm_s", "turn_deg_s", "offset_mm", "stand_off_mm")
COLUMNS = ("frame", "time_s", *MESSAGE, "distance_mm", "x_mm", "y_mm", "heading_deg", "weld_x_mm", "weld_y_mm")
MOST_PICTURES = 200
MARK = (255, 220, 0)


class SteeringLog:
    def __init__(self, folder: Path) -> None:
        self._folder, self.files = folder, {"steering": folder / "steering.csv"}
        self._file = self.files["steering"].open("w", encoding="utf-8", newline="", buffering=1)
        self._table = csv.writer(self._file, lineterminator="\n")
        self._table.writerow(COLUMNS)
        self._newest: tuple[Reading, Array] | None = None
        self._is_driving = False
        self.halts: list[Halt] = []

    def show(self, reading: Reading, frame: Array) -> None:
        self._newest = reading, frame

    def add(self, guidance: Guidance, pilot: Pilot) -> None:
        """After the message has gone, so that a slow disk does not hold it up."""
        if not self._newest:
            return
        (reading, frame), (place, heading, gone_mm), weld = self._newest, pilot.pose, pilot.weld_place
        path = (gone_mm, place.real, place.imag, math.degrees(heading), *((weld.real, weld.imag) if weld else ()))
        numbers = [f"{each:.2f}" for each in path] + [""] * (6 - len(path))
        self._table.writerow(
            [reading.frame, f"{reading.time_s or 0:.3f}", *(getattr(guidance, name) for name in MESSAGE), *numbers]
        )
        was_driving, self._is_driving = self._is_driving, guidance.command == "drive"
        if not (stop := pilot.cause) or self._is_driving or not was_driving or len(self.halts) >= MAX_LISTED:
            return
        name = f"stop_{len(self.halts) + 1}" if len(self.halts) < MOST_PICTURES else None
        if name:
            picture = draw(reading, frame)
            if stop.place_px:
                x, y = (round(each * picture.shape[1] / frame.shape[1]) for each in stop.place_px)
                cv2.circle(picture, (x, y), picture.shape[1] // 16, MARK, 2, cv2.LINE_AA)
            self.files[name] = save_jpeg(self._folder / f"{name.replace('_', '-')}.jpg", picture)
        where = {"distance_mm": round(gone_mm, 1), "x_mm": round(place.real, 1), "y_mm": round(place.imag, 1)}
        self.halts.append(Halt(code=stop.code, reason=stop.reason, frame=reading.frame, file=name, **where))

    def close(self) -> None:
        self._file.close()
