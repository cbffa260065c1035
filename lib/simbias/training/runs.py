"""Training one model on many labellings."""

import copy
import functools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from simbias._guards import fits_in_memory
from simbias._progress import progress_bar
from simbias.training import compiled, stacked
from simbias.training.recipe import Recipe, loss_and_gradient, make_optimizer

_Result = tuple[torch.Tensor, list[torch.Tensor]]
_STACK_WEIGHTS = 500_000  # A stack this large, with its optimiser's state, stays in a CPU's cache.


@dataclass(frozen=True)
class Runs:
    """The outcome of :func:`train_many`. The first axis of every array is the labelling.

    Attributes:
        losses: The loss before each update, of shape ``(labellings, steps)``.
        final_loss: The loss after the last update.
        logits: The final outputs, of shape ``(labellings, examples, L, V)``.
        hidden: An MLP's final activations, one ``(labellings, examples, width)`` array a hidden
            layer. Empty for other models.
    """

    losses: np.ndarray
    final_loss: np.ndarray
    logits: np.ndarray
    hidden: tuple[np.ndarray, ...]

    @property
    def convergence_time(self) -> np.ndarray:
        """The area under each learning curve, which is the sum of the loss over steps."""
        return self.losses.sum(axis=1, dtype=float)

    def curves(self, table: pd.DataFrame, *, points: int = 50) -> pd.DataFrame:
        """Tabulate the loss at up to ``points`` steps, closer together at the start.

        ``table`` has one row a labelling, with its ``kind``. The result's columns are ``mapping``
        (the table's index), ``kind``, ``step`` and ``loss``.
        """
        last = self.losses.shape[1] - 1
        steps = np.unique(np.round(np.linspace(0, 1, points) ** 2 * last)).astype(int)
        return pd.DataFrame(
            {
                "mapping": table.index.repeat(len(steps)),
                "kind": table.kind.to_numpy().repeat(len(steps)),
                "step": np.tile(steps, len(table)),
                "loss": self.losses[:, steps].ravel(),
            }
        )


def prepare(
    model: nn.Module, inputs: Any, labels: Any, device: str | torch.device
) -> tuple[nn.Module, torch.Tensor, torch.Tensor]:
    """Check a task. Return a copy of the model, the inputs, and ``(V, models, n, L)`` targets."""
    model = copy.deepcopy(model).to(device).train()
    x = (inputs.detach() if torch.is_tensor(inputs) else torch.tensor(np.array(inputs))).to(
        next(model.parameters())
    )
    y = np.array(labels)
    if y.ndim != 3 or y.shape[1] != len(x) or not y.size:
        raise ValueError(
            f"labels must have shape (labellings, {len(x)} examples, heads); got {y.shape}."
        )
    if not x.isfinite().all():
        raise ValueError("inputs hold NaN or infinite values.")
    with torch.no_grad():
        shape = tuple(model(x).shape)
    if len(shape) != 2 or shape[1] % y.shape[2] or shape[1] < 2 * y.shape[2]:
        raise ValueError(
            f"The model must give each example at least 2 logits for each of {y.shape[2]} heads, "
            f"in one row; its output has shape {shape}."
        )
    classes = np.arange(shape[1] // y.shape[2])
    if not np.isin(y, classes).all():
        raise ValueError(f"labels must be whole numbers from 0 to {classes[-1]} for this model.")
    return model, x, torch.tensor(classes[:, None, None, None] == y).to(x)


def _train_one(model: nn.Module, x: torch.Tensor, targets: torch.Tensor, recipe: Recipe) -> _Result:
    model = copy.deepcopy(model)
    optimizer = make_optimizer(recipe, model.parameters())
    losses = []
    for step in range(recipe.steps + 1):
        output = model(x)
        logits = output.reshape(1, len(x), -1, len(targets)).permute(3, 0, 1, 2)
        loss, gradient = loss_and_gradient(recipe.loss, logits.detach(), targets)
        losses.append(loss)
        if step < recipe.steps:
            optimizer.zero_grad()
            logits.backward(gradient)
            optimizer.step()
    return torch.stack(losses, dim=1), [output.detach()[None]]


def _one_a_core(train: Callable[[Any], _Result], jobs: Any, cores: int) -> Iterator[_Result]:
    """Give each core its own jobs: these products are too small to gain from being split."""
    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield from pool.map(train, jobs)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def train_many(
    model: nn.Module, inputs: Any, labels: Any, recipe: Recipe, *, device: str = "cpu"
) -> Runs:
    """Train a copy of ``model`` on each labelling, all from its present weights.

    A network from :func:`mlp` is trained many copies at once, and any other one copy a core.
    Arithmetic has the model's precision. A run that diverges is an error, and so is a task whose
    results would not fit in memory.

    Args:
        model: Gives L · V logits an example. It is not changed.
        inputs: The examples, of shape ``(examples, ...)``.
        labels: Each head's class, of shape ``(labellings, examples, L)``.
        recipe: The optimiser, loss and number of steps.
        device: The torch device that does the work.

    >>> from simbias import mapping, training
    >>> model, inputs, recipe = training.setting("oht2", seed=0)
    >>> train_many(model, inputs, mapping.Space().compositional(), recipe).losses.shape
    (8, 200)
    """
    model, x, targets = prepare(model, inputs, labels, device)
    values, count, examples, heads = targets.shape
    layers = stacked.linear_layers(model)
    kept = recipe.steps + examples * sum(layer.out_features for layer in layers)
    fits_in_memory("This run", 2 * count * kept * x.itemsize, "Use fewer steps or labellings.")
    cores = torch.get_num_threads() if x.is_cpu else 1
    if layers:
        model.requires_grad_(False)
        first = stacked.reduce_first_layer(x, layers[0].weight.T, recipe)
        weights = first.weight.numel() + sum(layer.weight.numel() for layer in layers[1:])
        size = max(1, _STACK_WEIGHTS * (1 if x.is_cpu else 100) // weights)
        stacks = min(count, 2 * -(-count // (2 * size)))
        tiny = x.is_cpu and examples == compiled.EXAMPLES and x.itemsize >= 4
        train = functools.partial(
            (compiled if tiny else stacked).train_stack, first, layers, recipe=recipe
        )
    else:
        if x.ndim == 4:
            x = x.contiguous(memory_format=torch.channels_last)
            model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        stacks, train = count, functools.partial(_train_one, model, x, recipe=recipe)
    parts = []
    with progress_bar(count, "networks") as bar:
        jobs = [job.contiguous() for job in targets.tensor_split(stacks, dim=1)]
        for losses, activations in _one_a_core(train, jobs, cores):
            if not losses.isfinite().all():
                raise FloatingPointError(
                    f"Training diverged at learning rate {recipe.learning_rate:g}. Lower it."
                )
            parts.append([tensor.cpu().numpy() for tensor in (losses, *activations)])
            bar.update(len(losses))
    curves, *hidden, logits = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return Runs(
        curves[:, :-1], curves[:, -1], logits.reshape(count, examples, heads, values), tuple(hidden)
    )
