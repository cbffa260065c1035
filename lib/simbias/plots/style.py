"""One look for every figure, in the colour-blind-safe palette of Okabe and Ito."""

from typing import Any

import matplotlib.pyplot as plt
import seaborn as sns
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

#: The colours of successive series.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333")
#: The colour of each kind of mapping.
KIND_COLOURS = {
    "degenerate": COLOURS[2],
    "other": "#A6A6A6",
    "compositional": COLOURS[0],
    "holistic": COLOURS[1],
}
_WIDTH = 7.6


def use_style() -> None:
    """Give matplotlib the book's look."""
    settings = {
        "figure.constrained_layout.use": True,
        "savefig.dpi": 170,
        "savefig.facecolor": "white",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10.5,
        "axes.labelsize": 10,
        "legend.frameon": False,
        "legend.fontsize": 9,
        "legend.title_fontsize": 9,
        "lines.markersize": 5,
    }
    sns.set_theme("paper", "ticks", palette=list(COLOURS), font="DejaVu Sans", rc=settings)


def panels(
    rows: int = 1, columns: int = 1, *, height: float = 3.2, **options: Any
) -> tuple[Figure, Any]:
    """Open a figure as wide as the page, with rows ``height`` inches high, as ``plt.subplots``."""
    return plt.subplots(rows, columns, figsize=(_WIDTH, rows * height), **options)


def plain_ticks(ax: Axes) -> None:
    """Number logarithmic axes 1, 2, 5, 10, for a range that holds too few powers of ten."""
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log":
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_locator(ticker.NullLocator())


def shades(count: int) -> list[Any]:
    """Return colours from light to dark, for series that have an order."""
    return list(sns.color_palette("mako_r", count))
