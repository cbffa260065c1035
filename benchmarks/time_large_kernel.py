"""Time and peak memory of a CNN kernel and expectation propagation on 10,000 images."""

import numpy as np
from harness import report, seconds

from simbias import data, gp
from simbias.publishing.provenance import peak_gigabytes

if __name__ == "__main__":
    sample, found = data.images(2500), {}
    shifts = [(0, 0), (0, 2), (2, 0), (2, 2)]
    pixels = np.concatenate([np.roll(sample.pixels, shift, axis=(1, 2)) for shift in shifts])
    labels = np.tile(sample.labels, len(shifts))
    kernel_time = seconds(lambda: found.update(kernel=gp.cnn_kernel(pixels)), 1)
    ep_time = seconds(
        lambda: found.update(
            ep=gp.log_probability(found["kernel"], labels, "probit", tolerance=0.05)
        ),
        1,
    )
    row = {
        "images": len(pixels),
        "kernel (s)": kernel_time,
        "EP (s)": ep_time,
        "sweeps": found["ep"].sweeps,
    }
    report(
        "large_kernel",
        [row | {"peak GB": peak_gigabytes()}],
        "The images are the MNIST sample, in four shifts.",
    )
