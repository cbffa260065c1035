import matplotlib
import torch
from hypothesis import settings

matplotlib.use("agg")
torch.set_num_threads(1)  # The plain loops are tiny, and threads slow them on a busy machine.
settings.register_profile(
    "simbias", derandomize=True, deadline=None, max_examples=40, database=None
)
settings.load_profile("simbias")
