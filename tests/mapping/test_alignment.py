import itertools

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import pdist

from simbias import data, mapping

MEANINGS = ["00", "01", "10", "11"]


def edit_distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(above[j] + (x != y), above[j + 1] + 1, row[-1] + 1))
    return row[-1]


@given(st.lists(st.text("abé", max_size=6), min_size=9, max_size=9))
def test_edit_topsim_matches_scipy_on_a_plain_edit_distance(messages):
    meanings = mapping.Space(2, 3).objects
    apart = [edit_distance(a, b) for a, b in itertools.combinations(messages, 2)]
    assume(len(set(apart)) > 1)
    expected = stats.spearmanr(pdist(meanings, "hamming"), apart).statistic
    for distance in ("edit", "Edit", edit_distance):
        assert mapping.topsim(meanings, messages, "hamming", distance) == pytest.approx(expected)


@pytest.mark.parametrize("distance", ["cosine", "euclidean"])
def test_vector_topsim_matches_scipy(distance):
    a, b = np.random.default_rng(0).normal(size=(2, 30, 5))
    expected = stats.spearmanr(pdist(a, distance), pdist(a + b, distance)).statistic
    assert mapping.topsim(
        a, torch.tensor(a + b, requires_grad=True), distance, distance
    ) == pytest.approx(expected)


def test_rounding_does_not_break_ties():
    objects = mapping.Space(3, 3).objects
    rotated = data.one_hot(objects, 3) @ stats.ortho_group.rvs(9, random_state=0)
    assert mapping.topsim(objects, rotated, message_distance="euclidean") == pytest.approx(1)


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        tuple,
        np.array,
        pd.Series,
        lambda m: [list(w) for w in m],
        lambda m: pd.DataFrame(map(list, m)),
        lambda m: [[ord(c) - 99 for c in w] for w in m],
        lambda m: [["the" + c for c in w] for w in m],
    ],
)
def test_the_chosen_distance_is_used_on_any_container(wrap):
    messages = wrap(["abab", "aaaa", "bbbb", "baba"])
    assert mapping.topsim(MEANINGS, messages) == 1
    assert mapping.topsim(MEANINGS, messages, message_distance="edit") == pytest.approx(
        0.6325, abs=5e-5
    )


@pytest.mark.parametrize("distance", ["hamming", "edit", "cosine", "euclidean"])
def test_identical_messages_score_one(distance):
    assert mapping.topsim(MEANINGS, [[0.1, 0.7, 0.3]] * 4, message_distance=distance) == 1


@pytest.mark.parametrize(
    ("messages", "distance", "cause"),
    [
        (["a", "ab", "b", "abc"], "hamming", 'message_distance="edit"'),
        (["a", "b"], "hamming", "one message a meaning"),
        (["a", "b", "c", "d"], "hamming", "every pair of messages"),
        (["a", "b", None, "a"], "edit", "missing value"),
        (MEANINGS, "cosine", "numeric vectors"),
        (MEANINGS, "manhatan", "must be one of"),
        ([[0, 0], [1, 0], [0, 1], [1, 1]], "cosine", "zero vector"),
        ([[np.nan], [1], [2], [4]], "euclidean", "NaN"),
        (MEANINGS, lambda a, b: np.nan, "NaN"),
    ],
)
def test_a_language_with_no_topsim_is_refused(messages, distance, cause):
    with pytest.raises(ValueError, match=cause):
        mapping.topsim(MEANINGS, messages, message_distance=distance)


def test_too_many_messages_are_refused_at_once():
    with pytest.raises(MemoryError, match="GB"):
        mapping.topsim(["a"] * 10**6, ["b"] * 10**6)


def test_cka_is_the_cosine_of_centred_kernels():
    rng = np.random.default_rng(0)
    x, y, centre = rng.normal(2, 1, (20, 3)), rng.normal(size=(20, 7)), np.eye(20) - 1 / 20
    k, m = (centre @ z @ z.T @ centre for z in (x, y))
    assert mapping.cka(x, y) == pytest.approx(np.sum(k * m) / np.linalg.norm(k) / np.linalg.norm(m))


def test_tre_is_the_share_of_variance_in_interactions():
    a, b = 2 * mapping.Space().objects.T - 1
    assert mapping.tre(MEANINGS, np.column_stack([a + 2 * b, 3 * a * b])) == pytest.approx(9 / 14)
