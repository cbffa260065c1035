"""Time and peak memory of 10**7 and 10**8 networks, each in a process of its own."""

from harness import fresh_processes, report, seconds

from simbias import sampling
from simbias.publishing.provenance import peak_gigabytes


def run(samples: int) -> dict[str, object]:
    arguments = (7, 40, 40, 1), sampling.PRIORS["fig4"]
    sampling.sample_functions(*arguments, 1000, seed=0)
    found = []
    time = seconds(lambda: found.append(sampling.sample_functions(*arguments, samples, seed=0)), 1)
    found[0].to_frame(min_count=2)
    sizes = {"networks": samples, "distinct functions": found[0].distinct}
    return sizes | {
        "seconds": time,
        "seconds a million": f"{time / samples * 1e6:.2f}",
        "peak GB": peak_gigabytes(),
    }


if __name__ == "__main__":
    rows = []
    for samples in (10**7, 10**8):
        with fresh_processes(1) as pool:
            rows.append(pool.submit(run, samples).result())
    report("scaling", rows, "The peak includes `to_frame(min_count=2)`.")
