"""Training all 256 mappings at once, against a plain torch.optim loop over them."""

import copy
import itertools

import numpy as np
import torch
from harness import CORES, fresh_processes, report, seconds
from torch.nn.functional import cross_entropy

from simbias import mapping, training

LABELS = mapping.Space().mappings()
TIMED = 8  # Mappings that the loop trains in each process. Its time is scaled to 256.


def loop(network: str, optimizer: str, threads: int) -> tuple[float, list[float]]:
    """Return the loop's seconds a mapping, and its convergence times."""
    torch.set_num_threads(threads)
    initial, inputs, recipe = training.setting(network, optimizer, seed=0)
    x, areas = torch.tensor(inputs, dtype=torch.float32), []

    def train_all() -> None:
        areas.clear()
        for y in torch.tensor(LABELS[:TIMED]):
            model, area = copy.deepcopy(initial), 0.0
            if optimizer == "adam":
                step = torch.optim.Adam(model.parameters(), recipe.learning_rate)
            else:
                step = torch.optim.SGD(model.parameters(), recipe.learning_rate, recipe.momentum)
            for _ in range(recipe.steps):
                loss = 2 * cross_entropy(model(x).view(8, 2), y.view(8))
                step.zero_grad()
                loss.backward()
                step.step()
                area += loss.item()
            areas.append(area)

    return seconds(train_all, repeats=2) / TIMED, areas


def compare(network: str, optimizer: str, each: list[float], pool_time: float) -> dict[str, object]:
    model, inputs, recipe = training.setting(network, optimizer, seed=0)
    runs = training.train_many(model, inputs, LABELS, recipe)
    np.testing.assert_allclose(runs.convergence_time[:TIMED], each, rtol=1e-2)
    ours = seconds(lambda: training.train_many(model, inputs, LABELS, recipe), repeats=5)
    plain = 256 * loop(network, optimizer, CORES)[0]
    return {
        "setting": f"{network} {optimizer}",
        "simbias (ms)": round(1000 * ours),
        "loop (s)": plain,
        "ratio": round(plain / ours),
        "ratio to one loop a core": round(pool_time / ours),
    }


if __name__ == "__main__":
    rows = []
    with fresh_processes() as pool:
        for row in itertools.product(("oht2", "oht3", "image_mlp"), ("sgd", "adam")):
            jobs = [pool.submit(loop, *row, 1) for _ in range(CORES)]
            results = [job.result() for job in jobs]
            rows.append(compare(*row, results[0][1], 256 / sum(1 / time for time, _ in results)))
    report("training", rows, f"The loop is timed on {TIMED} mappings, and scaled to 256.")
