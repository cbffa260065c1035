"""The settings and derived tables that the chapter's rules and its page both read."""

import math

import numpy as np
import pandas as pd
from scipy.special import gammaln

from simbias.publishing import Run

from . import _bound

DECADE = math.log(10)
LN_OUTPUTS = 128 * math.log(2)
CLOSE, APART, NEARLY_ALL, ENOUGH = 0.3, 1, 0.9, 30
FAMILIES = "drawn", "designed", "random"
FACTOR, ERRORS, RESAMPLES = 10, 2.5, 200
EXPONENTS, FAR = np.arange(3, 37, 3), 15  # Of the ranks at which the law is checked.


def decades(table: pd.DataFrame) -> pd.DataFrame:
    """Turn a table's natural logarithms into common ones. What was not found is NaN."""
    logs = ["truth", "noise", "log_p", "log_q", "error", "forward", "reverse", "ep"]
    turned = {
        name: table[name].astype(float) / DECADE for name in logs if name in table
    }
    return table.assign(**turned).replace([np.inf, -np.inf], np.nan)


def misses(run: Run) -> pd.DataFrame:
    """Add each estimate's miss, and its error together with the count's own."""
    table = decades(run.checks)
    return table.assign(
        miss=table.log_p - table.truth, spread=np.hypot(table.error, table.noise)
    )


def counted(run: Run) -> pd.DataFrame:
    return misses(run).query("test != 'closed form'")


def drawn(run: Run) -> pd.DataFrame:
    return decades(run.narrow[run.narrow.name == "drawn"])


def at_width_40(run: Run) -> pd.DataFrame:
    """List the annealed functions once each. An unreliable run gives its higher estimate.

    Too low an estimate would favour an upper bound.
    """
    table = decades(run.narrow).dropna(subset="log_p").drop_duplicates("function")
    highest = table[["log_p", "reverse"]].max(axis=1)
    table = table.assign(log_p=table.log_p.where(table.reliable.astype(bool), highest))
    return table.merge(run.wide[["function", "family", "complexity"]])


def halves(table: pd.DataFrame) -> _bound.Pair:
    table = table.assign(probability=10.0**table.log_p)
    table = table[["function", "complexity", "probability"]]
    return table[::2], table[1::2]


def by_balance(run: Run) -> np.ndarray:
    """Return log₁₀ P for each number of ones, if all such functions were as likely as each other.

    A function and its negation are pooled, and half a sighting keeps each share above zero.
    """
    counts, ones = run.balance["count"].to_numpy(float), np.arange(129)
    counts = counts + counts[::-1] + 0.5
    ways = gammaln(129) - gammaln(ones + 1) - gammaln(129 - ones)
    return np.asarray((np.log(counts / counts.sum()) - ways) / DECADE)


def wide(run: Run) -> pd.DataFrame:
    ones = run.wide.function.str.count("1")
    return decades(run.wide).assign(ones=ones, balance=by_balance(run)[ones])


def law(exponents: np.ndarray) -> np.ndarray:
    """Return log₁₀ P at the ranks 10^exponents."""
    return np.asarray(-exponents - math.log10(LN_OUTPUTS))


def ranked(log_p: np.ndarray, log_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return log₁₀ of rank and of P, for draws that each stand for so many functions."""
    order = np.argsort(-log_p, kind="stable")
    return np.log10(np.cumsum(10.0 ** log_weights[order])), log_p[order]


def wide_sample(run: Run) -> pd.DataFrame:
    return decades(run.mixture)


def narrow_sample(run: Run) -> pd.DataFrame:
    """Return the draws at width 40, whose map Q is the prior without the two constants."""
    table = drawn(run)
    kept = max(1, len(table)) / max([1, *table.tries])
    log_p = table.log_p.dropna()
    return pd.DataFrame({"power": 1, "log_p": log_p, "log_q": log_p - math.log10(kept)})


def curve(sample: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    stands_for = -sample.log_q.to_numpy() - math.log10(max(1, len(sample)))
    return ranked(sample.log_p.to_numpy(), stands_for)


def balance_curve(run: Run) -> tuple[np.ndarray, np.ndarray]:
    ways = np.log10([float(math.comb(128, ones)) for ones in range(129)])
    return ranked(by_balance(run), ways)


def gaps(sample: pd.DataFrame, exponents: np.ndarray = EXPONENTS) -> pd.DataFrame:
    """Tabulate the decades by which the curve is above the law, with errors by resampling."""
    table = sample.sort_values("log_p", ascending=False, kind="stable")
    rng, times = np.random.default_rng(0), np.ones((RESAMPLES + 1, len(table)))
    for rows in table.groupby("power").indices.values():
        times[1:, rows] = rng.multinomial(
            len(rows), [1 / len(rows)] * len(rows), RESAMPLES
        )
    ranks = np.cumsum(times * 10.0 ** -table.log_q.to_numpy(), axis=1) / len(table)
    reached = np.array([np.searchsorted(row, 10.0**exponents) for row in ranks])
    above = np.append(table.log_p, np.nan)[reached] - law(exponents)
    return pd.DataFrame(
        {"gap": above[0], "error": above[1:].std(axis=0, ddof=1)}, exponents
    )


def power(exponent: object) -> str:
    return "10" + str(exponent).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
