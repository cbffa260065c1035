"""Numbers that the papers publish, for comparison with ours."""

import itertools

import pandas as pd

# ρ and p against coding length, then ρ and p against topsim.
_TABLE_1 = [
    (0.6475, 8.1e-32, -0.7101, 1.4e-40),
    (0.5793, 2.4e-24, -0.7817, 5.3e-54),
    (0.6598, 2.3e-33, -0.5731, 9.4e-24),
    (0.5378, 1.4e-20, -0.7223, 1.2e-42),
    (0.5976, 3.5e-26, -0.7963, 2.2e-57),
    (0.6386, 9.8e-31, -0.7311, 4.5e-44),
    (0.5672, 3.4e-23, -0.6418, 4.1e-31),
    (0.5582, 2.3e-22, -0.7026, 2.1e-39),
    (0.6866, 5.0e-37, -0.5911, 1.6e-25),
    (0.5932, 1.1e-25, -0.6057, 5.1e-27),
    (0.5403, 8.4e-21, -0.6720, 5.5e-35),
    (0.4433, 9.5e-14, -0.6585, 3.4e-33),
    (0.6711, 7.4e-35, -0.2619, 2.2e-5),
    (-0.015, 0.8159, -0.0297, 0.6358),
    (-0.5115, 1.8e-18, 0.0423, 0.4999),
    (-0.2876, 2.8e-6, 0.0197, 0.7538),
]


# Test error, PAC-Bayes bound and ln P at 10,000 images.
_IMAGE_RESULTS = {
    ("mnist", "cnn"): (0.023, 0.134, -1416),
    ("mnist", "fc"): (0.031, 0.169, -1829),
    ("fashion-mnist", "cnn"): (0.071, 0.175, -1897),
    ("fashion-mnist", "fc"): (0.070, 0.188, -2055),
    ("cifar10", "cnn"): (0.319, 0.485, -6618),
    ("cifar10", "fc"): (0.341, 0.518, -7279),
}


def image_results() -> pd.DataFrame:
    """Return the ``error``, ``bound`` and ``log_p`` that paper II's authors stored with their code.

    They are for 10,000 images with true labels, and are indexed by dataset and architecture.
    """
    index = pd.MultiIndex.from_tuples(list(_IMAGE_RESULTS), names=["dataset", "architecture"])
    return pd.DataFrame(list(_IMAGE_RESULTS.values()), index, ["error", "bound", "log_p"])


def table1() -> pd.DataFrame:
    """Return Table 1 of Ren and Sutherland (2024), indexed by network, optimizer and loss.

    ``coding_length`` and ``topsim`` are Pearson's ρ of each with convergence time, and
    ``coding_length_p`` and ``topsim_p`` their p-values.
    """
    rows = itertools.product(("oht2", "oht3", "image_mlp", "resnet"), ("sgd", "adam"), ("ce", "l2"))
    index = pd.MultiIndex.from_tuples(list(rows), names=["network", "optimizer", "loss"])
    return pd.DataFrame(_TABLE_1, index, ["coding_length", "coding_length_p", "topsim", "topsim_p"])
