"""What a request must pass: its host, its origin, its token or its user, its size and its pace."""

import asyncio
import hmac
import time
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from flawline.station.settings import StationSettings, is_loopback
from flawline.station.store.users import Users

OPEN = ("/api/health", "/api/sign-in", "/api/sign-out")
SILENCE_S, SLOWEST_BYTES_S = 20.0, 10_000  # an upload that is slower gives up its place
MAX_JSON_BYTES = 200_000
POLICY = {
    "content-security-policy": "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-cache",
}


def cookie_name(settings: StationSettings, kind: str) -> str:
    """Browsers share cookies between the ports of one host."""
    return f"flawline_{kind}_{settings.port}"


def _too_large(max_bytes: int) -> tuple[int, str]:
    return 413, f"The request is past the limit of {max_bytes / 1e6:g} MB."


class Guard:
    def __init__(self, app: ASGIApp, settings: StationSettings, users: Users) -> None:
        self._app, self._settings, self._users = app, settings, users

    def _refusal(self, request: Request, max_bytes: int) -> tuple[int, str] | None:
        host, origin, path = request.headers.get("host", ""), request.headers.get("origin"), request.scope["path"]
        token, name = self._settings.token, host if host.endswith("]") else host.rsplit(":", 1)[0]
        is_open = not token and is_loopback(self._settings.host)
        if is_open and not is_loopback(name):  # another site's name may have been pointed at this machine
            return 403, "Without a token, the station answers only as localhost."
        if origin is not None and urlsplit(origin).netloc.lower() != host.lower():
            return 403, "Another site's page cannot use the station."
        session = request.cookies.get(cookie_name(self._settings, "session"))
        request.state.user = user = self._users.of(session) if session else None
        if not (is_open or user) and path.startswith("/api/") and path not in OPEN:
            given = request.headers.get("authorization", "").removeprefix("Bearer ") or request.cookies.get(
                cookie_name(self._settings, "token"), ""
            )
            if not (token and hmac.compare_digest(given.encode(), token.encode())):
                return 401, "Sign in first." if self._users.exist() else "The station's token is needed."
        if int(request.headers.get("content-length", 0)) > max_bytes:
            return _too_large(max_bytes)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_upload, received, is_whole, began_s = scope["path"] == "/api/inspections", 0, False, time.monotonic()
        max_bytes = int(self._settings.max_upload_mb * 1e6) if is_upload else MAX_JSON_BYTES
        if refusal := self._refusal(Request(scope), max_bytes):
            return await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, send)

        async def counted() -> Message:
            nonlocal received, is_whole
            left_s = min(SILENCE_S, began_s + SILENCE_S + received / SLOWEST_BYTES_S - time.monotonic())
            try:
                message = await asyncio.wait_for(receive(), None if is_whole else left_s)
            except TimeoutError:
                raise HTTPException(408, "The request came too slowly.", {"connection": "close"}) from None
            received, is_whole = received + len(message.get("body", b"")), not message.get("more_body")
            if received > max_bytes:
                raise HTTPException(*_too_large(max_bytes))
            return message

        async def with_policy(message: Message) -> None:
            for name, value in POLICY.items() if message["type"] == "http.response.start" else ():
                MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        return await self._app(scope, counted, with_policy)
