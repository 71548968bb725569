"""A histogram and a shuffle by hand, whose elements come in no order."""

import numpy as np


def main() -> None:
    values, counts = np.random.default_rng(0).integers(0, 1000, 1000), np.zeros(1000, int)
    for _ in range(1500):
        for i, value in enumerate(values):
            counts[value] += 1
            values[i], values[value] = values[value], value


main()
