"""The handshake over Modbus TCP, in holding registers."""

import sqlite3
import threading
import time
from pathlib import Path
from typing import Literal

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from flawline.core.errors import InputError
from flawline.core.verdict import Verdict
from flawline.sources.live.address import host_and_port
from flawline.station.inputs.camera import Camera
from flawline.station.links.handshake import Error, Handshake, Status, Trigger
from flawline.station.station import Busy, NotReady, Station
from flawline.station.store.database import Stored, Ticket
from flawline.station.store.triggers import TriggerLog

TRIGGER, RESULT_ACK, RECIPE, SERIAL, LOT, STATUS = 0, 1, 2, slice(10, 26), slice(30, 46), 100
LASTING = (RECIPE, *range(LOT.start, LOT.stop))  # a PLC may write these once a shift, so they outlast a restart
REGISTER_FUNCTIONS = (3, 4, 6, 16, 22, 23)


class Plc:
    """With a camera a trigger takes the part. Without one it waits for the part that has its serial number."""

    def __init__(self, station: Station, camera: Camera | None) -> None:
        self._station, self._camera, self._log = station, camera, TriggerLog(station.store.database)
        self._handshake = Handshake(self._log, lambda: station.why_not_ready() is None, station.settings.timeout_s)
        self._kept, self._heartbeat = self._log.registers(), 0
        self._frozen: dict[int, Path] = {}
        station.listeners.append(self._arrived)
        station.announced, station.recipe_for = self._announced, self._recipe_for

    def _text(self, registers: list[int]) -> str | None:
        order: Literal["big", "little"] = "big" if self._station.settings.modbus_text == "high-first" else "little"
        return b"".join(each.to_bytes(2, order) for each in registers).split(b"\0")[0].decode("latin-1").strip() or None

    async def serve(self, address: str) -> ModbusTcpServer:
        registers = SimData(0, STATUS + len(Status._fields), datatype=DataType.REGISTERS)
        server = ModbusTcpServer(SimDevice(0, registers, action=self._access), address=host_and_port(address))
        try:
            await server.serve_forever(background=True)
        except RuntimeError as error:
            raise InputError(f"Modbus cannot be served at {address}. Is the port in use?") from error
        return server

    async def _access(
        self,
        function: int,
        start: int,
        address: int,
        count: int,
        registers: list[int],
        values: list[int] | list[bool] | None,
    ) -> ExcCodes | None:
        if function not in REGISTER_FUNCTIONS:
            return ExcCodes.ILLEGAL_FUNCTION
        for place in LASTING:
            registers[place] = self._kept.get(place, 0)
        if values:
            if address + count > STATUS:
                return ExcCodes.ILLEGAL_ADDRESS
            registers[address : address + count] = values
            if changed := {
                place: registers[place] for place in LASTING if registers[place] != self._kept.get(place, 0)
            }:
                try:
                    self._log.keep_registers(changed)
                except sqlite3.OperationalError:
                    return ExcCodes.DEVICE_FAILURE
                self._kept |= changed
            asked = self._text(registers[SERIAL]), self._text(registers[LOT]), str(registers[RECIPE] or "default")
            if trigger := self._handshake.write(bool(registers[TRIGGER]), bool(registers[RESULT_ACK]), *asked):
                self._start(trigger)
        self._heartbeat = self._heartbeat if self._station.stuck() else int(2 * time.monotonic())
        registers[STATUS : STATUS + len(Status._fields)] = self._handshake.status(self._heartbeat)
        return None

    def _start(self, trigger: Trigger) -> None:
        try:
            self._frozen = {trigger.id: self._station.recipes.get(trigger.recipe_name)}
        except InputError, OSError, sqlite3.OperationalError:
            self._handshake.finish(trigger.id, Verdict.ERROR, Error.NO_RECIPE)
            return
        if self._camera:
            self._handshake.claim(trigger.serial, trigger.at_s)  # so that no upload takes it
            threading.Thread(target=self._take, args=(self._camera, trigger), daemon=True).start()
        elif not trigger.serial:
            self._handshake.finish(trigger.id, Verdict.ERROR, Error.NO_SERIAL)

    def _take(self, camera: Camera, trigger: Trigger) -> None:
        try:
            camera.trigger(
                self._bound(trigger, Ticket(trigger.serial or f"trigger-{trigger.number}", trigger.serial)),
                trigger.at_s,
            )
        except (Busy, NotReady) as error:
            self._handshake.finish(
                trigger.id, Verdict.ERROR, Error.OVERRUN if isinstance(error, Busy) else Error.NOT_READY
            )

    def _recipe_for(self, ticket: Ticket) -> str:
        trigger = self._handshake.awaited
        return trigger.bound(ticket).recipe if trigger and trigger.serial == ticket.serial else ticket.recipe

    def _bound(self, trigger: Trigger, ticket: Ticket) -> Ticket:
        return trigger.bound(ticket)._replace(frozen=self._frozen.get(trigger.id))

    def _announced(self, ticket: Ticket, began_s: float) -> tuple[Ticket, str | None]:
        if ticket.trigger_id or not ticket.serial:
            return ticket, None
        if trigger := self._handshake.claim(ticket.serial, began_s):
            return self._bound(trigger, ticket), trigger.conflict(ticket)
        # A trigger that has ended lends no recipe. But the default is known to be the wrong one for its part.
        missed, awaited = None if ticket.recipe_name else self._log.unanswered(ticket.serial), self._handshake.awaited
        if missed and missed.recipe_name != "default" and not (awaited and awaited.id == missed.id):
            failure = f"Its trigger asked for the recipe {missed.recipe_name!r}, and had ended before the part came."
            return ticket._replace(trigger_id=missed.id), failure
        return ticket, None

    def _arrived(self, record_id: int, stored: Stored) -> None:
        if stored.ticket.trigger_id:
            self._handshake.finish(stored.ticket.trigger_id, stored.record.verdict, record_id=record_id)
