"""The page, and the API for looking at parts and deciding on them."""

import io
from pathlib import Path
from typing import Annotated, Any

import fastapi
from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from flawline import __version__
from flawline.core.errors import InputError
from flawline.outputs.tables import write_rows
from flawline.report.pages import AtStation, part_page
from flawline.station.inputs.camera import Camera, png
from flawline.station.station import Busy, NotReady, Station
from flawline.station.store.charts import Trends, trends
from flawline.station.store.database import PartRow, Stored
from flawline.station.store.decisions import Decision, Label, Overtaken
from flawline.station.store.recipes import Change
from flawline.station.store.search import Search
from flawline.station.store.triggers import Told, TriggerLog
from flawline.station.web.display import Display, State
from flawline.station.web.guard import Guard
from flawline.station.web.intake import intake, record_response
from flawline.station.web.pictures import LiveOverlay, stored_view, windowed
from flawline.station.web.signing import signing, user_name

PAGE = Path(__file__).parent / "page"
STATUSES: dict[type[Exception], int] = {
    InputError: 422,
    Overtaken: 409,
    Busy: 429,
    NotReady: 503,
    ClientDisconnect: 400,
}
REPORT_POLICY = "default-src 'self' data: 'unsafe-inline'; frame-ancestors 'none'"  # its script and style are inline
Id = Annotated[int, fastapi.Path(ge=0, lt=2**63)]
Share = Annotated[float, Query(ge=0, le=1)]


def _refused(request: Request, error: Exception) -> Response:
    status = STATUSES[type(error)]
    return JSONResponse({"detail": str(error)}, status, {"retry-after": "1"} if status > 422 else None)


