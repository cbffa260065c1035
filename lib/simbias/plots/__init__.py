"""The book's look, and figures drawn from tables of results. Nothing here runs an experiment."""

from simbias.plots.functions import (
    bound_line,
    network,
    probability_complexity,
    rank_curve,
    rna_structure,
)
from simbias.plots.mappings import by_kind, kind_legend, learning_curves, mapping_tables
from simbias.plots.style import COLOURS, KIND_COLOURS, panels, plain_ticks, shades, use_style

__all__ = [
    "COLOURS",
    "KIND_COLOURS",
    "bound_line",
    "by_kind",
    "kind_legend",
    "learning_curves",
    "mapping_tables",
    "network",
    "panels",
    "plain_ticks",
    "probability_complexity",
    "rank_curve",
    "rna_structure",
    "shades",
    "use_style",
]
