"""Guidance goes to the robot as JSON, and the operator's word comes from the terminal."""

import json
import os
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from flawline.core.errors import InputError
from flawline.sources.live.address import host_and_port
from flawline.weld.steering.guidance import Guidance


def _print(guidance: Guidance) -> None:
    print(json.dumps(guidance._asdict()), flush=True)


@contextmanager
def sender(target: str) -> Iterator[Callable[[Guidance], None]]:
    """To 'stdout', a line each, or to udp://HOST:PORT, a datagram each."""
    if target == "stdout":
        yield _print
        return
    host, port = host_and_port(target)
    try:
        address = socket.gethostbyname(host), port
    except OSError as error:
        raise InputError(f"The robot's address, {host}, is not known: {error.strerror}.") from error

    def send(guidance: Guidance) -> None:
        with suppress(OSError):  # with the link down, the robot's own watchdog stops it
            link.sendto(json.dumps(guidance._asdict()).encode(), address)

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
        link.setblocking(False)
        yield send


class Terminal:
    """The line 'start' starts the robot. Any other line, Enter alone too, stops it."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell, self._orders = tell, deque[str]()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        # Not through sys.stdin, whose lock a waiting thread would still hold as Python exits.
        with suppress(OSError, ValueError), os.fdopen(os.dup(sys.stdin.fileno()), "rb", 0) as lines:
            for line in lines:
                self._orders.append("start" if line.strip().lower() == b"start" else "stop")

    def orders(self) -> list[str]:
        return [self._orders.popleft() for _ in range(len(self._orders))]

    def tell(self, text: str) -> None:
        with suppress(OSError):  # the terminal has closed, and the robot must still be told to stop
            self._tell(text)
