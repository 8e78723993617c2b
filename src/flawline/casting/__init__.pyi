from .api import inspect as inspect
from .recipe import CastingRecipe as CastingRecipe
from .record import CastingRecord as CastingRecord
