"""Training Boolean networks to zero error, against a plain torch.optim loop on each core."""

import numpy as np
import torch
from harness import CORES, fresh_processes, report, seconds

from simbias import sampling, training

WIDTHS, PRIOR, RATE = (7, 40, 40, 1), sampling.Gaussian(1.4, 0.5), 0.05
EXAMPLES = np.random.default_rng(0).permutation(128)[:64]
INPUTS = sampling.boolean_inputs(7)[EXAMPLES]
LABELS = INPUTS.sum(axis=1) > 3


def plain(seed: int) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    model = training.mlp(WIDTHS, seed=seed)
    for layer in model[::2]:
        for parameter, scale in zip(
            layer.parameters(), PRIOR.scales(layer.in_features), strict=True
        ):
            torch.nn.init.normal_(parameter, std=scale)
    x, y = torch.tensor(INPUTS).float(), torch.tensor(LABELS)[:, None].float()
    optimizer = torch.optim.SGD(model.parameters(), RATE)
    while ((model(x) > 0) != y).any():
        for k in torch.randperm(len(x)):
            optimizer.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(model(x[k]), y[k]).backward()
            optimizer.step()


if __name__ == "__main__":
    task, few = (WIDTHS, PRIOR, EXAMPLES, LABELS, 2000), range(20 * CORES)
    ours = 2000 / seconds(lambda: training.train_ensemble(*task, seed=0, learning_rate=RATE), 2)
    with fresh_processes() as pool:
        peer = len(few) / seconds(lambda: list(pool.map(plain, few)), 2)
    report("ensemble", [{"networks a second": round(ours), "times the loops": ours / peer}])
