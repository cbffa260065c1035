"""The chapter's captions, tables and sentences, which are made from a run."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simbias import bias
from simbias.publishing import Run, plus_minus

from . import _bound
from ._rare_functions_shared import (
    DECADE,
    ERRORS,
    EXPONENTS,
    FACTOR,
    FAMILIES,
    FAR,
    at_width_40,
    balance_curve,
    counted,
    curve,
    decades,
    drawn,
    gaps,
    halves,
    law,
    misses,
    narrow_sample,
    power,
    wide,
    wide_sample,
)

COLOURS = {"drawn": "C1", "designed": "C0", "random": "C3", "named": "C2"}
TESTS = {
    "gaussian": "Gaussian prior",
    "fig4": "uniform prior",
    "closed form": "closed form",
}


def dots(ax: Axes, x: Any, y: Any, error: Any, reliable: Any, **style: Any) -> None:
    """Scatter estimates with their errors. The unreliable ones are hollow."""
    bars = ax.errorbar(x, y, error, fmt="o", markersize=3.5, elinewidth=0.6, **style)
    hollow = ~np.broadcast_to(np.asarray(reliable, bool), len(x))
    colour = bars[0].get_color()
    ax.plot(
        x[hollow], y[hollow], "o", markersize=3.5, color=colour, mfc="white", zorder=3
    )
    if "label" in style:
        ax.legend(handletextpad=0.1, frameon=True, facecolor="none")


def by_family(
    ax: Axes, table: pd.DataFrame, x: str, y: str, error: str = "", legend: bool = True
) -> None:
    """Scatter two columns, with each family of functions in its own colour."""
    for family, colour in COLOURS.items():
        t = table[table.family == family]
        style = {"color": colour} | ({"label": family} if legend else {})
        if len(t):
            dots(ax, t[x], t[y], t[error] if error else 0, t.reliable, **style)


def fig4_panels(run: Run) -> dict[str, pd.DataFrame]:
    limit = wide(run)
    return {
        "width 40": at_width_40(run),
        "infinite width": limit,
        "balance alone": limit.assign(log_p=limit.balance, reliable=True),
    }


def _cover(table: pd.DataFrame) -> bias.Bound | None:
    return _bound.fit(table.assign(probability=10.0**table.log_p), envelope=True)


def covers(table: pd.DataFrame) -> dict[str, bias.Bound]:
    """Fit a line along the drawn functions, and the one that the rule tests. Key them by style."""
    found = {"k-": _cover(table[table.family == "drawn"]), "k:": _cover(table[::2])}
    return {style: bound for style, bound in found.items() if bound}


def widths(run: Run) -> pd.DataFrame:
    """Set each estimate at width 40 beside the limit's."""
    both = decades(run.narrow).merge(wide(run), on="function", suffixes=("", "_wide"))
    return both.assign(
        family=both.name.where(both.name.isin(FAMILIES), "named"),
        limit=both.log_p_wide,
        gain=both.log_p - both.log_p_wide,
        spread=np.hypot(both.error, both.error_wide),
        reliable_narrow=both.reliable,
        reliable=both.reliable.astype(bool) & both.reliable_wide,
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
            _written(row.log_p, row.error, row.reliable_narrow),
            _written(row.limit, row.error_wide, row.reliable_wide),
            row.ep,
            round(row.complexity),
        )
        for _, row in widths(run).query("family == 'named'").iterrows()
    ]
    columns = ["function", "width 40", "infinite width", "EP", "Lempel-Ziv"]
    return pd.DataFrame(rows, columns=columns).assign(
        EP=lambda table: table.EP.map(lambda value: f"{value:.1f}".replace("-", "−"))
    )


ALT = {
    "checks": "Two scatters of small differences around zero.",
    "fig4": "Three scatters of probability falling with complexity, far below any count.",
    "widths": "Two scatters of differences from the infinitely wide network's probability.",
    "fig5": "Rank curves that follow a straight line, and then fall away from it.",
}
_HOLLOW = "Hollow points are unreliable runs."


def _tally(table: pd.DataFrame, noun: str) -> str:
    return f"{len(table):,} {noun}{'' if len(table) == 1 else 's'}"


def checks_caption(run: Run) -> str:
    return (
        f"Left: how far each of {len(run.checks)} annealed estimates is above the truth, with the "
        f"error of both. The counts are of {run.parameters.samples:,} networks a prior. Right: the "
        f"two bounds, less the estimate, for {_tally(drawn(run), 'function')} drawn from the "
        f"prior. {_HOLLOW}"
    )


def fig4_caption(run: Run) -> str:
    return (
        f"The paper's Fig. 4 for {_tally(at_width_40(run), 'function')} at width 40, and "
        f"{len(run.wide):,} at infinite width. Counting reaches only the grey band. Each line is "
        "raised to cover what it was fitted to: the drawn functions (solid), or half of them all "
        "(dotted). Right: the same functions, if only their numbers of ones mattered. "
        f"{_HOLLOW} At width 40 they show the higher of their estimates."
    )


def widths_caption(run: Run) -> str:
    return (
        "Left: how much likelier a function is at width 40 than at infinite width, in "
        f"{_tally(widths(run), 'run')}. Right: how far EP is above the tilted estimate, for "
        f"{len(run.wide):,} functions. {_HOLLOW}"
    )


def fig5_caption(run: Run) -> str:
    return (
        f"The paper's Fig. 5 to the last rank, from {len(run.mixture):,} sampled functions at "
        f"infinite width and {len(drawn(run))} at width 40. Bottom: each curve less the law, with "
        "a point a function, or for balance alone a point for each number of ones. The bottom "
        "panel cuts off the deepest part of the fall."
    )


