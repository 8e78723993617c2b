"""A calibrated camera and its laser planes, and the file that holds them."""

import json
import math
import os
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, field_validator, model_validator

from flawline.model.errors import InputError
from flawline.model.files import read_toml

Colour = Literal["red", "green", "blue", "mono"]
Stripe = Literal["horizontal", "vertical"]
Row = tuple[float, float, float]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Camera(Table):
    """OpenCV's model."""

    size_px: tuple[PositiveInt, PositiveInt]
    matrix: tuple[Row, Row, Row]
    distortion: tuple[float, ...] = ()

    @field_validator("matrix")
    @classmethod
    def _is_a_camera(cls, matrix: tuple[Row, Row, Row]) -> tuple[Row, Row, Row]:
        if matrix[0][0] <= 0 or matrix[1][1] <= 0 or matrix[0][1] or matrix[1][0] or matrix[2] != (0, 0, 1):
            raise ValueError("it must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with fx and fy above 0")
        return matrix

    @field_validator("distortion")
    @classmethod
    def _is_known(cls, terms: tuple[float, ...]) -> tuple[float, ...]:
        if len(terms) not in (0, 4, 5, 8):
            raise ValueError("it must have 4, 5 or 8 terms, in OpenCV's order")
        return terms

    @model_validator(mode="after")
    def _is_in_pixels(self) -> Self:
        (fx, _, cx), (_, fy, cy), _ = self.matrix
        if min(fx, fy) < 0.1 * max(self.size_px):
            raise ValueError("the focal lengths in the matrix must be in pixels, not mm")
        r2 = (cx / fx) ** 2 + (cy / fy) ** 2
        if self.distortion and len(self.distortion) < 8 and abs(self.distortion[0]) * r2 > 1.5:
            raise ValueError("the first distortion term is too large for any lens")
        return self


class Laser(Table):
    colour: Colour
    planes: dict[Stripe, tuple[float, float, float, float]] = Field(min_length=1)
    """[a, b, c, d] is ax + by + cz + d = 0 in the camera's frame, in mm."""

    @field_validator("planes")
    @classmethod
    def _give_depth(cls, planes: dict[Stripe, tuple[float, ...]]) -> dict[Stripe, tuple[float, ...]]:
        for name, (*normal, offset) in planes.items():
            if not any(normal) or abs(offset) < math.hypot(*normal):
                raise ValueError(f"the {name} plane is within 1 mm of the camera, so it gives no depth; d is in mm")
        across = {name: abs(plane[1]) - abs(plane[0]) for name, plane in planes.items()}
        if len(planes) == 2 and across["horizontal"] < 0 < across["vertical"]:
            raise ValueError("the two planes look swapped: the horizontal stripe's has the larger b")
        return planes


class Fit(Table):
    model_config = ConfigDict(extra="ignore")

    reprojection_rms_px: float | None = None
    plane_rms_mm: float | None = None


class Rig(Table):
    format: Literal[1] = 1
    camera: Camera
    laser: Laser
    fit: Fit | None = None

    @classmethod
    def load(cls, given: "Self | str | os.PathLike[str]") -> Self:
        if not isinstance(given, str | os.PathLike):
            return given
        try:
            return cls.model_validate(read_toml(Path(given)))
        except ValidationError as error:
            causes = [
                f"{'.'.join(map(str, e['loc']))}: {e['msg'].removeprefix('Value error, ')}" for e in error.errors()
            ]
            raise InputError(f"{given} is not a rig. {'; '.join(causes)}.") from error

    def save(self, path: Path) -> None:
        tables = self.model_dump(exclude_none=True)
        planes, lines = tables["laser"].pop("planes"), [f"format = {tables.pop('format')}"]
        for name, table in (tables | {"laser.planes": planes}).items():
            lines += ["", f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in table.items())]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
