"""The one table from a name to its inspection."""

from flawline.casting.inspection import CastingInspection
from flawline.connector.inspection import ConnectorInspection
from flawline.core.inspection import AnyInspection
from flawline.weld.inspection import WeldInspection

INSPECTIONS: dict[str, AnyInspection] = {
    "weld": WeldInspection(),
    "casting": CastingInspection(),
    "connector": ConnectorInspection(),
}
