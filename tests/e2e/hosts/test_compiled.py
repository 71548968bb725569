"""Calls into compiled code: extension modules of each kind, foreign functions, custom operators and torch.compile."""

import os
import subprocess
import sys

import pybind11
import pytest
from conftest import ROOT
from extensions import SOURCES, build_extension
from scenarios import assert_as_expected

PYTHON_PACKAGE = ROOT / "python"


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extensions")
    translated = folder / "cythonized.c"
    subprocess.run([sys.executable, "-m", "cython", "-3", SOURCES / "cythonized.pyx", "-o", translated], check=True)
    build_extension(translated, folder)
    build_extension(SOURCES / "plain.c", folder)
    build_extension(SOURCES / "bound.cpp", folder, f"-I{pybind11.get_include()}", "-fvisibility=hidden")
    return {"PYTHONPATH": os.pathsep.join(map(str, [folder, PYTHON_PACKAGE]))}


def test_calls_with_arrays(trace, modules):
    program = SOURCES / "calls.py"
    run = trace(sys.executable, program, env=modules)
    assert_as_expected(run, program)
    assert run.result["unchecked"] == []
    assert "opencv" in run.hosts
    assert "<cdata>" not in run.stderr
    messages = "\n".join(finding["message"] for finding in run.findings)
    for phrase in (
        "circle writes `img`",
        "plain.halve_each writes `arrays[1]`",
        "add_range writes `out`",
        "Generator.random writes `out`",
        "add writes `dst`",
        "negate treats `values`, a strided view, as packed: it changed bytes between the view's elements",
        "total treats `argument 1`, an expanded view, as packed: it got the view's address and size",
        "copy treats `argument 2`, a transposed view, as packed",
    ):
        assert phrase in messages


def test_custom_operators_and_compiled_regions(trace, tmp_path):
    program = SOURCES / "operators.py"
    settings = {"PYTHONPATH": PYTHON_PACKAGE, "TORCHINDUCTOR_CACHE_DIR": tmp_path, "TORCHINDUCTOR_COMPILE_THREADS": 1}
    run = trace(sys.executable, program, env=settings | {"ATEN_CPU_CAPABILITY": "default"})
    assert_as_expected(run, program)
    assert run.result["unchecked"] == []
    assert {"a torch.compile region", "aten::copy_"} == {f["operation"] for f in run.findings if f["rule"] == "saved"}


def test_idle_repeats_are_left_out(trace, modules):
    source = "import numpy, plain\na = numpy.zeros(4096)\nfor _ in range(5000): plain.halve(a)"
    run = trace(sys.executable, "-c", source, env=modules)
    assert run.status == 0
    assert 16 <= sum(host["operations"] for host in run.result["processes"][0]["hosts"]) < 100


def test_an_operand_that_is_too_large_is_listed(trace, modules):
    source = "import numpy, cythonized\ncythonized.shift(numpy.zeros((1 << 27) + 1), numpy.ones(2))"
    run = trace(sys.executable, "-c", source, env=modules)
    assert run.status == 69
    assert [entry["kind"] for entry in run.result["unchecked"]] == ["compiled"]
