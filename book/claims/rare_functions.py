"""Whether annealing can be trusted, and what it and tilting find below the reach of counting."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from simbias.publishing import Claims, Control, Finding, Run

from . import _bound
from ._rare_functions_page import *  # noqa: F403 (The notebook finds them here.)
from ._rare_functions_shared import (
    APART,
    CLOSE,
    DECADE,
    ENOUGH,
    ERRORS,
    EXPONENTS,
    FACTOR,
    FAR,
    LN_OUTPUTS,
    NEARLY_ALL,
    at_width_40,
    by_balance,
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
    wide_sample,
)
from ._undecided import undecided

__all__ = ["by_balance"]

claims = Claims()
COUNTABLE = -10  # In decades: about where the book's pooled counts end.
UNDERSTATED, CONFIDENCE = 1.5, 0.99
MANY_FUNCTIONS, MANY_DRAWS = 300, 100
ENDS = np.array([0, LN_OUTPUTS / DECADE])
INSTRUMENT = (
    "annealing-matches-counts",
    "annealing-errors-honest",
    "forward-meets-reverse",
)


# The instrument.


def _all_within(gaps: pd.Series, limit: float, what: str, decisive: bool) -> Finding:
    if gaps.isna().all():
        return undecided("nothing was estimated")
    within, widest = gaps.abs() < limit, gaps.abs().max()
    value = (
        f"{within.sum()} of {len(gaps)} {what}; the widest gap is {widest:.2f} decades"
    )
    if not decisive:
        return undecided(value)
    reason = f"The gap is wider than the rule allows in {(~within).sum()} of the runs."
    return Finding(value, within.all(), within.mean() >= NEARLY_ALL, reason=reason)


def biased(run: Run, rng: np.random.Generator) -> Run:
    checks = run.checks
    moved = checks.truth + CLOSE * DECADE + rng.normal(size=len(checks)) * checks.error
    return run.replace(checks=checks.assign(log_p=moved))


@claims.add(
    "annealing-matches-counts",
    "Annealing gives the probabilities that counting does, wherever counting reaches.",
    rule=f"Each of at least {ENOUGH} functions, under two priors, is within {CLOSE} decades of "
    f"its pooled count. Partly: {NEARLY_ALL:.0%} are.",
    control=Control(
        f"each estimate redrawn, {CLOSE} decades too high", biased, tries=100
    ),
)
def matches_counts(run: Run) -> Finding:
    table = counted(run)
    decisive = len(table) >= ENOUGH and table.test.nunique() == 2
    return _all_within(table.miss, CLOSE, "agree", decisive)


def overconfident(run: Run, rng: np.random.Generator) -> Run:
    checks = run.checks
    spread = UNDERSTATED * np.hypot(checks.error, checks.noise)
    moved = checks.truth + spread * rng.normal(size=len(checks))
    return run.replace(checks=checks.assign(log_p=moved))


@claims.add(
    "annealing-errors-honest",
    "The errors that annealing states are about as large as its real misses.",
    rule=f"Over at least {ENOUGH} reliable runs with a known answer, the root mean square of "
    f"miss ÷ error is below {UNDERSTATED}, with {CONFIDENCE:.0%} confidence.",
    control=Control(
        f"misses redrawn at {UNDERSTATED} times the errors", overconfident, tries=200
    ),
)
def errors_honest(run: Run) -> Finding:
    table = misses(run)
    z = (table.miss / table.spread)[table.reliable.astype(bool)].to_numpy(float)
    if not len(z):
        return undecided("no run was reliable")
    value = (
        f"the root mean square is {np.sqrt(np.mean(z**2)):.2f}; {np.sum(abs(z) < 1)} of {len(z)} "
        f"misses are within one error, and {np.sum(abs(z) < 2)} within two"
    )
    if len(z) < ENOUGH:
        return undecided(value)
    holds = z @ z / chdtri(len(z), CONFIDENCE) < UNDERSTATED**2
    return Finding(value, holds, reason="The misses may be well above the errors.")


def lagging(run: Run, rng: np.random.Generator) -> Run:
    narrow = run.narrow
    apart = APART * DECADE + rng.normal(size=len(narrow)) * narrow.error
    return run.replace(narrow=narrow.assign(reverse=narrow.forward + apart))


@claims.add(
    "forward-meets-reverse",
    "For functions drawn from the prior, annealing's bounds from below and above meet.",
    rule=f"For each of at least {ENOUGH} draws, reliable or not, the two are within {APART} "
    f"decade. Partly: for {NEARLY_ALL:.0%}.",
    control=Control(
        f"each reverse bound redrawn, {APART} decade above", lagging, tries=100
    ),
)
def bounds_meet(run: Run) -> Finding:
    table = drawn(run)
    return _all_within(
        table.reverse - table.forward, APART, "meet", len(table) >= ENOUGH
    )


# Fig. 4.


def shuffled(run: Run, rng: np.random.Generator) -> Run:
    return run.replace(
        wide=run.wide.assign(complexity=rng.permutation(run.wide.complexity))
    )


def _falls(table: pd.DataFrame) -> Finding:
    decisive = len(table) >= MANY_FUNCTIONS
    return _bound.judge(halves(table), envelope=True, decisive=decisive)


_FIG4: dict[str, Any] = {
    "place": "Paper II, §4, Fig. 4",
    "words": "High probability outputs have low complexity, and high complexity outputs have low "
    "probability",
    "paper": "shown for the functions that 10⁸ networks reach",
    "control": Control(_bound.SHUFFLED, shuffled, tries=100),
}


@claims.add(
    "bound-at-width-40",
    "At width 40, the highest probabilities fall with complexity over its whole range.",
    rule=f"For at least {MANY_FUNCTIONS} functions, with each unreliable run at its higher "
    f"estimate. {_bound.RULE}",
    **_FIG4,
)
def bound_at_width_40(run: Run) -> Finding:
    return _falls(at_width_40(run))


@claims.add(
    "bound-below-counting",
    "At infinite width, the highest probabilities fall with complexity over its whole range.",
    rule=f"For at least {MANY_FUNCTIONS} functions. {_bound.RULE}",
    **_FIG4,
)
def bound_below_counting(run: Run) -> Finding:
    return _falls(decades(run.wide))


# Fig. 5.


def _follows_law(sample: pd.DataFrame, last: int, draws: int) -> Finding:
    found = gaps(sample, EXPONENTS[last >= EXPONENTS])
    if found.isna().any(axis=None):
        return undecided("the draws are too few for a curve")
    size, spare, limit = found.gap.abs(), ERRORS * found.error, math.log10(FACTOR)
    worst = size.idxmax()
    value = (
        f"the widest gap is {found.gap[worst]:z.2f} ± {max(found.error[worst], 0.01):.2f} "
        f"decades, at rank {power(worst)}"
    )
    if draws < MANY_DRAWS:
        return undecided(value)
    if len(far := found.index[size - spare >= limit]):
        reason = f"At rank {power(far[0])} the curve is over a factor of {FACTOR} from the law."
        return Finding(value, False, reason=reason)
    if len(unsure := found.index[size + spare >= limit]):
        reason = f"At rank {power(unsure[0])} the error is too wide to tell."
        return Finding(value, False, decisive=False, reason=reason)
    return Finding(value, True)


def _drifting(exponents: np.ndarray, last: int) -> np.ndarray:
    return law(exponents) - math.log10(FACTOR) * exponents / last


_DRIFT = f"a curve that drifts to {FACTOR} times below the law"


def _off_law(last: int) -> Control:
    def make(run: Run, rng: np.random.Generator) -> Run:
        table = run.mixture.sort_values("log_p", ascending=False, kind="stable")
        exponents, _ = curve(wide_sample(run))
        planted = table.assign(log_p=_drifting(exponents, last) * DECADE)
        again = planted.groupby("power").sample(frac=1, replace=True, random_state=rng)
        return run.replace(mixture=again.reset_index(drop=True))

    return Control(f"{_DRIFT}, resampled", make, 100)


def drawn_off_law(run: Run, rng: np.random.Generator) -> Run:
    """Draw ranks by the law, and keep each with the chance that makes the curve drift."""
    exponents = rng.uniform(0, ENDS[1], 100 * len(drawn(run)))
    log_p = _drifting(exponents, FAR)
    is_kept = rng.random(len(log_p)) < 10 ** (log_p - law(exponents))
    kept = np.flatnonzero(is_kept)[: len(drawn(run))]
    table = {"name": "drawn", "tries": kept + 1, "log_p": log_p[kept] * DECADE}
    return run.replace(narrow=pd.DataFrame(table))


def _law_rule(last: int) -> str:
    return (
        f"At every third decade of rank from {power(EXPONENTS[0])} to {power(last)}, the curve is "
        f"within a factor of {FACTOR} of the law, with {ERRORS} standard errors to spare. It fails "
        f"if it is outside by as many. Each map gives at least {MANY_DRAWS} draws."
    )


@claims.add(
    "zipf-at-width-40",
    f"At width 40, Zipf's law holds to rank {power(FAR)}, far beyond any count.",
    rule=_law_rule(FAR),
    control=Control(f"new draws from {_DRIFT}", drawn_off_law, 100),
)
def law_at_width_40(run: Run) -> Finding:
    return _follows_law(narrow_sample(run), FAR, len(drawn(run)))


@claims.add(
    "zipf-beyond-counting",
    f"At infinite width, Zipf's law holds to rank {power(FAR)}.",
    rule=_law_rule(FAR),
    control=_off_law(FAR),
)
def beyond_counting(run: Run) -> Finding:
    return _follows_law(wide_sample(run), FAR, run.parameters.ranked)


@claims.add(
    "zipf-to-the-last-rank",
    "At infinite width, Zipf's law holds over nearly all 2¹²⁸ ranks, as its constant assumes.",
    rule=_law_rule(EXPONENTS[-1]),
    control=_off_law(EXPONENTS[-1]),
)
def to_the_last_rank(run: Run) -> Finding:
    return _follows_law(wide_sample(run), EXPONENTS[-1], run.parameters.ranked)