def checks_findings(run: Run) -> str:
    table, exact = counted(run), misses(run).query("test == 'closed form'")
    draws = drawn(run).eval("gap = reverse - forward")
    widest = draws.loc[draws.gap.idxmax()]
    return (
        f"In the record the counted functions go from P = {10 ** table.truth.max():.1g} down to "
        f"{power(round(table.truth.min()))}, and each was seen at least "
        f"{(table.noise.max() * DECADE) ** -2:.0f} times. On the closed form, the mean miss of "
        f"{len(exact)} runs is {plus_minus(exact.miss)} decades. The two bounds are "
        f"{plus_minus(draws.gap)} decades apart on average. They are furthest apart for a function "
        f"near {power(round(widest.log_p))}, whose chains stopped at {widest.steps:,.0f} steps."
    )


def fig4_findings(run: Run) -> str:
    narrow, limit, balance = fig4_panels(run).values()
    edge, tested = covers(narrow).values()
    others = narrow[narrow.family != "drawn"]
    below = np.log10(edge(others.complexity)) - others.log_p
    rarest = limit.loc[limit.log_p.idxmin()]
    null = _bound.judge(halves(balance), envelope=True)
    return (
        "In the record, the functions that the prior draws make a straight top edge. Its slope is "
        f"$a$ = {edge.a:.2f} at width 40, and {covers(limit)['k-'].a:.2f} in the limit. Of the "
        f"{len(others)} other functions at width 40, {np.sum(below < 0) or 'none'} lie above it, "
        f"and half lie {below.median():.0f} decades or more below. "
        "So simplicity permits a high probability, and does not promise one. At "
        f"infinite width the rarest function, at {power(round(rarest.log_p))}, has a complexity of "
        f"only {rarest.complexity:.0f}, on a scale that goes to {limit.complexity.max():.0f}.\n\n"
        "The rule tests the dotted line, which is a poor description of that edge. Random tables "
        "fill the most complex bins, and make it so steep that at width 40 it exceeds 1 below a "
        f"complexity of {-tested.b / tested.a:.0f}. Balance alone "
        f"{'passes' if null.holds else 'fails'} the same rule. So the verdicts below show that "
        "the edge falls, and not how fast, or why."
    )


def width_findings(run: Run) -> str:
    both, sound = widths(run), wide(run).query("reliable")
    gains = both.gain[(both.family == "drawn") & both.reliable]
    flips, named = both[both.family == "random"], both.set_index("name")
    xors = named.loc[["x₁ xor x₂", "xor of three", "xor of four"]]
    doubts = "".join(
        f"The gain for {name} rests on an unreliable estimate, so read it loosely too. "
        for name in xors.index[~xors.reliable]
    )
    parity, miss = named.loc["parity"], (sound.ep - sound.log_p).abs()
    return (
        f"In the record, a function drawn at width 40 is {plus_minus(gains)} decades likelier "
        f"there than in the limit, on average, and the gap is never above {gains.abs().max():.1f}. "
        "So the limit is a fair guide to what the network usually does. For random tables the "
        f"median gap is {flips.gain.median():.1f}, but {np.sum(~flips.reliable)} of those "
        f"{len(flips)} estimates are unreliable, so read it loosely.\n\n"
        "The limit is a poor guide to xor. For two, three and four inputs, width 40 gains "
        "{:.0f}, {:.0f} and {:.0f} decades. ".format(*xors.gain)
        + doubts
        + "Parity's chains never mixed, but the forward ones still bound it from below: with 99% "
        f"confidence it gains at least {math.floor(parity.forward - 2 - parity.limit)} decades. "
        "Perhaps a narrow network can give a few units to such a function by luck, which an "
        "infinite one averages away.\n\n"
        f"EP's own error is much smaller. Against the {len(sound)} reliable tilted estimates, its "
        f"median miss is {miss.median():.2f} decades, and its largest is {miss.max():.2f}."
    )


def fig5_findings(run: Run) -> str:
    found = gaps(wide_sample(run), np.arange(3, 39))
    end = found.index[found.gap > -math.log10(FACTOR)].max()
    narrow = gaps(narrow_sample(run), np.arange(3, 39)).dropna()
    read = narrow.reindex(EXPONENTS)
    is_near = (read.gap.abs() + ERRORS * read.error < math.log10(FACTOR)).cummin()
    judged = found.loc[EXPONENTS[EXPONENTS <= FAR]]
    spare = math.log10(FACTOR) - (judged.gap.abs() + ERRORS * judged.error).max()
    apart = (narrow.gap - found.gap).abs().max()
    rank, log_p = balance_curve(run)
    balance = (log_p - law(rank))[rank >= EXPONENTS[0]]
    return (
        f"In the record, the last whole decade at which the infinite network is within a factor of "
        f"{FACTOR} of the law is rank {power(end)}. It is {-found.gap[30]:.0f} decades below at "
        f"rank {power(30)}, and {-found.gap[38]:.0f} at {power(38)}. To rank {power(FAR)} it "
        f"meets its rule with {spare:.2f} decades to spare, so another seed may leave that verdict "
        "inconclusive.\n\nThe draws at width 40 give a "
        f"curve with errors as far as rank {power(narrow.index[-1])}, within {apart:.1f} decades "
        f"of the limit's at each whole decade from {power(narrow.index[0])}. "
        "It meets the rule as far as rank "
        f"{power(read.index[is_near].max())}. Beyond that, the draws are too few.\n\n"
        f"From rank {power(EXPONENTS[0])} on, balance alone, read at the end of each step, "
        "is never more than "
        f"{abs(balance).max():.1f} decades from the law. So it is the null that follows Zipf's law "
        "to the end, and the network that leaves it."
    )
