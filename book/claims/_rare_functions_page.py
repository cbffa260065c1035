"""The chapter's captions, tables and sentences, which are made from a run."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simbias.publishing import Run, plus_minus

from ._rare_functions_shared import (
    DECADE,
    ENOUGH,
    EXPONENTS,
    FACTOR,
    FAMILIES,
    balance_curve,
    counted,
    curve,
    decades,
    drawn,
    gaps,
    law,
    line,
    misses,
    narrow_sample,
    power,
    wide,
    wide_sample,
)


def dots(ax: Axes, x: Any, y: Any, error: Any, reliable: Any, **style: Any) -> None:
    """Scatter estimates with their errors. The unreliable ones are hollow."""
    bars = ax.errorbar(x, y, error, fmt="o", markersize=3.5, elinewidth=0.6, **style)
    hollow = ~np.broadcast_to(np.asarray(reliable, bool), len(x))
    colour = bars[0].get_color()
    ax.plot(
        x[hollow], y[hollow], "o", markersize=3.5, color=colour, mfc="white", zorder=3
    )
    if "label" in style:
        ax.legend(handletextpad=0.1)


def widths(run: Run) -> pd.DataFrame:
    """Set each estimate at width 40 beside the limit's."""
    both = decades(run.narrow).merge(wide(run), on="function", suffixes=("", "_wide"))
    return both.assign(
        kind=both.name.where(both.name.isin(FAMILIES), "named"),
        limit=both.log_p_wide,
        gain=both.log_p - both.log_p_wide,
        spread=np.hypot(both.error, both.error_wide),
        sound=both.reliable.astype(bool) & both.reliable_wide,
    )


def curves(run: Run) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    return {
        "infinite width": curve(wide_sample(run)),
        "width 40": curve(narrow_sample(run)),
        "balance alone": balance_curve(run),
    }


def _written(log_p: float, error: float, reliable: bool) -> str:
    if math.isnan(log_p):
        return "not found"
    text = f"{log_p:.1f} ± {max(error, 0.1):.1f}" if reliable else f"({log_p:.0f})"
    return text.replace("-", "−")


NAMED_CAPTION = "log₁₀ P of the named functions. An unreliable estimate is in brackets."


def named_table(run: Run) -> pd.DataFrame:
    rows = [
        (
            row["name"],
            _written(row.log_p, row.error, row.reliable),
            _written(row.limit, row.error_wide, row.reliable_wide),
            row.ep,
            round(row.complexity),
        )
        for _, row in widths(run).query("kind == 'named'").iterrows()
    ]
    columns = ["function", "width 40", "infinite width", "EP", "Lempel-Ziv"]
    return pd.DataFrame(rows, columns=columns).assign(
        EP=lambda table: table.EP.map(lambda value: f"{value:.1f}".replace("-", "−"))
    )


ALT = {
    "checks": "Two scatters of small differences around zero.",
    "fig4": "Probability falling with complexity, far below a thin band that counting reaches.",
    "widths": "Two scatters of differences from the infinitely wide network's probability.",
    "fig5": "Rank curves that follow a straight line, and then fall away from it.",
}
_HOLLOW = "Hollow points are unreliable runs."


def checks_caption(run: Run) -> str:
    return (
        f"Left: how far each of {len(run.checks)} annealed estimates is above the truth, with the "
        f"error of both. The counts are of {run.parameters.samples:,} networks a prior. Right: the "
        f"two bounds, less the estimate, for {len(drawn(run))} functions drawn from the prior. "
        + _HOLLOW
    )


def fig4_caption(run: Run) -> str:
    return (
        f"The paper's Fig. 4 at infinite width, for {len(run.wide):,} functions. Counting reaches "
        "only the grey band. The line is fitted to half of them, and raised to cover those. "
        f"Right: the same functions, if only their numbers of ones mattered. {_HOLLOW}"
    )


