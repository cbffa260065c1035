import itertools

import numpy as np
import pytest
import torch
from torch import nn

from simbias import data, training


def test_the_search_is_exact_for_a_linear_model():
    x = np.random.default_rng(0).normal(size=(300, 6))
    model = nn.Sequential(*training.mlp([6, 1], seed=0), nn.Flatten(0))
    reach = 0.2 * model[0].weight.abs().sum().item()
    expected = np.abs(training.outputs(model, x)) < reach
    assert 0.1 < expected.mean() < 0.9
    assert np.array_equal(training.critical_samples(model, x, radius=0.2), expected)


@pytest.mark.parametrize("exhaustive", [False, True])
def test_the_search_finds_nearly_all_that_a_grid_does_and_no_more(exhaustive):
    x = np.random.default_rng(0).normal(size=(200, 1, 2, 1))
    model = training.classifier(x.shape[1:], 20, seed=1, filters=(), prior=(2, 0.3))
    grid = np.array(list(itertools.product(np.linspace(-0.4, 0.4, 17), repeat=2))).reshape(
        -1, 1, 2, 1
    )
    expected = np.array([np.ptp(np.sign(training.outputs(model, point + grid))) > 0 for point in x])
    found = training.critical_samples(model, x, radius=0.4, exhaustive=exhaustive)
    assert (
        expected.sum() > 20
        and not (found & ~expected).any()
        and found.sum() >= 0.9 * expected.sum()
    )


def test_fit_stops_at_zero_error_and_leaves_the_model_alone():
    images = data.images(64)
    x, model = (
        images.pixels - images.pixels.mean(axis=0),
        training.classifier((28, 28, 1), 4, seed=0),
    )
    before = training.outputs(model, x)
    fit = training.fit(model, 3 * x, images.labels, seed=0)
    assert fit.error == 0 and np.array_equal(training.outputs(fit.model, 3 * x) > 0, images.labels)
    assert training.fit(model, 3 * x, images.labels, seed=0, max_epochs=fit.epochs - 1).error > 0
    assert np.array_equal(training.outputs(model, x), before)


def test_bad_models_and_labels_are_refused():
    with pytest.raises(ValueError, match="logits of shape"):
        training.critical_samples(training.mlp([3, 2], seed=0), torch.zeros(5, 3))
    with pytest.raises(ValueError, match="zeros and ones"):
        training.fit(
            training.classifier((2, 2, 1), 2, seed=0, filters=()),
            np.zeros((2, 2, 2, 1)),
            [0, 7],
            seed=0,
        )
    with pytest.raises(ValueError, match="filters shrink"):
        training.classifier((6, 6, 1), 2, seed=0)
