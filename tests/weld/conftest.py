from types import SimpleNamespace

import numpy as np
import pytest

import flawline


@pytest.fixture(scope="session")
def follow():
    """Inspect a simulated run, and score its readings against the truth."""

    def follow(run, images=None, **settings):
        readings = []
        settings = {"rig": run.head.rig} | settings
        record = flawline.weld.inspect(images or run.images(), on_reading=readings.append, **settings)
        pairs = [(truth, getattr(readings[truth.frame], truth.stripe)) for truth in run.truth()]
        welds = [(truth, weld) for truth, weld in pairs if truth.state == "weld"]

        def error(*names):
            values = np.array([[[getattr(each, name) for name in names] for each in pair] for pair in welds], float)
            return np.linalg.norm(values[:, 0] - values[:, 1], axis=1).mean()

        return SimpleNamespace(
            record=record,
            readings=readings,
            error=error,
            lost=sum(weld.state != "measured" for _, weld in welds),
            ghosts=sum(weld.state == "measured" for truth, weld in pairs if truth.state in ("none", "dark")),
        )

    return follow
