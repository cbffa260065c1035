"""Figures of paper II's functions: their probabilities, complexities and ranks."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simbias.plots.style import COLOURS


def probability_complexity(ax: Axes, table: pd.DataFrame, **style: Any) -> None:
    """Scatter the columns ``probability`` (on a log axis) and ``complexity``."""
    style = {"s": 7, "color": COLOURS[0], "linewidths": 0, "alpha": 0.7, **style}
    ax.scatter(table.complexity, table.probability, **style)
    ax.set(yscale="log", xlabel="Lempel-Ziv complexity", ylabel="probability")


def bound_line(ax: Axes, bound: Callable[[Any], Any], **style: Any) -> None:
    """Draw a bound across a probability-complexity plot, and keep the plot's limits."""
    x, y = ax.get_xlim(), ax.get_ylim()
    ax.plot(x, bound(x), color=style.pop("color", COLOURS[1]), **style)
    ax.set(xlim=x, ylim=y)


def rank_curve(ax: Axes, ranks: pd.DataFrame, *, label: str | None = None, **style: Any) -> None:
    """Draw the steps of ``Counts.ranks()`` on log axes, dashed where they are incomplete."""
    # Each step runs from its first rank to its last.
    x = np.column_stack([ranks["rank"] - ranks.functions + 1, ranks["rank"]]).ravel()
    y, solid = ranks.probability.repeat(2), 2 * int(ranks.complete.sum())
    (line,) = ax.loglog(x[:solid], y[:solid], label=label, **style)
    dashed = style | {"color": line.get_color(), "linestyle": (0, (2, 1))}
    ax.loglog(x[max(0, solid - 1) :], y[max(0, solid - 1) :], **dashed)
    ax.set(xlabel="rank", ylabel="probability")


def rna_structure(ax: Axes, points: np.ndarray, pairs: Sequence[tuple[int, int]]) -> None:
    """Draw what ``structure_layout`` returns: a grey backbone, with a rung for each bond."""
    ax.plot(*points.T, color="0.55", linewidth=1, marker="o", markersize=1.7, zorder=2)
    for pair in pairs:
        ax.plot(*points[list(pair)].T, color=COLOURS[0], linewidth=1.6, zorder=1)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()


def network(ax: Axes, layers: Sequence[tuple[Any, Any]]) -> None:
    """Draw a small network, with each weight on its line and each bias in its unit."""
    sizes = [len(layers[0][0]), *(len(biases) for _, biases in layers)]
    heights = [[(size - 1) / 2 - i for i in range(size)] for size in sizes]
    names = [[f"$x_{i + 1}$" for i in range(sizes[0])]]
    for x, (weights, biases) in enumerate(layers):
        names.append([f"{bias:+g}".replace("-", "−") for bias in biases])
        for (i, j), weight in np.ndenumerate(weights):
            start, end = heights[x][i], heights[x + 1][j]
            ax.plot([x, x + 1], [start, end], color=COLOURS[int(weight < 0)], zorder=1)
            text, box = f"{weight:+g}".replace("-", "−"), {"color": "white", "pad": 1}
            ax.text(
                x + 0.32, start + 0.32 * (end - start), text, ha="center", va="center", bbox=box
            )
    for x, (ys, labels) in enumerate(zip(heights, names, strict=True)):
        ax.scatter([x] * len(ys), ys, 900, "white", edgecolors="black", zorder=2)
        for y, name in zip(ys, labels, strict=True):
            ax.text(x, y, name, ha="center", va="center", zorder=3)
    ax.margins(0.15, 0.3)
    ax.set_axis_off()
