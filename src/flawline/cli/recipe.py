from typing import Literal

from flawline.casting.recipe import CastingRecipe

RECIPES = {"casting": CastingRecipe}


def recipe(inspection: Literal["casting"], /) -> None:
    """Print a recipe with every setting at its default, to save and edit."""
    print(RECIPES[inspection].template(), end="")
