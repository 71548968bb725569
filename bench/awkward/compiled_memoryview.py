"""A recurrence through a memoryview, one element at a time."""

import numpy as np


def main() -> None:
    values = np.zeros(1000, np.int64).data
    for _ in range(12_000):
        for i in range(1, 1000):
            values[i] = values[i - 1] + 1


main()
