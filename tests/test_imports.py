"""Imports point one way, and the light packages stay light."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("packages", "unwanted"),
    [
        (
            "complexity, mapping, sampling, gp, data",
            {"torch", "matplotlib", "sympy", "distributed"},
        ),
        ("training", {"matplotlib", "simbias.plots", "simbias.publishing"}),
        ("plots", {"torch", "simbias.training", "simbias.sampling", "simbias.publishing"}),
    ],
)
def test_a_package_does_not_load_what_it_does_not_need(packages, unwanted):
    code = f"import sys; from simbias import {packages}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not unwanted & set(loaded)
