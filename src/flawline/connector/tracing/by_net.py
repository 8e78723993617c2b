"""The default tracing stage: one look by the net, and a careful one where that leaves doubt."""

from flawline.connector.locating.circle import Halves
from flawline.connector.locating.pose import Pose
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.tracing.bore import measure_bore
from flawline.connector.tracing.following import follow_wires
from flawline.connector.tracing.net import Look, look_at, with_mirrors
from flawline.connector.tracing.trace import Bore, Traced

UNSURE = (0.35, 0.95)  # evidence of a fault, between which one look does not settle it
MOST_SHIFT, MOST_LENS_SHIFT = 0.04, 0.1  # radii by which the net, as it was trained, may be aimed amiss


def _is_amiss(aimed: Pose, bore: Bore) -> bool:
    shift = max(abs(bore.ring.centre - aimed.ring.centre), abs(bore.ring.radius - aimed.ring.radius))
    return shift > MOST_SHIFT * bore.ring.radius or abs(bore.lens - aimed.lens) > MOST_LENS_SHIFT


def _leaves_doubt(look: Look) -> bool:
    faults = (look.signs.broken, look.signs.foreign, look.signs.damaged, look.shapes.displaced_body)
    return any(UNSURE[0] < each.max() < UNSURE[1] for each in faults)


def trace_by_net(rgb: Halves, pose: Pose, recipe: ConnectorRecipe) -> Traced | None:
    """None where it shows no ring with a floor inside."""
    bore = measure_bore(look := look_at(rgb, pose))
    if bore and _is_amiss(pose, bore):
        bore = measure_bore(look := look_at(rgb, bore.pose))
    if bore is None or _leaves_doubt(look):
        look = with_mirrors(look)
        bore = bore or measure_bore(look)
    return follow_wires(look, bore, recipe) if bore else None
