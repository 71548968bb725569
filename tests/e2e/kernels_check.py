"""Needs Triton and a minute of compiling, so it runs only when named: pytest tests/e2e/kernels_check.py

STRIDESCOPE_TEST_CUDA_PYTHON names an interpreter that has PyTorch and Triton; the default is this one.
No GPU is needed.
"""

import os
import re
import sys
from pathlib import Path

import pytest
from conftest import ROOT
from extensions import SOURCES, build_extension
from scenarios import assert_as_expected

PYTHON = os.environ.get("STRIDESCOPE_TEST_CUDA_PYTHON", sys.executable)


@pytest.mark.parametrize("is_interpreted", [False, True])
def test_triton_kernels(trace, tmp_path, is_interpreted):
    program = SOURCES / "triton_kernels.py"
    settings = {"PYTHONPATH": ROOT / "python", "TRITON_CACHE_DIR": tmp_path, "TRITON_INTERPRET": int(is_interpreted)}
    run = trace(PYTHON, program, env=settings)
    assert_as_expected(run, program)
    assert "triton" in run.hosts
    assert re.fullmatch(r"double writes `target`.* also reads as `source`[^,]*", run.only("overlap")["message"])
    listed = [entry["location"]["line"] for entry in run.result["unchecked"]]
    lines = enumerate(program.read_text().splitlines(), 1)
    assert listed == [number for number, line in lines if line.endswith("# unchecked") and not is_interpreted]


def test_a_pytorch_extension(trace, tmp_path):
    import torch

    folder = Path(torch.__file__).parent
    libraries = [f"-L{folder}/lib", "-ltorch_python", "-ltorch_cpu", "-lc10"]
    build_extension(SOURCES / "torch_extension.cpp", tmp_path, "-std=c++20", f"-I{folder}/include", *libraries)
    program = SOURCES / "torch_extension_calls.py"
    run = trace(sys.executable, program, env={"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT / 'python'}"})
    assert_as_expected(run, program)
    assert run.result["unchecked"] == []
