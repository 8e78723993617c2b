from typing import Literal


def recipe(inspection: Literal["weld", "casting", "connector"], /) -> None:
    """Print a recipe with every setting at its default, to save and edit."""
    from flawline.registry import INSPECTIONS

    print(INSPECTIONS[inspection].recipe().to_toml(), end="")
