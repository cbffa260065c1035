"""What the networks see, and what the papers report."""

from simbias.data.objects import one_hot, sprites
from simbias.data.published import table1

__all__ = ["one_hot", "sprites", "table1"]
