from flawline.cli.choices import InspectionName
from flawline.registry import INSPECTIONS


def recipe(inspection: InspectionName, /) -> None:
    """Print a recipe with every setting at its default, to save and edit."""
    print(INSPECTIONS[inspection].recipe().to_toml(), end="")
