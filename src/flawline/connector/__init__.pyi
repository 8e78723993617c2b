from .api import inspect as inspect
from .recipe import ConnectorRecipe as ConnectorRecipe
from .record import ConnectorRecord as ConnectorRecord
