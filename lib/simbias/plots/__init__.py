"""The book's look, and figures drawn from tables of results. Nothing here runs an experiment."""

from simbias.plots.mappings import by_kind, kind_legend, learning_curves, mapping_tables
from simbias.plots.style import COLOURS, KIND_COLOURS, panels, shades, use_style

__all__ = [
    "COLOURS",
    "KIND_COLOURS",
    "by_kind",
    "kind_legend",
    "learning_curves",
    "mapping_tables",
    "panels",
    "shades",
    "use_style",
]
