"""Start a station's parts, serve until a signal comes, and stop them."""

import asyncio
import socket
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
from flawline.station.web.app import make_app
from flawline.vision.threads import configure_opencv


def _listen(settings: StationSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise InputError(f"The station cannot listen at {settings.host}:{settings.port}: {error.strerror}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an acknowledgement
    return listener


def serve(name: str, inspections: Inspections, settings: StationSettings, say: Callable[[str], None]) -> None:
    if (settings.token or not is_loopback(settings.host)) and len(settings.token or "") < MIN_TOKEN:
        raise InputError(f"Off loopback a token is needed, of {MIN_TOKEN} characters or more. Set FLAWLINE_TOKEN.")
    configure_opencv()
    settings.data.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        stack.callback(lock_folder(settings.data).release)
        station, closing = Station(inspections[name], settings, inspections), threading.Event()
        camera = Camera(station, settings.camera, stack) if settings.camera else None
        publisher = Publisher(station, settings.mqtt) if settings.mqtt else None
        watcher = Watcher(station, settings.watch) if settings.watch else None
        plc = Plc(station, camera) if settings.modbus else None
        app = make_app(station, camera)
        station.inspection.warm_up()
        listener = stack.enter_context(_listen(settings))

        async def run() -> None:
            modbus = await plc.serve(settings.modbus) if plc and settings.modbus else None
            for loop in (each.run for each in (publisher, watcher) if each):
                (thread := threading.Thread(target=loop, args=(closing,), daemon=True)).start()
                stack.callback(thread.join)
            say(f"The {name} station is at http://{settings.host}:{settings.port}/. Ctrl-C ends it.")
            try:
                await uvicorn.Server(uvicorn.Config(app, log_level="warning", server_header=False)).serve([listener])
            finally:
                closing.set()
                if modbus:
                    await modbus.shutdown()

        with suppress(KeyboardInterrupt):
            asyncio.run(run())
