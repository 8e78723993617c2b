from . import casting as casting
from . import connector as connector
from . import weld as weld
from .core.errors import InputError as InputError
from .core.finding import Finding as Finding
from .core.finding import Outcome as Outcome
from .core.verdict import Verdict as Verdict

__version__: str
