"""Which functions random networks compute, and how often (paper II).

Drawing parameters from a prior, and writing down the network's output on every Boolean input,
samples the *parameter-function map*. :func:`sample_functions` does that at scale, and
:func:`fit_bound` relates the resulting probabilities to a complexity.
"""

from simbias.sampling.bound import Bound, Violations, fit_bound
from simbias.sampling.counts import Counts
from simbias.sampling.functions import ACTIVATIONS
from simbias.sampling.network import boolean_inputs
from simbias.sampling.plain import logits
from simbias.sampling.priors import PRIORS, Gaussian, Uniform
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
    "logits",
    "sample_functions",
]
