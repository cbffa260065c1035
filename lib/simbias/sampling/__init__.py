"""Which outputs a map gives to random inputs, and how often (paper II).

Drawing parameters from a prior, and writing down the network's output on every Boolean input,
samples the *parameter-function map*. :func:`sample_functions` does that at scale. :func:`fold` is
the map from RNA sequences to structures, and :func:`sample_map` takes a map of your own. For any of
them, :func:`fit_bound` relates the probabilities to a complexity.
"""

from simbias.sampling.bound import Bound, Violations, fit_bound, predict_bound
from simbias.sampling.counts import Counts
from simbias.sampling.functions import ACTIVATIONS
from simbias.sampling.network import boolean_inputs
from simbias.sampling.outputs import output_table, sample_map
from simbias.sampling.plain import logits
from simbias.sampling.priors import PRIORS, Gaussian, Uniform
from simbias.sampling.rna import (
    fold,
    random_sequences,
    structure_bits,
    structure_layout,
    structure_probability,
)
from simbias.sampling.sample import sample_functions

__all__ = [
    "ACTIVATIONS",
    "PRIORS",
    "Bound",
    "Counts",
    "Gaussian",
    "Uniform",
    "Violations",
    "boolean_inputs",
    "fit_bound",
    "fold",
    "logits",
    "output_table",
    "predict_bound",
    "random_sequences",
    "sample_functions",
    "sample_map",
    "structure_bits",
    "structure_layout",
    "structure_probability",
]
