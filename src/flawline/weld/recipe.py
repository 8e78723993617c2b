"""The settings of a weld inspection."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from flawline.core.errors import InputError
from flawline.core.recipe import Recipe
from flawline.weld.grading.limits import Joint, Level, Limit, kinds_of, limits_of
from flawline.weld.rig import Colour, Rig


class WeldRecipe(Recipe):
    rig: Path | None = Field(
        None, examples=["rig.toml"], description="The file from `flawline calibrate`. With it, sizes are in mm."
    )
    thickness_mm: float | None = Field(None, ge=0.5, le=1000, examples=[12.0], description="Of the plate, for grading.")
    level: Level | None = Field(
        None, examples=["C"], description="The quality level to grade by, after ISO 5817. B is the strictest."
    )
    other_thickness_mm: float | None = Field(
        None,
        ge=0.5,
        le=1000,
        examples=[16.0],
        description="Of the other plate, if it differs. The thinner sets limits.",
    )
    designed_step_mm: float = Field(
        0.0, description="How far the right (or lower) plate in the picture should stand above the other."
    )
    joint: Joint = Field("butt", description="The joint to look for, measure and grade.")
    throat_mm: float | None = Field(
        None, gt=0, le=50, examples=[5.0], description="The design throat of a fillet or a lap, for grading."
    )
    notch_mm: float | None = Field(
        None,
        gt=0,
        examples=[2.5],
        description="The narrowest notch or pore that the rig must resolve before a weld is accepted. By default it is "
        "1 at level B, and else 3.",
    )
    limits: list[Limit] = Field(
        [],
        examples=[{"kind": "undercut", "base": 0.1, "per_width": 0.0, "per_thickness": 0.02, "at_most": 0.4}],
        description="Your own limits, each in the place of the level's for its kind: the most in mm, or for "
        "toe_angle the least in degrees. Further keys are per_throat and short_only.",
    )
    colour: Colour | None = Field(
        None, examples=["red"], description="The laser's colour. By default the rig's, or else found from the frames."
    )
    min_width_mm: float | None = Field(
        None,
        gt=0,
        examples=[4.0],
        description="Anything narrower is not the weld. Needs a rig. With it, a small bead counts at once, and "
        "not only when it has gone on for 12 mm.",
    )
    max_width_mm: float | None = Field(
        None, gt=0, examples=[40.0], description="Anything wider is not the weld. Needs a rig."
    )
    hold_s: float = Field(
        0.5, ge=0, le=10, description="How long a weld that cannot be seen is still reported, as predicted."
    )
    lag_frames: int = Field(
        10, ge=0, le=100, description="Later frames that help to decide each frame of a recording. Tracker uses none."
    )
    each_frame_alone: bool = Field(False, description="No temporal model: for unrelated pictures, or comparison.")
    frames_per_s: float | None = Field(
        None, gt=0, examples=[20.0], description="Gives time_s to frames that have no timestamps, as in a folder."
    )
    speed_mm_s: float | None = Field(
        None, gt=0, examples=[30.0], description="A steady speed of travel, which puts readings at distances."
    )
    odometry: Path | None = Field(
        None,
        examples=["odometry.csv"],
        description="A recording's table of time_s with distance_mm, or with x_mm, y_mm and heading_deg.",
    )
    odometry_udp: str | None = Field(
        None, examples=["127.0.0.1:5006"], description="Where a live robot's odometry is received, as JSON."
    )
    measure_travel: bool | None = Field(
        None,
        examples=[True],
        description="Without a speed or odometry, take distances from the plate's texture. Needs a rig. By default "
        "that is done when a weld is graded or a robot is steered.",
    )
    duration_s: float | None = Field(None, gt=0, examples=[60.0], description="Ends a live run; else Ctrl-C does.")
    route: list[Literal["straight", "left", "right", "stop"]] = Field(
        [], description="Steering: what to do at each junction in turn. At a junction beyond these it stops."
    )
    delay_s: float = Field(0.15, ge=0, le=1, description="Steering: the time that video and commands spend in transit.")
    max_turn_deg_s: float = Field(20.0, gt=0, le=90, description="Steering: the fastest turn.")
    settle_mm: float = Field(
        40.0, ge=10, le=1000, description="Steering: travel in which an offset halves. Raise it if the robot weaves."
    )
    weld_offset_mm: float = Field(
        0.0, ge=-1000, le=1000, description="Steering: keep the weld this far to the left of the turning point."
    )
    max_lift_mm: float = Field(
        8.0, gt=0, le=100, description="Steering: how far the plate may lie from where the mount says."
    )
    clearance_mm: float | None = Field(
        None,
        gt=0,
        le=100,
        examples=[8.0],
        description="Steering: what stands higher is in the way. By default 2.5 above the weld, and at least 4.",
    )
    robot_width_mm: float | None = Field(
        None,
        gt=0,
        examples=[180.0],
        description="Steering: the width of the way that must be clear. By default all that the stripes show.",
    )
    save_stripes: bool = Field(False, description="Also write each stripe's centre at every column or row.")
    full_video: bool = Field(False, description="Write the overlay video of every frame, and not excerpts.")

    def thinner_mm(self) -> float | None:
        return min(filter(None, (self.thickness_mm, self.other_thickness_mm)), default=None)

    def chosen_limits(self) -> list[Limit]:
        of_level = limits_of(self.level, self.joint, self.thinner_mm() or 0) if self.level else []
        return list({limit.kind: limit for limit in (*of_level, *self.limits)}.values())

    def check(self) -> None:
        if not self.thickness_mm and (self.level or any(limit.per_thickness for limit in self.limits)):
            raise InputError("These limits need the plate's thickness. Give --thickness-mm.")
        if self.thickness_mm and not self.chosen_limits():
            raise InputError("A thickness alone sets no limits. Give --level B, C or D.")
        if self.joint == "butt" and (self.throat_mm or any(limit.per_throat for limit in self.limits)):
            raise InputError("A throat belongs to a fillet or a lap. Give --joint fillet or --joint lap.")
        if self.throat_mm and not self.chosen_limits():
            raise InputError("A design throat alone sets no limits. Give --thickness-mm and --level B, C or D.")
        if self.joint != "butt" and self.method == "paper":
            raise InputError("The paper's method knows only butt welds.")
        for limit in self.limits:
            if limit.kind not in kinds_of(self.joint):
                raise InputError(f"A {self.joint} weld has no {limit.kind}, only {', '.join(kinds_of(self.joint))}.")
            if limit.short_only and limit.kind in ("toe_angle", "surface_pore", "open_gap"):
                raise InputError(f"The limit on {limit.kind} cannot be short_only.")
            if limit.at_most is not None and (
                limit.kind == "toe_angle"
                or not (limit.base or limit.per_width or limit.per_thickness or limit.per_throat)
            ):
                raise InputError(f"The limit on {limit.kind} has at_most, which only caps a sum in mm. Set base.")
            if limit.kind == "toe_angle" and limit.base < 90:
                raise InputError("A toe_angle is from the plate round to the flank, so its least is from 90 to 180.")
        if len({limit.kind for limit in self.limits}) < len(self.limits):
            raise InputError("Two of the [[limits]] are of one kind.")
        if sum(each is not None for each in (self.speed_mm_s, self.odometry, self.odometry_udp)) > 1:
            raise InputError("Give only one of speed_mm_s, odometry and odometry_udp.")
        if self.measure_travel and (self.speed_mm_s or self.odometry or self.odometry_udp):
            raise InputError("measure_travel is for a source without speed_mm_s, odometry and odometry_udp.")
        if self.measure_travel and self.each_frame_alone:
            raise InputError("measure_travel needs frames that follow one another, and each_frame_alone is set.")
        if (self.min_width_mm or 0) >= (self.max_width_mm or float("inf")):
            raise InputError(f"min_width_mm ({self.min_width_mm}) is not below max_width_mm ({self.max_width_mm}).")
        if self.rig:
            Rig.load(self.rig)  # a wrong file should stop the run, not fail each of its parts
