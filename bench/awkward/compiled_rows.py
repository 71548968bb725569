"""A compiled function that updates one short row at a time."""

import numba
import numpy as np


@numba.njit
def accumulate(row: np.ndarray) -> None:
    for i in range(1, len(row)):
        row[i] += row[i - 1]


def main() -> None:
    table = np.ones((100_000, 32))
    for _ in range(15):
        for row in table:
            accumulate(row)


main()
