"""The kernel of an infinitely wide, fully connected ReLU network."""

from typing import Any

import numpy as np

from simbias._guards import whole
from simbias.gp import tiles


def fc_kernel(
    x: Any, depth: int = 1, sigma_w: float = 1, sigma_b: float = 1, *, other: Any = None
) -> np.ndarray:
    """Return the covariance of the network's outputs, of shape ``(n, n)`` or ``(n, len(other))``.

    The first layer gives K = σb² + σw² x·x′ / d. With cos θ = K(x, x′) / √(K(x, x) K(x′, x′)), each
    hidden layer then gives K ← σb² + σw² √(K(x, x) K(x′, x′)) (sin θ + (π − θ) cos θ) / 2π. The
    paper's text and its code agree on this.

    Args:
        x: The inputs, of shape ``(n, ...)``. Each is flattened to d numbers.
        depth: The number of hidden layers.
        sigma_w: σw. Weights have variance σw² / fan-in.
        sigma_b: σb. Biases have variance σb².
        other: A second set of inputs x′. The default is ``x``.

    >>> fc_kernel([[1, 1], [1, -1]], sigma_b=0).round(3).tolist()  # 1/2, and 1/2π at a right angle
    [[0.5, 0.159], [0.159, 0.5]]
    """
    depth = whole("depth", depth, 0, 10_000)
    tiles.check_scales(sigma_w, sigma_b)
    weights, biases = sigma_w**2, sigma_b**2

    @np.errstate(over="ignore", invalid="ignore")  # tiles.fill reports it.
    def tile(*sets: np.ndarray) -> np.ndarray:
        a, b = (inputs.reshape(len(inputs), -1).astype(float) for inputs in sets)
        kernel = biases + weights * (a @ b.T) / a.shape[1]
        variances = [biases + weights * np.mean(inputs**2, axis=1) for inputs in (a, b)]
        for _ in range(depth):
            norms = np.outer(*map(np.sqrt, variances))
            cosine = np.divide(kernel, norms, out=np.zeros_like(kernel), where=norms > 0).clip(
                -1, 1
            )
            arc = np.sqrt(1 - cosine**2) + np.arccos(-cosine) * cosine
            kernel = biases + weights * norms * arc / (2 * np.pi)
            variances = [biases + weights * variance / 2 for variance in variances]
        return kernel

    return tiles.fill(tile, *tiles.read_inputs(x, other), side=512)
