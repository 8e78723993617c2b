"""A file that is written whole or not at all."""

import os
from pathlib import Path


def write_durably(path: Path, content: bytes) -> None:
    with (draft := path.with_name(f".{path.name}.draft")).open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
