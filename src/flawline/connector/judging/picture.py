"""Why a picture cannot be judged."""

from flawline.connector.judging.places import Places
from flawline.connector.locating.circle import Circle
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import Alignment
from flawline.core.finding import Finding, Place, doubt
from flawline.core.wording import counted

MIN_RING_PX = 50
IN_VIEW = 0.88  # radii that must lie in the picture: the whole bore


def judge_picture(
    ring: Circle | None, quality: Alignment, size_px: tuple[int, int], recipe: ConnectorRecipe
) -> Finding | None:
    """Why no wire can be traced in it, if none can."""
    place = Places(ring, size_px).whole() if ring else Place.whole(0, size_px)
    if (quality.glare or 0) > recipe.most_glare:
        glare = doubt("glare", f"Glare burns out {quality.glare:.0%} of the bore. Turn the light down.", place)
        return glare.measured(quality.glare, recipe.most_glare, "share")
    if ring is None:
        message = "No socket's ring was found. Is a part wholly in view, or is the picture out of focus or smeared?"
        return doubt("no_ring", message, place)
    x, y = ring.centre.real, ring.centre.imag
    if min(x, y, size_px[0] - 1 - x, size_px[1] - 1 - y) < IN_VIEW * ring.radius:
        return doubt("ring_out_of_view", "The ring is partly out of view. Centre the part.", place)
    if ring.radius < MIN_RING_PX:
        message = f"The ring is only {2 * ring.radius:.0f} px across, and {2 * MIN_RING_PX} are needed."
        return doubt("ring_too_small", message, place).measured(round(2 * ring.radius), 2 * MIN_RING_PX, "px")
    if (quality.blur or 0) > recipe.most_blur:
        blur = doubt("blur", "The picture is out of focus or smeared.", place)
        return blur.measured(quality.blur, recipe.most_blur, "radii")
    return None


def no_floor(places: Places) -> Finding:
    return doubt("no_floor", "The ring and the floor of a bore cannot be made out. Is this a socket?", places.whole())


def no_wires(places: Places) -> Finding:
    message = "No wire can be followed from the ring to the floor. It is no socket, or badly lit, or has no whole wire."
    return doubt("no_wires", message, places.whole())


def judge_count(found: int, size_px: tuple[int, int], recipe: ConnectorRecipe) -> list[Finding]:
    if recipe.sockets in (None, found):
        return []
    message = f"The picture shows {counted(found, 'socket')}, and should show {recipe.sockets}."
    return [doubt("socket_count", message, Place.whole(0, size_px)).measured(found, recipe.sockets, "sockets")]
