"""Two thousand distinct, short tests under pytest: no line runs often enough to be passed over."""

import sys
import tempfile
from pathlib import Path

import pytest

HELPERS = """
import numpy as np

def normalised(values):
    result = np.array(values, dtype=float)
    result -= result.mean(axis=0)
    result /= result.std(axis=0) + 1
    return result
"""
TEST = """
def test_{0}():
    values = np.arange({0}, {0} + 24).reshape(6, 4)
    values[0] = 0
    np.testing.assert_allclose(normalised(values).sum(axis=0), 0, atol=1e-9)
"""

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "test_many.py").write_text(HELPERS + "".join(TEST.format(number) for number in range(2000)))
    sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", "--assert=plain", "--rootdir", folder, folder]))
