"""The kernel of an infinitely wide, fully connected ReLU network."""

from typing import Any

import numpy as np

from simbias._guards import fits_in_memory, whole


def fc_kernel(x: Any, depth: int = 1, sigma_w: float = 1, sigma_b: float = 1) -> np.ndarray:
    """Return the covariance of the network's outputs, of shape ``(n, n)``.

    The first layer gives K = σb² + σw² x·x′ / d. With cos θ = K(x, x′) / √(K(x, x) K(x′, x′)), each
    hidden layer then gives K ← σb² + σw² √(K(x, x) K(x′, x′)) (sin θ + (π − θ) cos θ) / 2π.

    Args:
        x: The inputs, of shape ``(n, ...)``. Each is flattened to d numbers.
        depth: The number of hidden layers.
        sigma_w: σw. Weights have variance σw² / fan-in.
        sigma_b: σb. Biases have variance σb².
    """
    x = np.asarray(x, dtype=float)
    x = x.reshape(len(x), -1)
    fits_in_memory("This kernel", 40 * len(x) ** 2, "Use fewer inputs.")
    kernel = sigma_b**2 + sigma_w**2 * (x @ x.T) / x.shape[1]
    for _ in range(whole("depth", depth, 0)):
        norms = np.sqrt(np.outer(kernel.diagonal(), kernel.diagonal()))
        cosine = np.divide(kernel, norms, out=np.zeros_like(kernel), where=norms > 0).clip(-1, 1)
        arc = np.sqrt(1 - cosine**2) + np.arccos(-cosine) * cosine
        kernel = sigma_b**2 + sigma_w**2 * norms * arc / (2 * np.pi)
    return kernel
