"""Start a station's parts, serve until a signal comes, and stop them."""

import asyncio
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress

import uvicorn

from flawline.core.errors import InputError
from flawline.core.inspection import Inspections
from flawline.outputs.folder import lock_folder
from flawline.station.inputs.camera import Camera
from flawline.station.inputs.watch import Watcher
from flawline.station.links.mqtt import Publisher
from flawline.station.links.plc import Plc
from flawline.station.settings import MIN_TOKEN, StationSettings, is_loopback
from flawline.station.station import Station
from flawline.station.store.backup import MARK
from flawline.station.store.retention import Retention
from flawline.station.web.app import make_app
from flawline.vision.threads import configure_opencv

CLOSING_S = 10.0  # for a part in hand. A thread that waits on a dead share never ends


def _check_certificate(settings: StationSettings) -> None:
    if settings.key and not settings.certificate:
        raise InputError("--key needs --certificate.")
    try:
        if settings.certificate:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.certificate, settings.key, password="")
    except OSError as error:
        cause = (
            "It must be PEM, with its own key, and that without a passphrase"
            if isinstance(error, ssl.SSLError)
            else error.strerror
        )
        raise InputError(f"The certificate {settings.certificate} cannot be used. {cause}.") from error


def _listen(settings: StationSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise InputError(f"The station cannot listen at {settings.host}:{settings.port}: {error.strerror}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an acknowledgement
    return listener


def serve(name: str, inspections: Inspections, settings: StationSettings, say: Callable[[str], None]) -> None:
    if settings.token and len(settings.token) < MIN_TOKEN:
        raise InputError(f"A token needs {MIN_TOKEN} characters or more.")
    if (settings.data / MARK).exists():
        raise InputError(f"{settings.data} is a backup. `flawline restore` makes a data folder from it.")
    _check_certificate(settings)
    configure_opencv()
    settings.data.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        stack.callback(lock_folder(settings.data).release)
        station, closing = Station(inspections[name], settings, inspections), threading.Event()
        stack.callback(station.workers.close)
        if not (is_loopback(settings.host) or settings.token or station.users.exist()):
            raise InputError(
                "Off loopback a token is needed, or users. Set FLAWLINE_TOKEN, or run `flawline user add`."
            )
        retention = (
            Retention(station.store.database, station.data, settings)
            if settings.keep_days or settings.keep_gb
            else None
        )
        station.notices.append(lambda: retention.notice if retention else None)
        camera = Camera(station, settings.camera, stack) if settings.camera else None
        publisher = Publisher(station, settings.mqtt) if settings.mqtt else None
        watcher = Watcher(station, settings.watch) if settings.watch else None
        plc = Plc(station, camera) if settings.modbus else None
        app = make_app(station, camera)
        station.workers.warm_up(station.inspection)
        listener = stack.enter_context(_listen(settings))

        config = uvicorn.Config(
            app, log_level="warning", server_header=False, ssl_certfile=settings.certificate, ssl_keyfile=settings.key
        )

        async def run() -> None:
            modbus = await plc.serve(settings.modbus) if plc and settings.modbus else None
            for loop in (each.run for each in (publisher, watcher, retention) if each):
                (thread := threading.Thread(target=loop, args=(closing,), daemon=True)).start()
                stack.callback(thread.join, CLOSING_S)
            scheme = "https" if settings.certificate else "http"
            say(f"The {name} station is at {scheme}://{settings.host}:{settings.port}/. Ctrl-C ends it.")
            try:
                await uvicorn.Server(config).serve([listener])
            finally:
                closing.set()
                if modbus:
                    await modbus.shutdown()

        with suppress(KeyboardInterrupt):
            asyncio.run(run())
