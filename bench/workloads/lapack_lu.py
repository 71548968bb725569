"""LU factorizations at n = 1000, by LAPACK through SciPy."""

import time

import numpy as np
from scipy.linalg import lapack


def loop(scale: float = 1.0) -> float:
    matrix = np.asfortranarray(np.random.default_rng(0).random((1000, 1000)))
    start = time.perf_counter()
    for _ in range(max(1, int(60 * scale))):
        factors = lapack.dgetrf(matrix)[0]
    seconds = time.perf_counter() - start
    print(f"checksum={factors.sum():.6e}")
    return seconds
