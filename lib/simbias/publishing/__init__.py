"""What turns a notebook into a chapter: its parameters, records and claims.

A notebook opens a :class:`Chapter` in the cell after its parameters, naming the kind of each. The
rest of this package is the ``simbias`` command.
"""

from simbias.publishing.chapter import Chapter, Run
from simbias.publishing.claims import Finding
from simbias.publishing.markdown import plus_minus
from simbias.publishing.parameters import Choice, Flag, Integer, Many, Real, Text

__all__ = [
    "Chapter",
    "Choice",
    "Finding",
    "Flag",
    "Integer",
    "Many",
    "Real",
    "Run",
    "Text",
    "plus_minus",
]
