"""The templates, and the pictures that a page carries in itself so that it can be sent on alone."""

import base64
import mimetypes
from functools import cache
from pathlib import Path

import cv2
from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PackageLoader, StrictUndefined, Template

from flawline.core.wording import counted, numbered, settings_in_words
from flawline.outputs.folder import ORDER_FILE
from flawline.report.images import read_picture, stored_file

MAX_EMBEDDED = 200  # pictures in one list. The rest are linked, or a page of many could not be mailed
TILE_PX = 320

templates = Environment(
    loader=PackageLoader("flawline.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(
    counted=counted,
    numbered=numbered,
    settings_in_words=settings_in_words,
    max_embedded=MAX_EMBEDDED,
    order_file=ORDER_FILE,
)


@cache
def own_template(path: Path) -> Template:
    """An inspection's. It may include the files beside it, and extend those here."""
    loader = ChoiceLoader([FileSystemLoader(path.parent), PackageLoader("flawline.report")])
    return templates.overlay(loader=loader).get_template(path.name)


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def embedded(folder: Path, name: str | None) -> str | None:
    """The picture as an address, if it is there."""
    path = stored_file(name, folder)
    return _address(mimetypes.types_map[path.suffix], path.read_bytes()) if path else None


def embedded_tile(folder: Path, name: str | None) -> str | None:
    if (picture := read_picture(name, folder)) is None:
        return None
    size = [max(side * TILE_PX // max(*picture.shape, TILE_PX), 1) for side in picture.shape[1::-1]]
    tile = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)[..., ::-1]
    return _address("image/jpeg", cv2.imencode(".jpg", tile, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes())
