"""Many short calls of a compiled function on one large array."""

import numba
import numpy as np


@numba.njit
def bump(counts: np.ndarray, index: int) -> None:
    counts[index] += 1


def main() -> None:
    counts = np.zeros(1 << 25)
    for index in range(3_000_000):
        bump(counts, index)


main()
