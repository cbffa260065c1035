"""The Gaussian processes that networks become as they widen (paper II, Supplement A.1)."""

from simbias.gp.dense import fc_kernel

__all__ = ["fc_kernel"]