def widths_caption(run: Run) -> str:
    return (
        f"Left: how much likelier {len(widths(run))} functions are at width 40 than at infinite "
        f"width. Right: how far EP is above the tilted estimate, for {len(run.wide):,}. {_HOLLOW}"
    )


def fig5_caption(run: Run) -> str:
    return (
        f"The paper's Fig. 5 to the last rank, from {len(run.mixture):,} sampled functions at "
        f"infinite width and {len(drawn(run))} at width 40. Bottom: each curve less the law, with "
        "a point a function, or for balance alone a point for each number of ones."
    )


def checks_findings(run: Run) -> str:
    table, exact = counted(run), misses(run).query("test == 'closed form'")
    worst = table.loc[table.miss.abs().idxmax()]
    return (
        f"In the record the picking left {len(table)} different functions to check, where the "
        f"rule asks for {ENOUGH}. The widest gap is {worst.miss:.2f} ± {worst.spread:.2f} "
        f"decades, on a function that was counted {(worst.noise * DECADE) ** -2:.0f} times. On "
        f"the closed form, the mean miss of {len(exact)} runs is {plus_minus(exact.miss)} decades."
    )


def fig4_findings(run: Run) -> str:
    table, (ends, heights) = wide(run), line(wide(run))
    rarest, vacuous = table.loc[table.log_p.idxmin()], np.interp(0, -heights, ends)
    return (
        f"In the record the probabilities go down to {power(round(rarest.log_p))}, where balance "
        f"alone would stop at {power(round(table.balance.min()))}. The rarest function has a "
        f"complexity of {rarest.complexity:.0f}, on a scale that goes to "
        f"{table.complexity.max():.0f}, so the rarest need not be the most complex.\n\n"
        "The fitted line is a poor description of the top edge. Random tables fill the most "
        f"complex bins, and make it so steep that below a complexity of {vacuous:.0f} it exceeds "
        "1, and bounds nothing. The drawn functions trace a much gentler edge. So the verdict "
        "below shows that the edge falls, and not that this line gives its slope or its height."
    )


def width_findings(run: Run) -> str:
    both, sound = widths(run), wide(run).query("reliable")
    gains = both.gain[(both.kind == "drawn") & both.sound]
    xor, miss = (
        both.set_index("name").gain.get("x₁ xor x₂"),
        (sound.ep - sound.log_p).abs(),
    )
    return (
        f"In the record, a function drawn at width 40 is {plus_minus(gains)} decades likelier "
        "there than in the limit, on average, and the gap is never above "
        f"{gains.abs().max():.1f}. So the "
        "limit is a fair guide to what the network usually does. It is a poor one for x₁ xor x₂, "
        f"where the gap is {xor:.0f} decades. Perhaps a narrow network can give a few units to "
        "such a function by luck, which an infinite one averages away.\n\n"
        f"EP's own error is much smaller. Against the {len(sound)} reliable tilted estimates, its "
        f"median miss is {miss.median():.2f} decades, and its largest is {miss.max():.2f}."
    )


def fig5_findings(run: Run) -> str:
    found = gaps(wide_sample(run), np.arange(3, 39))
    end = found.index[found.gap > -math.log10(FACTOR)].max()
    (narrow, _), (rank, log_p) = curve(narrow_sample(run)), balance_curve(run)
    balance = (log_p - law(rank))[rank >= EXPONENTS[0]]
    return (
        f"In the record, the last whole decade at which the infinite network is within a factor of "
        f"{FACTOR} of the law is rank {power(end)}. It is {-found.gap[30]:.0f} decades below at "
        f"rank {power(30)}, and {-found.gap[38]:.0f} at {power(38)}. The draws at width 40 reach "
        f"rank {power(round(narrow[-1]))}, and are too few for a verdict. Balance alone, read at "
        f"the end of each step, is never more than {abs(balance).max():.1f} decades from the law. "
        "So it is the null that follows Zipf's law to the end, and the network that leaves it."
    )
