"""The verdict and its reasons. Doubt never becomes `accept`."""

from flawline.connector.locating.ring import Circle
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import Alignment, Defect, Wire
from flawline.core.verdict import Verdict
from flawline.core.wording import counted

SMALLEST_RING_PX = 50
IN_VIEW = 0.88  # radii that must lie in the picture: the whole bore


def why_unjudgeable(
    ring: Circle | None, quality: Alignment, shape: tuple[int, ...], recipe: ConnectorRecipe
) -> str | None:
    if (quality.glare or 0) > recipe.most_glare:
        return f"Glare burns out {quality.glare:.0%} of the bore. Turn the light down."
    if (quality.blur or 0) > recipe.most_blur and (ring or (quality.blur or 0) < 0.2):
        return "The picture is out of focus or smeared, or the whole ring is not in view."
    if ring is None:
        return "No socket's ring was found. Is a part in front of the endoscope, and wholly in view?"
    x, y = ring.centre.real, ring.centre.imag
    if min(x, y, shape[1] - 1 - x, shape[0] - 1 - y) < IN_VIEW * ring.radius:
        return "The ring is partly out of view. Centre the part."
    if ring.radius < SMALLEST_RING_PX:
        return f"The ring is only {2 * ring.radius:.0f} px across, and {2 * SMALLEST_RING_PX} are needed."
    return None


def judge(
    wires: list[Wire], unsure: int, doubts: list[str], recipe: ConnectorRecipe
) -> tuple[Verdict, list[Defect], list[str]]:
    defects: dict[Defect, None] = {}
    reasons, looks = [], []
    if unsure:
        looks.append("Something on the ring may or may not be a wire.")
    if not len(wires) <= recipe.wires <= len(wires) + unsure:
        defects["wire_lacking" if len(wires) < recipe.wires else "wire_extra"] = None
        reasons.append(f"It has {counted(len(wires), 'wire')}, and should have {recipe.wires}.")
    for number, wire in enumerate(wires, 1):
        name = f"Wire {number}, at {round(wire.angle_deg) % 360}°,"
        if wire.state == "broken":
            defects["wire_broken"] = None
            reasons.append(f"{name} is broken.")
        elif wire.state == "displaced":
            defects["wire_displaced"] = None
            reasons.append(f"{name} is bent across the bore.")
        for limit, margin in wire.margins.items() if wire.state == "intact" else ():
            if margin < 0 and limit in wire.shape:
                looks.append(f"{name} has a {limit} of {wire.shape[limit]:g}, outside {list(recipe.ranges()[limit])}.")
            elif margin < 0:
                looks.append(f"{name} is faint in one place, and may be broken there.")
    if defects:
        return Verdict.REJECT, list(defects), reasons
    if looks or doubts:
        return Verdict.REVIEW, [], doubts + looks
    return Verdict.ACCEPT, [], [f"All {counted(len(wires), 'wire')} run whole from the ring to the floor."]
