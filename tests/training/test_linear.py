import dataclasses

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from simbias import data, mapping, training

X, LABELS = data.one_hot(mapping.Space().objects, 2), mapping.Space().mappings()[[0, 27, 57]]
RECIPE = training.Recipe(optimizer="sgd", loss="l2", learning_rate=0.3, momentum=0.9, steps=60)


def test_the_kernel_matches_finite_differences():
    model = training.mlp([4, 5, 4], seed=0).double().requires_grad_(False)
    columns = []
    for entry in (w for p in model.parameters() for w in p.view(-1)):
        before = model(torch.tensor(X))
        entry += 1e-7
        columns.append((model(torch.tensor(X)) - before).flatten().numpy() / 1e-7)
    found = training.tangent_kernel(model.requires_grad_(True), X)
    np.testing.assert_allclose(found, np.transpose(columns) @ columns, atol=1e-5)


@given(st.floats(0, 0.9), st.floats(0, 0.95))
@example(0.125, 0.25)  # The two roots coincide.
def test_the_forecast_is_exact_for_a_linear_model(rate, momentum):
    model = training.mlp([4, 4], seed=0).double()
    recipe = dataclasses.replace(RECIPE, learning_rate=rate, momentum=momentum, steps=20)
    trained = training.train_many(model, X, LABELS, recipe).losses
    np.testing.assert_allclose(
        training.linearised_losses(model, X, LABELS, recipe), trained, atol=1e-6
    )


def test_the_forecast_approaches_training_as_an_ntk_network_widens():
    def gap(width, seed):
        model = training.mlp([4, width, 4], seed=seed, parameterisation="ntk")
        trained = training.train_many(model, X, LABELS, RECIPE).losses
        return (
            np.abs(training.linearised_losses(model, X, LABELS, RECIPE) - trained).sum()
            / trained.sum()
        )

    gaps = [np.mean([gap(width, seed) for seed in range(4)]) for width in (16, 256, 4096)]
    assert gaps[0] > 2 * gaps[1] > 4 * gaps[2] and gaps[2] < 0.02


@pytest.mark.parametrize(
    "change", [{"loss": "ce"}, {"optimizer": "adam"}, {"weight_decay": 0.1}, {"warm_up": 3}]
)
def test_a_recipe_with_no_closed_form_is_refused(change):
    with pytest.raises(ValueError, match="closed form needs"):
        training.linearised_losses(
            training.mlp([4, 4], seed=0), X, LABELS, dataclasses.replace(RECIPE, **change)
        )


def test_divergence_is_refused():
    with pytest.raises(FloatingPointError, match="Lower it"):
        training.linearised_losses(
            training.mlp([4, 4], seed=0), X, LABELS, dataclasses.replace(RECIPE, learning_rate=5)
        )
