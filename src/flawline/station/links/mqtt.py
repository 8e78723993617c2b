"""Results go to an MQTT broker in order, each at least once. The database is the queue."""

import json
import sqlite3
import threading
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from flawline.core.errors import InputError
from flawline.station.station import Station
from flawline.station.store.database import PartRow

ACK_S = 2.0


def _message(row: PartRow) -> str:
    return json.dumps(row.model_dump(exclude={"decision"}) | {"defects": row.defects.split()})


class Publisher:
    def __init__(self, station: Station, address: str) -> None:
        self._store, self._news, self._client = station.store, threading.Event(), Client(CallbackAPIVersion.VERSION2)
        try:
            url = urlsplit(address)
            self._topic = unquote(url.path.strip("/")) or f"flawline/{station.inspection.name}"
            if url.scheme not in ("mqtt", "mqtts") or not url.hostname or set(self._topic) & set("+#"):
                raise ValueError
            self._client.connect_async(
                url.hostname, url.port or (8883 if url.scheme == "mqtts" else 1883), keepalive=15
            )
        except ValueError:
            raise InputError("--mqtt must be such as mqtt://HOST:1883/TOPIC, or mqtts:// for TLS.") from None
        if url.username:
            self._client.username_pw_set(unquote(url.username), unquote(url.password or ""))
        if url.scheme == "mqtts":
            self._client.tls_set()
        self._client.reconnect_delay_set(1, 5)
        self._store.begin_publishing(self._topic)
        station.listeners.append(lambda *_: self._news.set())
        down = "The MQTT broker cannot be reached. Results are kept for it."
        station.notices.append(lambda: None if self._client.is_connected() else down)

    def run(self, closing: threading.Event) -> None:
        self._client.loop_start()
        while not closing.is_set():
            self._news.clear()
            with suppress(RuntimeError, ValueError, sqlite3.OperationalError):  # the link or the disk: try again
                if self._client.is_connected() and self._send_some():
                    continue
            self._news.wait(0.5)
        self._client.disconnect()
        self._client.loop_stop()

    def _send_some(self) -> bool:
        rows = self._store.unpublished(self._topic)
        sent = [self._client.publish(self._topic, _message(row), 1) for row in rows]
        for message in sent:
            message.wait_for_publish(ACK_S)
            if not message.is_published():
                return False
        if rows:
            self._store.mark_published(self._topic, rows[-1].id)
        return bool(rows)
