"""Whole programs that are correct, and a PyTorch that cannot be hooked."""

import subprocess
import sys
from pathlib import Path

from scenarios import PROGRAMS

WORKLOADS = Path(__file__).resolve().parents[3] / "bench/workloads"
NAMES = ["tiny_ops", "decode_kv_cache", "mlp_train", "transformer_train", "conv_train"]

# Stands where torch._C does, with none of PyTorch's other symbols.
IMPOSTOR = """
#include <stdio.h>
void init_logging(void) __asm__("_ZN3c1011initLoggingEv");
void init_logging(void) { puts("logging"); }
void import_torch(void) { init_logging(); }
"""


def assert_undisturbed_and_quiet(trace, command):
    run = trace(*command, options=["--fail-on", "warning"])
    assert run.status == 0, run.stderr
    assert run.stdout == subprocess.check_output(command, text=True)
    assert [finding for finding in run.findings if finding["likelihood"] >= 50] == []
    assert "pytorch" in run.hosts


def test_workloads(trace, torch_python):
    program = f"import sys; sys.path.append('{WORKLOADS}')\nfor name in {NAMES}: __import__(name).loop(0.02)"
    assert_undisturbed_and_quiet(trace, [torch_python, "-c", program])


def test_transformers(trace):
    assert_undisturbed_and_quiet(trace, [sys.executable, PROGRAMS / "transformers_models.py"])


def test_an_unknown_pytorch_runs_untouched_and_gives_no_verdict(trace, compile_c):
    library = compile_c(IMPOSTOR, "-shared", "-fPIC", "-Wl,-soname,libc10.so", name="libc10.so")
    run = trace(sys.executable, "-c", f"import ctypes; ctypes.PyDLL('{library}').import_torch()")
    assert (run.status, run.stdout) == (69, "logging\n")
    assert "aoti_torch_empty_strided" in run.stderr


def test_annotations_do_nothing_without_the_tracer():
    program = "import stridescope as s; x = []; assert s.thaw(s.name(s.freeze(x), 'x')) is x"
    subprocess.run([sys.executable, "-c", program], cwd=WORKLOADS.parents[1] / "python", check=True)
