"""The API by which parts arrive: as files, or by a trigger."""

import time
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from flawline.core.errors import InputError
from flawline.core.part import PartForm
from flawline.sources.views import MAX_VIEWS
from flawline.station.inputs.camera import Camera
from flawline.station.station import Station, plain_name
from flawline.station.store.database import Ticket

FIELDS, MAX_TEXT = ("part", "serial", "lot", "recipe"), 200
Text = Annotated[str, Form(max_length=MAX_TEXT)]
# The form is read by hand, so that a full queue is refused before the upload and not after it.
_properties: dict[str, Any] = {name: {"type": "string", "maxLength": MAX_TEXT} for name in FIELDS}
_properties["files"] = {"type": "array", "items": {"type": "string", "format": "binary"}}
_schema = {"type": "object", "required": ["files"], "properties": _properties}
UPLOAD = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _schema}}}}


def record_response(station: Station, number: int) -> Response:
    if (text := station.store.as_json(number)) is None:
        raise HTTPException(404, f"There is no inspection {number}.")
    return Response(text, media_type="application/json")


def intake(station: Station, camera: Camera | None) -> APIRouter:
    router = APIRouter(prefix="/api")

    def take(files: list[UploadFile], texts: dict[str, str], began_s: float) -> Response:
        names = [plain_name(file.filename or "") for file in files]
        if not files:
            raise InputError("Send one part's files in the multipart field 'files'.")
        if station.inspection.form == PartForm.PICTURE and len(files) > 1:
            raise InputError(f"Send one part's files: a {station.inspection.name} is one picture.")
        if len({name.casefold() for name in names}) < len(names):
            raise InputError("Two files have the same name. Views are put in order by their names.")
        if max(map(len, texts.values())) > MAX_TEXT:
            raise InputError(f"A field is longer than {MAX_TEXT} characters.")
        ticket = station.ticket(texts.pop("part") or Path(names[0]).stem, **texts)
        station.recipes.get(ticket.recipe_name)
        inputs = station.keep(zip(names, (file.file for file in files), strict=True))
        return record_response(station, station.inspect(inputs, ticket, began_s))

    @router.post("/inspections", openapi_extra=UPLOAD)
    async def inspect(request: Request) -> Response:
        """Inspect one part, and answer with its record once that is safely stored."""
        began_s = time.monotonic()
        with station.admitted():
            async with request.form(max_files=MAX_VIEWS, max_fields=20) as form:
                if unknown := sorted(set(form) - {"files", *FIELDS}):
                    raise InputError(f"Unknown field {unknown[0][:50]!r}. The fields are files, {', '.join(FIELDS)}.")
                files = [each for each in form.getlist("files") if isinstance(each, UploadFile)]
                texts = {name: str(form.get(name, "")).strip() for name in FIELDS}
                return await run_in_threadpool(take, files, texts, began_s)

    @router.post("/trigger")
    def trigger(serial: Text = "", lot: Text = "", recipe: Text = "") -> Response:
        """Take a part with the camera, and answer with its record."""
        if camera is None:
            raise HTTPException(409, "The station has no camera.")
        ticket, at_s = Ticket(serial or "camera", serial or None, lot or None, recipe or "default"), time.monotonic()
        station.recipes.get(ticket.recipe_name)
        return record_response(station, camera.trigger(ticket, at_s))

    return router
