"""NumPy and SciPy each bring an OpenBLAS of their own, with different names and integers."""

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

rng = np.random.default_rng(0)
a, b = (np.asfortranarray(rng.random((40, 40)) + 40 * np.eye(40)) for _ in range(2))
x = rng.random(80)

assert np.allclose(np.linalg.solve(a, b), linalg.solve(a, b))
assert np.allclose(np.linalg.svd(a)[1], linalg.svdvals(a))
assert np.allclose(np.linalg.eigvalsh(a), linalg.eigh(a)[0])
assert np.allclose(a @ b, blas.dgemm(1.0, a, b))
assert np.isclose(blas.zdotc(x + 1j, x - 2j), np.vdot(x + 1j, x - 2j))
np.matmul(a, b, out=a)

blas.dgemm(1.0, a, b, c=a)
blas.dgemm(1.0, a, b, c=a, overwrite_c=True)  # expect: overlap
blas.daxpy(x[:40], x[40:])
blas.daxpy(x[:40], x[39:79])  # expect: overlap
blas.dswap(x[:40], x[20:60])  # expect: fanout
lapack.dtrtrs(b, b)
lapack.dtrtrs(b, b, overwrite_b=True)  # expect: overlap
print("done")
