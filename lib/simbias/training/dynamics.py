"""What learning one example does to the others (paper I, Fig. 2c)."""

import copy
from typing import Any

import numpy as np
import torch
from torch import nn

from simbias.training.task import prepare


def influence(model: nn.Module, inputs: Any, labels: Any, *, learning_rate: float) -> np.ndarray:
    """Take one gradient step on each example alone, and measure every prediction's change.

    Every step starts from the model's present weights, and descends the example's cross-entropy.
    The arithmetic is in float64, because the changes are small.

    Args:
        model: Gives L · V logits an example. It is not changed.
        inputs: The examples, of shape ``(examples, ...)``.
        labels: One mapping, of shape ``(examples, L)``.
        learning_rate: The size of the step.

    Returns:
        The change in log-probability, indexed by the example learned, the example observed, the
        head and the class: shape ``(examples, examples, L, V)``.
    """
    model, x, targets = prepare(copy.deepcopy(model).double(), inputs, [labels], "cpu")
    wanted = targets[:, 0].permute(1, 2, 0)

    def log_p(weights: dict[str, Any]) -> torch.Tensor:
        return torch.func.functional_call(model, weights, x).view(wanted.shape).log_softmax(-1)

    start = dict(model.named_parameters())
    before = log_p(start)
    changes = []
    for gain in (before * wanted).sum((1, 2)):
        slopes = torch.autograd.grad(gain, list(start.values()), retain_graph=True)
        pairs = zip(start.items(), slopes, strict=True)
        changes.append(log_p({name: w + learning_rate * g for (name, w), g in pairs}) - before)
    return torch.stack(changes).detach().numpy()
