"""The handshake over Modbus TCP, in holding registers."""

import threading
import time

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from flawline.core.errors import InputError
from flawline.core.verdict import Verdict
from flawline.sources.live.address import host_and_port
from flawline.station.inputs.camera import Camera
from flawline.station.links.handshake import Error, Handshake, Status
from flawline.station.station import Busy, NotReady, Station
from flawline.station.store.database import Stored, Ticket

TRIGGER, RESULT_ACK, RECIPE, SERIAL, LOT, STATUS = 0, 1, 2, slice(10, 26), slice(30, 46), 100
REGISTER_FUNCTIONS = (3, 4, 6, 16, 22, 23)


def _text(registers: list[int]) -> str:
    """Two characters to a register, the first in its high byte."""
    return b"".join(each.to_bytes(2) for each in registers).split(b"\0")[0].decode("latin-1").strip()


class Plc:
    """With a camera a trigger takes the part. Without one it waits for the part that has its serial number."""

    def __init__(self, station: Station, camera: Camera | None) -> None:
        self._station, self._camera = station, camera
        self._handshake = Handshake(lambda: station.fault() is None, station.settings.timeout_s)
        self._awaited: tuple[int, Ticket, float] | None = None
        station.listeners.append(self._arrived)
        station.announced = self._announced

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
        if values:
            if address + count > STATUS:
                return ExcCodes.ILLEGAL_ADDRESS
            registers[address : address + count] = values
            if number := self._handshake.write(bool(registers[TRIGGER]), bool(registers[RESULT_ACK])):
                self._start(number, _text(registers[SERIAL]), _text(registers[LOT]), registers[RECIPE])
        registers[STATUS : STATUS + len(Status._fields)] = self._handshake.status()
        return None

    def _start(self, number: int, serial: str, lot: str, recipe: int) -> None:
        ticket = Ticket(serial or f"trigger-{number}", serial or None, lot or None, str(recipe or "default"))
        if self._camera:
            threading.Thread(
                target=self._take, args=(self._camera, number, ticket, time.monotonic()), daemon=True
            ).start()
        elif serial:
            self._awaited = number, ticket, time.monotonic()
        else:
            self._handshake.finish(number, Verdict.ERROR, Error.NO_SERIAL)

    def _take(self, camera: Camera, number: int, ticket: Ticket, at_s: float) -> None:
        try:
            if stored := self._station.store.get(record_id := camera.trigger(ticket, at_s)):
                self._handshake.finish(number, stored.record.verdict, record_id=record_id)
        except (Busy, NotReady) as error:
            self._handshake.finish(number, Verdict.ERROR, Error.OVERRUN if isinstance(error, Busy) else Error.NOT_READY)

    def _trigger_of(self, ticket: Ticket, began_s: float) -> tuple[int, Ticket] | None:
        awaited = self._awaited
        return awaited[:2] if awaited and awaited[1].serial == ticket.serial and began_s > awaited[2] else None

    def _announced(self, ticket: Ticket, began_s: float) -> Ticket:
        if (trigger := self._trigger_of(ticket, began_s)) is None:
            return ticket
        for field, unset in (("lot", None), ("recipe_name", "default")):
            own, told = getattr(ticket, field), getattr(trigger[1], field)
            if unset not in (own, told) and own != told:
                raise InputError(f"The part came with {field} {own!r}, and the PLC says {told!r}.")
            ticket = ticket._replace(**{field: told if own == unset else own})
        return ticket

    def _arrived(self, record_id: int, stored: Stored, began_s: float) -> None:
        if trigger := self._trigger_of(stored.ticket, began_s):
            self._handshake.finish(trigger[0], stored.record.verdict, record_id=record_id)
