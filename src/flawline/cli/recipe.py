from typing import Literal


def recipe(inspection: Literal["casting", "weld"], /) -> None:
    """Print a recipe with every setting at its default, to save and edit."""
    from flawline.inspections import INSPECTIONS

    print(INSPECTIONS[inspection].recipe.template(), end="")
