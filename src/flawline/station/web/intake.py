"""The API by which parts arrive: as files, or by a trigger."""

import hashlib
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any
from weakref import WeakValueDictionary

from fastapi import APIRouter, Form, Header, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from flawline.core.errors import InputError
from flawline.core.part import PartForm
from flawline.sources.views import MAX_VIEWS
from flawline.station.inputs.camera import Camera
from flawline.station.station import Station, plain_name
from flawline.station.store import database
from flawline.station.store.database import Ticket

FIELDS, MAX_TEXT = ("part", "serial", "lot", "recipe"), 200
Text = Annotated[str, Form(max_length=MAX_TEXT)]
Key = Annotated[str | None, Header(description="With the same key, a request that is sent again counts once.")]
# The form is read by hand, so that a full queue is refused before the upload and not after it.
_properties: dict[str, Any] = {name: {"type": "string", "maxLength": MAX_TEXT} for name in FIELDS}
_properties["files"] = {"type": "array", "items": {"type": "string", "format": "binary"}}
_schema = {"type": "object", "required": ["files"], "properties": _properties}
UPLOAD = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _schema}}}}


def record_response(station: Station, number: int) -> Response:
    if (text := station.store.as_json(number)) is None:
        raise HTTPException(404, f"There is no inspection {number}.")
    return Response(text, media_type="application/json")


def _hashes(files: list[UploadFile]) -> str:
    hashes = []
    for each in files:
        hashes.append(hashlib.file_digest(each.file, "sha256").hexdigest())  # type: ignore[call-overload]
        each.file.seek(0)
    return " ".join(sorted(hashes))


def intake(station: Station, camera: Camera | None) -> APIRouter:
    router = APIRouter(prefix="/api")

    locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
    choosing = threading.Lock()

    def once(key: str | None, sent: Callable[[], str], ticket: Ticket, inspect: Callable[[Ticket], int]) -> Response:
        """A request that comes again with its key gets the first one's record, and waits for it if need be."""
        if key is None:
            return record_response(station, inspect(ticket))
        if not 0 < len(key) <= MAX_TEXT:
            raise InputError(f"An Idempotency-Key has 1 to {MAX_TEXT} characters.")
        request = database.Request(key, hashlib.sha256(repr((ticket[:4], sent())).encode()).hexdigest())
        with choosing:
            lock = locks.setdefault(key, threading.Lock())
        with lock:
            return record_response(
                station, station.store.answer_to(request) or inspect(ticket._replace(request=request))
            )

    def take(files: list[UploadFile], texts: dict[str, str], began_s: float, key: str | None) -> Response:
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
        station.recipes.get(ticket.recipe)
        named = list(zip(names, (file.file for file in files), strict=True))
        return once(
            key, lambda: _hashes(files), ticket, lambda ticket: station.inspect(station.keep(named), ticket, began_s)
        )

    @router.post("/inspections", openapi_extra=UPLOAD)
    async def inspect(request: Request, idempotency_key: Key = None) -> Response:
        """Inspect one part, and answer with its record once that is safely stored."""
        began_s = time.monotonic()
        with station.admitted():
            async with request.form(max_files=MAX_VIEWS, max_fields=20) as form:
                if unknown := sorted(set(form) - {"files", *FIELDS}):
                    raise InputError(f"Unknown field {unknown[0][:50]!r}. The fields are files, {', '.join(FIELDS)}.")
                files = [each for each in form.getlist("files") if isinstance(each, UploadFile)]
                texts = {name: str(form.get(name, "")).strip() for name in FIELDS}
                return await run_in_threadpool(take, files, texts, began_s, idempotency_key)

    @router.post("/trigger")
    def trigger(serial: Text = "", lot: Text = "", recipe: Text = "", idempotency_key: Key = None) -> Response:
        """Take a part with the camera, and answer with its record."""
        if camera is None:
            raise HTTPException(409, "The station has no camera.")
        ticket, at_s = Ticket(serial or "camera", serial or None, lot or None, recipe or None), time.monotonic()
        station.recipes.get(ticket.recipe)
        return once(idempotency_key, str, ticket, lambda ticket: camera.trigger(ticket, at_s))

    return router
