import os
from typing import Annotated

from cyclopts import Parameter

from flawline.cli.choices import InspectionName
from flawline.cli.terminal import say
from flawline.core.errors import needs_extra
from flawline.registry import INSPECTIONS
from flawline.station.settings import StationSettings


def serve(inspection: InspectionName, /, *, settings: Annotated[StationSettings, Parameter(name="*")]) -> None:
    """Run an inspection as a station on the line, with a page for its operator."""
    try:
        from flawline.station import service
    except ModuleNotFoundError as error:
        raise needs_extra("The station", "station") from error

    token = settings.token or os.environ.get("FLAWLINE_TOKEN")
    service.serve(inspection, INSPECTIONS, settings.model_copy(update={"token": token}), say)
