"""What an inspection hands its pictures to as they come, so that it need know nothing of the report."""

from collections.abc import Callable
from typing import Protocol


class Evidence(Protocol):
    add: Callable[..., None]
