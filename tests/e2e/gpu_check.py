"""Needs a GPU, so it runs only when named: pytest tests/e2e/gpu_check.py"""

import sys

from scenarios import PROGRAMS, assert_as_expected, finding_in


def test_cuda_tensors(trace):
    program = PROGRAMS / "torch_cuda.py"
    run = trace(sys.executable, program)
    assert_as_expected(run, program)
    assert finding_in(run, "histories", "saved")["storages"][0]["device"] == "cuda:0"
