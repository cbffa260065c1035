"""How many threads the library starts."""

import numba


def cores() -> int:
    """Return the cores that this process may use. ``NUMBA_NUM_THREADS`` lowers it."""
    return int(numba.config.NUMBA_NUM_THREADS)
