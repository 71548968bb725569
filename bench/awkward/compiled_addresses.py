"""A C routine that gets the address of a part of a large array, each time anew."""

import ctypes

import numpy as np


def main() -> None:
    pixels = np.zeros(1 << 26, np.uint8)
    for index in range(500_000):
        ctypes.memset(pixels[index * 64 :].ctypes.data, 1, 64)


main()
