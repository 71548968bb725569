"""Finding hosts and hooking them: what is borrowed, what is refused, and what does not count as a checked run."""

import sys

from scenarios import PROGRAMS, assert_as_expected


def test_tensors_over_the_memory_of_python_objects(trace, torch_python):
    program = PROGRAMS / "torch_borrowing.py"
    run = trace(torch_python, program)
    assert_as_expected(run, program)
    assert run.result["unchecked"] == []


def test_debugging_shows_what_was_hooked(trace):
    run = trace(sys.executable, "-c", "import numpy; numpy.ones(2) + 1", env={"STRIDESCOPE_DEBUG": 1})
    assert run.status == 0, run.stderr
    assert "hooked dlsym in " in run.stderr
    assert "copyto\n" in run.stderr
    assert "FAILED" not in run.stderr
