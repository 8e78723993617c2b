"""How a station is set up. No slow library is imported here, so that --help is quick."""

import ipaddress
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter
from pydantic import Field

from flawline.core.settings import Settings
from flawline.core.verdict import Verdict

MIN_TOKEN = 16  # characters


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host.lower() == "localhost"


class StationSettings(Settings):
    data: Path = Field(description="Folder for the database, the inputs and the pictures.")
    recipe: Path | None = Field(None, description="The default recipe. Others are DATA/recipes/NAME.toml.")
    reasons: Path | None = Field(None, description="A TOML file with the reasons that operators pick from.")
    port: int = Field(8000, ge=1, le=65535, description="Of the page and the API.")
    host: str = Field("127.0.0.1", description="The address to listen on. Any but loopback needs a token or users.")
    certificate: Path | None = Field(None, description="A PEM file, with which the station speaks HTTPS.")
    key: Path | None = Field(None, description="The certificate's private key, if that file does not hold it.")
    token: str | None = Field(None, repr=False, description="What clients must send. Better: set FLAWLINE_TOKEN.")
    jobs: int | None = Field(None, ge=1, le=1024, description="Cores to use; by default all.")
    watch: Path | None = Field(None, description="Inspect each part that is written into this folder.")
    settle_s: float = Field(2.0, ge=0.1, description="How long a watched part must lie unchanged.")
    names: str | None = Field(None, description="What a file's name holds, as in {recipe}_{lot}_{serial}.")
    views: int | None = Field(
        None, ge=1, le=3000, description="How many views a part has, if it is a sequence of them."
    )
    camera: str | None = Field(
        None, repr=False, description="For triggers: camera:0, rtsp://HOST/PATH or genicam:PRODUCER.cti."
    )
    capture_s: float = Field(10.0, gt=0, le=3600, description="How long a trigger films a recording, or takes views.")
    camera_delay_s: float = Field(0.3, ge=0, le=10, description="The most that a stream's frames lag behind the scene.")
    modbus: str | None = Field(None, description="HOST:PORT on which to serve the PLC. Modbus has no password.")
    timeout_s: float = Field(60.0, gt=0, description="From the PLC's trigger to a time-out.")
    modbus_text: Literal["high-first", "low-first"] = Field(
        "high-first", description="Which byte of a register holds the first of its two characters."
    )
    stall_s: float = Field(60.0, ge=1, description="A part whose worker does nothing for this long is an error.")
    mqtt: str | None = Field(None, repr=False, description="Publish results to mqtt://USER:PASSWORD@HOST:PORT/TOPIC.")
    max_upload_mb: float = Field(1000, gt=0, description="A larger request gets 413.")
    max_queue: int = Field(32, ge=1, description="Parts in hand at once. One more gets 429.")
    min_free_mb: float = Field(1000, ge=0, description="With less disk than this, the station is not ready.")
    keep_days: float | None = Field(None, gt=0, description="Drop the inputs and pictures of parts older than this.")
    keep_gb: float | None = Field(None, gt=0, description="Drop the oldest inputs and pictures beyond this size.")
    drop_verdicts: Annotated[list[Verdict], Parameter(consume_multiple=True)] = Field(
        [Verdict.ACCEPT, Verdict.MEASURED], description="Whose pictures those two may drop. Records always stay."
    )
