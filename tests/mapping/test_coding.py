import itertools
import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from simbias import mapping

FIGURE_3 = {
    "00 11 10 01": ("Sbx00;Srx10;Sbc11;Src01", 67.29),
    "00 01 10 11": ("SAB;Ab0;Ar1;Bx0;Bc1", 59.20),
    "00 11 00 00": ("Sbx,rc,rx00;Sbc11", 53.49),
    "01 01 01 01": ("Sbx,rx,bc,rc01", 40.55),
}


@pytest.mark.parametrize("messages", FIGURE_3)
def test_figure_3(messages):
    string, bits = FIGURE_3[messages]
    assert Counter(mapping.description(messages, convention="text")) == Counter(string)
    assert mapping.coding_length(messages, convention="text") == pytest.approx(bits, abs=0.005)


def test_toy256_has_the_notebooks_values():
    table = mapping.toy256()
    assert list(table) == ["messages", "kind", "coding_length", "topsim"]
    spans = table.groupby("kind")[["coding_length", "topsim"]].agg(["min", "max"]).round(2)
    assert spans.loc[list(mapping.KINDS)].to_numpy().tolist() == [
        [38.55, 40.55, 1, 1],
        [49.25, 55.55, -1, 0.5],
        [59.2, 59.2, 1, 1],
        [67.29, 67.29, -0.5, -0.5],
    ]
    assert mapping.coding_length("00 11 00 00") == pytest.approx(50, abs=0.005)


def test_only_the_text_convention_tells_compositional_mappings_apart():
    group = mapping.Space().compositional()
    distinct = [
        len({mapping.description(m, convention=c) for m in group}) for c in ("code", "text")
    ]
    assert distinct == [4, 8]


@given(st.integers(2, 3), st.integers(3, 4), st.integers(0, 99))
def test_a_compositional_grammar_generates_its_mapping(factors, values, seed):
    space = mapping.Space(factors, values)
    m = space.partly_compositional(factors, seed=seed)
    start, *rules = mapping.grammar(m)
    words = {rule.split()[1]: int(rule.split()[-1]) for rule in rules}
    order = [ord(head) - ord("A") for head in start.split()[-1]]
    assert [[words[name.split()[f]] for f in order] for name in space.names] == m.tolist()


@given(st.text("abcde", min_size=2).filter(lambda text: len(set(text)) > 1))
def test_codes_match_entropy_and_the_best_prefix_code(text):
    table = mapping.code_table(text)
    counts = table["count"].tolist()
    assert counts @ table.shannon == pytest.approx(len(text) * stats.entropy(counts, base=2))
    lengths = itertools.product(range(1, 5), repeat=len(counts))
    best = min(table["count"] @ list(code) for code in lengths if sum(2.0**-n for n in code) <= 1)
    assert counts @ table.huffman == best


@given(st.integers(2, 10), st.integers(2, 10))
def test_the_bounds_can_number_what_they_describe(factors, values):
    group = math.log2(math.factorial(values) ** factors * math.factorial(factors))
    assert (
        group
        <= mapping.compositional_bits(factors, values)
        < mapping.bijection_bits(factors, values)
    )
    assert math.lgamma(values**factors + 1) / math.log(2) <= mapping.bijection_bits(factors, values)
