"""A recurrence, one element at a time, under 250 frames."""

import numpy as np


def main(depth: int) -> None:
    if depth:
        return main(depth - 1)
    a = np.zeros(1000)
    for _ in range(6000):
        for i in range(1, 1000):
            a[i] = a[i - 1] + 1.0


main(250)
