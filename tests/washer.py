"""A toy fourth inspection, and the `flawline` command with it registered. A washer is bright, and a stain is dark."""

import sys

import cv2
import numpy as np
from pydantic import Field

from flawline.cli import main
from flawline.core.finding import Code, Coverage, Finding, Outcome, Place
from flawline.core.inspection import Inspected, Inspection
from flawline.core.part import PartForm
from flawline.core.recipe import Recipe
from flawline.core.record import Record
from flawline.registry import INSPECTIONS
from flawline.sources.frames import frames_at


class WasherRecipe(Recipe):
    max_stain_px: float = Field(5, description="A longer stain rejects the washer.")


class WasherRecord(Record):
    inspection: str = "washer"

    CODES = {**Record.CODES, "stain": Code("{count} stains{measure}.")}


class WasherInspection(Inspection):
    name = "washer"
    summary = "Look for stains on washers."
    source_help = "A picture, or a folder of them."
    form = PartForm.PICTURE
    recipe, record = WasherRecipe, WasherRecord

    def inspect(self, part, recipe, context):
        frames = list(frames_at(part.paths, {0}))
        _, _, boxes, _ = cv2.connectedComponentsWithStats((frames[0][1][..., 0] < 100).astype(np.uint8))
        findings = [
            Finding(
                code="stain",
                outcome=Outcome.REJECT if max(width, height) > recipe.max_stain_px else Outcome.ALLOWED,
                message=f"A stain is {max(width, height)} px long.",
                place=Place(frame=0, box_px=(x, y, x + width - 1, y + height - 1)),
            ).measured(max(width, height), recipe.max_stain_px, "px")
            for x, y, width, height, _ in boxes[1:].tolist()
        ]
        record = WasherRecord(part=part.name, source=part.shown, findings=findings, coverage=Coverage.of(1))
        return Inspected(record, lambda wanted: frames)


if __name__ == "__main__":
    INSPECTIONS["washer"] = WasherInspection()
    sys.exit(main())
