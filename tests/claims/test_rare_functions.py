import math

import numpy as np
import pandas as pd
import pytest

DECADE = math.log(10)


@pytest.fixture
def rules(rules_of):
    return rules_of("rare_functions")


def checks(misses):
    table = {"test": ["gaussian", "fig4"] * (len(misses) // 2), "log_p": np.array(misses) - 20}
    return pd.DataFrame(table).assign(truth=-20, noise=0.06, error=0.08, reliable=True)


@pytest.mark.parametrize(
    ("misses", "verdict"),
    [
        ([0.6] * 30, "reproduced"),
        ([0.6] * 28 + [0.8, -np.inf], "partly"),
        ([-0.8] * 30, "not reproduced"),
        ([0] * 28, "inconclusive"),
    ],
)
def test_estimates_must_match_counts(rules, run_of, misses, verdict):
    assert rules.matches_counts(run_of("rare_functions", checks=checks(misses))).verdict == verdict


@pytest.mark.parametrize(("miss", "verdict"), [(0.11, "reproduced"), (0.12, "not reproduced")])
def test_errors_must_cover_the_misses(rules, run_of, miss, verdict):
    # The 1% point of χ² on 50 degrees of freedom is 29.7, so the limit is 1.5 √(29.7 / 50) = 1.16.
    found = rules.errors_honest(run_of("rare_functions", checks=checks([miss] * 50)))
    assert found.verdict == verdict and f"is {10 * miss:.2f};" in found.value


@pytest.mark.parametrize(("gap", "verdict"), [(2.2, "reproduced"), (2.4, "not reproduced")])
def test_the_bounds_must_meet(rules, run_of, gap, verdict):
    narrow = pd.DataFrame({"name": ["drawn"] * 30, "forward": -40, "reverse": gap - 40})
    assert rules.bounds_meet(run_of("rare_functions", narrow=narrow)).verdict == verdict


@pytest.mark.parametrize(("slope", "verdict"), [(0.5, "reproduced"), (0, "not reproduced")])
def test_the_bound_must_fall(rules, run_of, slope, verdict):
    rng = np.random.default_rng(0)
    k = rng.integers(10, 150, 300)
    log_p = -slope * k - rng.exponential(10, 300)
    wide = pd.DataFrame({"function": map(str, range(300)), "complexity": k, "log_p": log_p})
    assert rules.bound_below_counting(run_of("rare_functions", wide=wide)).verdict == verdict


def test_an_unreliable_run_cannot_help_the_bound_by_lagging(rules, run_of):
    rng = np.random.default_rng(0)
    k = rng.integers(10, 150, 300)
    flat, names = -rng.exponential(10, 300), list(map(str, range(300)))
    wide = pd.DataFrame({"function": names, "family": "random", "complexity": k})
    narrow = pd.DataFrame({"function": names, "log_p": flat - k / 2, "reverse": flat})

    def verdict(table):
        return rules.bound_at_width_40(run_of("rare_functions", wide=wide, narrow=table)).verdict

    assert verdict(narrow.assign(reliable=True)) == "reproduced"
    assert verdict(narrow.assign(reliable=False)) == "not reproduced"
    assert verdict(pd.concat([narrow[:200]] * 2).assign(reliable=True)) == "inconclusive"


def test_a_rank_curve_that_bends_holds_only_before_the_bend(rules, run_of):
    # Draws that are even in ln rank have Q = 1 / (rank ln N), whatever P is.
    ln_rank = np.linspace(0, 128 * math.log(2), 1400)
    zipf = -ln_rank - math.log(128 * math.log(2))

    def run(log_p):
        mixture = pd.DataFrame({"power": np.arange(1400) % 7, "log_p": log_p, "log_q": zipf})
        return run_of("rare_functions", {"ranked": 200}, mixture=mixture)

    straight, bent = run(zipf), run(zipf - (ln_rank / 2 - 10 * DECADE).clip(0))
    np.testing.assert_allclose(rules.gaps(rules.wide_sample(straight)).gap, 0, atol=0.05)
    assert rules.gaps(rules.wide_sample(bent)).gap[30] == pytest.approx(-5, abs=0.05)
    assert rules.to_the_last_rank(straight).verdict == "reproduced"
    assert rules.beyond_counting(bent).verdict == "reproduced"
    assert rules.to_the_last_rank(bent).verdict == "not reproduced"
    assert rules.beyond_counting(run(zipf - 3)).verdict == "not reproduced"
    assert rules.beyond_counting(run(zipf - DECADE)).verdict == "inconclusive"


@pytest.mark.parametrize(("share", "verdict"), [(1, "reproduced"), (0.02, "not reproduced")])
def test_draws_from_the_prior_give_its_own_rank_curve(rules, run_of, share, verdict):
    # The constants take all but this share, and the rest follows the law.
    ln_rank = np.linspace(0, 128 * math.log(2), 1000)
    log_p = math.log(share / (128 * math.log(2))) - ln_rank
    narrow = pd.DataFrame({"name": "drawn", "log_p": log_p, "tries": np.arange(1, 1001) / share})
    run = run_of("rare_functions", narrow=narrow)
    gaps = rules.gaps(rules.narrow_sample(run)).gap
    np.testing.assert_allclose(gaps, math.log10(share), atol=0.05)
    assert rules.law_at_width_40(run).verdict == verdict


def test_balance_alone_shares_out_all_of_the_probability(rules, run_of):
    run = run_of("rare_functions", balance=pd.DataFrame({"count": np.arange(129)}))
    ways = np.array([float(math.comb(128, ones)) for ones in range(129)])
    np.testing.assert_allclose(10 ** rules.by_balance(run) * ways, 1 / 129)
    assert rules.balance_curve(run)[0][-1] == pytest.approx(128 * math.log10(2))
