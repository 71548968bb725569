"""`stridescope doctor` on programs that can be checked and on ones that cannot."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
# What the tracer takes for a PyTorch of that version starting up under Python.
FOREIGN_PYTORCH = """
import ctypes, sys, types
sys.modules["torch.version"] = version = types.ModuleType("torch.version")
version.__version__ = sys.argv[1]
ctypes.PyDLL(None)._ZN3c1011initLoggingEv()
"""


@pytest.fixture
def doctor(stridescope, tmp_path):
    def run(*command):
        return subprocess.run(
            [stridescope, "doctor", "--", *command], cwd=tmp_path, capture_output=True, text=True, check=False
        )

    return run


def test_names_hosts_and_versions_of_all_processes_and_ignores_findings(doctor, compile_c):
    faulty = compile_c(ROOT / "examples/shift_history.c")
    script = f"import os, torch; print(torch.__version__.split('+')[0]); torch.ones(1); os.system('{faulty}; {faulty}')"
    run = doctor(sys.executable, "-uc", script)
    assert run.returncode == 0, run.stdout
    assert f"pytorch {run.stdout.split()[0]}: hooked" in run.stdout
    assert re.search(r"^core \S+: hooked; \d+ operations in 2 processes$", run.stdout, re.MULTILINE)
    assert "[overlap]" not in run.stdout + run.stderr


@pytest.mark.parametrize(
    ("version", "cause"),
    [("2.1.2", "it is older than 2.3"), ("2.99.0", "it is newer than"), ("2.9.0", "this build's internals differ")],
)
def test_says_why_a_host_cannot_be_hooked_and_what_to_do(doctor, version, cause):
    run = doctor(sys.executable, "-c", FOREIGN_PYTORCH, version)
    assert run.returncode == 69
    assert re.search(f"pytorch {version}: cannot be hooked: {cause}.*\n  Check", run.stdout)


def test_explains_a_static_program(doctor, tmp_path):
    subprocess.run(["cc", "-static", "-xc", "-", "-o", tmp_path / "static"], input=b"int main(){}", check=True)
    run = doctor("./static")
    assert run.returncode == 69
    assert "statically linked" in run.stdout and "-static" in run.stdout


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        (["true"], 69, "no tensor library was found"),
        (["sh", "-c", "exit 3"], 3, "failed with status 3"),
        (["no-such-program"], 127, "cannot run no-such-program"),
        ([], 64, "name the command"),
    ],
)
def test_statuses(doctor, command, status, words):
    run = doctor(*command)
    assert run.returncode == status
    assert words in run.stdout + run.stderr
