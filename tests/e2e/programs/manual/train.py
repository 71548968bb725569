"""The reader's program, with one error. It uses NumPy, which starts much faster than PyTorch."""

import numpy as np


def spread():
    values = np.arange(12.0)
    values[::2] = values[:6]


if __name__ == "__main__":
    spread()