def make_app(station: Station, camera: Camera | None) -> FastAPI:
    # The stock documentation pages load their scripts from the internet.
    app, store = FastAPI(title="Flawline station", version=__version__, docs_url=None, redoc_url=None), station.store
    overlay = LiveOverlay(station, camera)
    app.add_middleware(Guard, settings=station.settings, users=station.users)
    for kind in STATUSES:
        app.add_exception_handler(kind, _refused)
    app.include_router(intake(station, camera))
    app.include_router(signing(station))

    def stored(id: int) -> Stored:
        if (found := store.get(id)) is None:
            raise HTTPException(404, f"There is no inspection {id}.")
        return found

    def with_input(id: int) -> Stored:
        if dropped_at := store.dropped_at(id):
            raise HTTPException(410, f"Its input and its pictures were dropped on {dropped_at[:10]}. Its record stays.")
        return stored(id)

    @app.get("/api/health")
    async def health() -> dict[str, bool]:
        """200 while the station is ready, and else 503 with the cause."""
        if fault := station.why_not_ready():
            raise NotReady(fault)
        return {"ready": True}

    @app.get("/api/state")
    def state(request: Request) -> State:
        """The latest part, how many wait for review, and what the station can do."""
        return State.of(station, camera is not None, request.state.user)

    @app.get("/api/triggers")
    def triggers(
        before_id: Annotated[int | None, Query(ge=0, lt=2**63)] = None, limit: Annotated[int, Query(ge=1, le=1000)] = 50
    ) -> list[Told]:
        """What the PLC asked for and was told, the newest first."""
        return TriggerLog(store.database).newest(limit, before_id)

    @app.get("/api/recipe-changes")
    def recipe_changes() -> list[Change]:
        return station.recipes.changes()

    @app.get("/api/inspections")
    def search(search: Annotated[Search, Query()]) -> list[PartRow]:
        """The newest first."""
        return store.search(search)

    @app.get("/api/statistics")
    def yield_and_charts(search: Annotated[Search, Query()]) -> Trends:
        return trends(store.database, search)

    @app.get("/api/labels.csv")
    def labels() -> Response:
        """The operators' decisions, for `flawline evaluate`."""
        write_rows(table := io.StringIO(), [Label._fields, *store.decisions.labels()])
        return Response(table.getvalue().encode("utf-8-sig"), media_type="text/csv")

    @app.get("/api/live.jpg")
    def live() -> Response:
        """The frame in hand, with its overlay; 204 until there is one."""
        picture = overlay.jpeg()
        return Response(picture, 200 if picture else 204, media_type="image/jpeg")

    @app.get("/api/inspections/{id}")
    def record(id: Id) -> Response:
        return record_response(station, id)

    @app.post("/api/inspections/{id}/decisions")
    def decide(id: Id, decision: Decision, request: Request) -> Response:
        """Add an operator's decision. The machine's verdict stays. A repeat of the last decision adds nothing."""
        stored(id)
        if not (operator := user_name(station, request, "operator") or decision.operator):
            raise InputError("A decision needs the operator's name.")
        store.decisions.add(id, decision.model_copy(update={"operator": operator}))
        return record_response(station, id)

    @app.post("/api/inspections/{id}/rerun")
    def rerun(id: Id, current_recipe: bool = False) -> Response:
        """Inspect the kept input again, as a new record: with the kept recipe, or with the recipe as it is now."""
        earlier = with_input(id)
        with station.admitted():
            return record_response(station, station.rerun(id, earlier, current_recipe))

    @app.get("/api/inspections/{id}/runs")
    def runs(id: Id) -> list[PartRow]:
        """Every record of this part, the oldest first."""
        stored(id)
        return store.runs(id)

    @app.get("/api/inspections/{id}/display")
    def display(id: Id) -> Display:
        """What to draw over its views, and where to look first."""
        return Display.of((part := stored(id)).record, station.inspection_of(part))

    if zone_table := station.inspection.zone_table():

        @app.get("/api/inspections/{id}/zones")
        def zones(id: Id) -> list[dict[str, Any]]:
            """Those that this part's recipe has now."""
            return station.recipes.zones(stored(id).ticket.recipe)

        @app.delete("/api/inspections/{id}/zones")
        def delete_zone(id: Id, name: str, request: Request) -> None:
            """Take a zone out of this part's recipe."""
            station.recipes.delete_zone(stored(id).ticket.recipe, name, user_name(station, request, "engineer"))

        @app.post("/api/inspections/{id}/zones")
        def add_zone(id: Id, zone: zone_table, request: Request) -> None:  # type: ignore[valid-type]
            """Add a zone, drawn on one of this part's views, to its recipe."""
            drawn, user = dict[str, Any](zone), user_name(station, request, "engineer")
            if station.inspection_of(part := with_input(id)) is not station.inspection or drawn["picture"]:
                raise InputError("A zone is drawn on a view of one of this station's parts, and names no picture.")
            station.inspection.check_zone(zone, part.record, station.recipes.now(part.ticket.recipe))
            picture = png(windowed(stored_view(station, part, drawn["view"]), 0.5, 1))
            station.recipes.add_zone(part.ticket.recipe, zone, picture, user)

    @app.get("/api/inspections/{id}/views/{view}")
    def view(id: Id, view: Id, level: Share = 0.5, window: Share = 1) -> Response:
        """A view of the kept input, as PNG."""
        return Response(
            png(windowed(stored_view(station, with_input(id), view), level, window)), media_type="image/png"
        )

    @app.get("/api/inspections/{id}/files/{name}")
    def file(id: Id, name: str) -> Response:
        """report.html, or one of the pictures and tables that the inspection wrote."""
        record = (part := stored(id)).record
        if name == "report.html":
            again = [f"This part was run again. The line's verdict is in record {part.ticket.rerun_of}."]
            warnings = [*(again if part.ticket.rerun_of else ()), *record.warnings]
            record = record.model_copy(update={"files": {"report": ""} | record.files, "warnings": warnings})
            at_station = AtStation(f"../../../../#part/{id}", store.decisions.of(id))
            return HTMLResponse(
                part_page(station.inspection_of(part), record, station.data, ".", station=at_station),
                headers={"content-security-policy": REPORT_POLICY},
            )
        with_input(id)
        folder = (station.data / record.files["report"]).parent if record.files else None
        if not (path := next((each for each in folder.glob("*") if each.name == name), None) if folder else None):
            raise HTTPException(404, f"Inspection {id} has no such file.")
        return FileResponse(path)

    app.mount("/", StaticFiles(directory=PAGE, html=True))
    return app
