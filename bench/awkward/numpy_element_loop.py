"""A recurrence, one element at a time."""

import numpy as np


def main() -> None:
    a = np.zeros(1000)
    for _ in range(6000):
        for i in range(1, 1000):
            a[i] = a[i - 1] + 1.0


main()
