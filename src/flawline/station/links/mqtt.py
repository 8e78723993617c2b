"""Results go to an MQTT broker in order, each at least once. The database is the queue."""

import json
import logging
import sqlite3
import threading
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from flawline.core.errors import InputError
from flawline.station.station import Station
from flawline.station.store.database import PartRow

ACK_S = 2.0
UNREACHABLE = "The MQTT broker cannot be reached."
WRONG_CREDENTIALS = (134, 135)  # its reason codes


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
        self._trouble = UNREACHABLE
        self._client.on_connect = lambda _client, _data, _flags, answer, _more: self._answered(answer)
        self._client.on_connect_fail = lambda *_: self._say(UNREACHABLE)
        station.notices.append(
            lambda: None if self._client.is_connected() else f"{self._trouble} Results are kept for it."
        )

    def _answered(self, answer: ReasonCode) -> None:
        if answer.value in WRONG_CREDENTIALS:
            self._say("The MQTT broker refuses the user name or the password in --mqtt.")
        else:
            self._say(f"The MQTT broker refuses the station: {answer}." if answer.is_failure else UNREACHABLE)

    def _say(self, trouble: str) -> None:
        if trouble not in (self._trouble, UNREACHABLE):
            logging.getLogger(__name__).warning(trouble)
        self._trouble = trouble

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
