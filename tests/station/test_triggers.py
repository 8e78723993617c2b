"""Triggers, arrivals, restarts and time-outs in random order, against a model of what the PLC may be told.

The station, its PLC link and its database are real. Only the clock is not, and a picture's verdict is written in it.
"""

import asyncio
import io
import itertools
import json
import random
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from flawline.batch.part import error_record
from flawline.core.finding import Coverage, doubt
from flawline.registry import INSPECTIONS
from flawline.station.links.handshake import Status
from flawline.station.links.plc import Plc
from flawline.station.settings import StationSettings
from flawline.station.station import Station

TIMEOUT_S = 10


def inspected(task, on_preview):
    is_good, picture = json.loads(task.job.part.source.read_text())
    record = error_record(task.job, "").model_copy(update={"coverage": Coverage.of(1), "input_sha256": str(picture)})
    return record.with_findings([] if is_good else [doubt("views_missing", "Bad.")])


class Line:
    def __init__(self, folder, thread):
        self.folder, self.thread, self.passed = folder, thread, set()
        self.now, self.pictures, self.recipe = 0.0, itertools.count(1), 0
        self.on_the_way, self.parts, self.serial_of, self.asked = [], {}, {}, None
        self.restart()
        (folder / "recipes/3.toml").write_text("wires = 3")

    def access(self, address=100, values=None):
        asking = self.plc._access(16 if values else 3, 0, address, len(values or [0]), self.registers, values)
        assert self.thread.submit(asyncio.run, asking).result() is None
        return Status(*self.registers[100:])

    def restart(self):
        options = StationSettings(data=self.folder, timeout_s=TIMEOUT_S, min_free_mb=0)
        self.station = Station(INSPECTIONS["connector"], options, INSPECTIONS)
        self.station.workers = SimpleNamespace(inspect=inspected)
        self.plc, self.registers, self.asked = Plc(self.station, None), [0] * 111, None
        self.plc._handshake._clock = lambda: self.now

    def choose_a_recipe(self, recipe):
        self.recipe = recipe
        self.access(2, [recipe])

    def trigger(self, serial, waits):
        if waits:
            self.acknowledge()
        self.now += 0.01
        before = self.access(10, [ord(serial) << 8])
        self.access(0, [1])
        number = self.access(0, [0]).number
        self.asked = (
            SimpleNamespace(serial=serial, recipe=self.recipe, at=self.now, number=number) if before.ready else None
        )

    def acknowledge(self):
        if self.access().result_valid:
            self.asked = None
        self.access(1, [1])
        self.access(1, [0])

    def wait(self, seconds):
        self.now += seconds

    def begin_a_part(self, serial, recipe, kind, at_once):
        self.now += 0.01
        picture = 0 if kind == "frozen" else next(self.pictures)
        self.on_the_way.append(
            SimpleNamespace(serial=serial, recipe=recipe, kind=kind, picture=picture, began=self.now)
        )
        if at_once:
            self.finish_a_part(-1)

    def finish_a_part(self, which):
        if not self.on_the_way:
            return
        part = self.on_the_way.pop(which)
        inputs = self.station.keep([("a.png", io.BytesIO(json.dumps([part.kind != "bad", part.picture]).encode()))])
        ticket = self.station.ticket("a", part.serial, "", part.recipe)._replace(
            maybe_incomplete=part.kind == "unproven"
        )
        was_busy, asked = self.access().busy, self.asked
        part.ended, self.parts[number := self.station.inspect(inputs, ticket, part.began)] = self.now, part
        part.is_new = self.serial_of.get(part.picture, part.serial) == part.serial
        if self.station.store.get(number).record.verdict != "error":
            self.serial_of[part.picture] = part.serial
        assert self.access().passed or not (was_busy and self.earns_a_pass(part, asked)), "a pass was withheld"

    @staticmethod
    def earns_a_pass(part, asked):
        return bool(
            asked
            and (part.serial, part.is_new) == (asked.serial, True)
            and part.kind in ("good", "frozen")
            and part.recipe in ("", str(asked.recipe or "default"))
            and asked.at <= part.began <= part.ended <= asked.at + TIMEOUT_S
        )

    def check(self):
        status = self.access()
        assert status.ready + status.busy + status.result_valid <= 1
        if status.passed:
            self.passed.add(status.id_low)
            assert self.earns_a_pass(self.parts[status.id_low], self.asked)
            stored = json.loads(self.station.store.as_json(status.id_low))
            assert stored["recipe"]["wires"] == (self.asked.recipe or 5)
            assert (stored["plc"]["number"], stored["plc"]["passed"]) == (status.number, True)
            assert (status.number, status.result_valid, status.error) == (self.asked.number, 1, 0)


@pytest.mark.parametrize("seed", range(3))
def test_the_plc_is_told_pass_only_for_this_triggers_whole_part_under_its_recipe(tmp_path, seed):
    pick = random.Random(seed).choice
    kinds, recipes = ["good"] * 4 + ["bad", "frozen", "unproven"], ["", "", "", "default", "3"]
    with ThreadPoolExecutor(1) as thread:  # a browser's loop may be running in this one
        line = Line(tmp_path, thread)
        steps = [
            *[lambda: line.trigger(pick("AAB"), waits=pick([True, True, True, False]))] * 4,
            *[lambda: line.begin_a_part(pick("AAB"), pick(recipes), pick(kinds), at_once=pick([True, False]))] * 6,
            *[lambda: line.finish_a_part(pick([0, -1]))] * 4,
            *[lambda: line.wait(pick([1, 6, 11]))] * 2,
            lambda: line.choose_a_recipe(pick([0, 3])),
            line.acknowledge,
            line.restart,
        ]
        for _ in range(600):
            pick(steps)()
            line.check()
    assert len(line.passed) > 5
