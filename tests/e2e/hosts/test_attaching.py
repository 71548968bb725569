"""Finding hosts and hooking them: what is borrowed, what is refused, and what does not count as a checked run."""

import sys

import pytest
from scenarios import PROGRAMS, assert_as_expected

SPAWNING_PLUGIN = """
#include <pthread.h>
int spawn(pthread_t *thread, void *(*routine)(void *)) { return pthread_create(thread, 0, routine, 0); }
"""
WITHOUT_MPROTECT = """
#include <dlfcn.h>
#include <stridescope/core.h>
int mprotect(void *address, unsigned long bytes, int protection) { return -1; }
int main(int count, char **arguments)
{
    ss_free(ss_zeros(SS_FLOAT32, SS_DIMS(4)));
    return !dlopen(arguments[1], RTLD_NOW);
}
"""


def test_tensors_over_the_memory_of_python_objects(trace, torch_python):
    program = PROGRAMS / "torch_borrowing.py"
    run = trace(torch_python, program, env={"PYTHONMALLOC": "debug"})
    assert_as_expected(run, program)
    assert run.result["unchecked"] == []


def test_debugging_shows_what_was_hooked(trace):
    run = trace(sys.executable, "-c", "import numpy; numpy.ones(2) + 1", env={"STRIDESCOPE_DEBUG": 1})
    assert run.status == 0, run.stderr
    assert "hooked dlsym in " in run.stderr
    assert "copyto\n" in run.stderr
    assert "FAILED" not in run.stderr


@pytest.mark.parametrize(
    ("folder", "script", "status"),
    [
        ("site-packages", "import library, scipy.stats", 69),
        ("site-packages", "import library; library.table + 1", 0),
        ("project", "import library", 0),
    ],
)
def test_importing_a_library_is_no_checked_run(trace, tmp_path, folder, script, status):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "library.py").write_text("import numpy as np\ntable = np.ones(3) + 1")
    run = trace(sys.executable, "-c", script, env={"PYTHONPATH": tmp_path / folder})
    assert run.status == status, run.stderr


def test_a_hook_that_cannot_be_installed_leaves_no_verdict(trace, compile_c):
    """The program keeps a library's table of imports from being made writable, as a sandbox may."""
    plugin = compile_c(SPAWNING_PLUGIN, "-shared", "-fPIC", "-Wl,-z,now,-z,relro", name="plugin")
    run = trace(compile_c(WITHOUT_MPROTECT, "-rdynamic"), plugin)
    assert run.status == 69, run.stderr
    assert {entry["kind"] for entry in run.result["unchecked"]} == {"unhooked"}
    assert "calls of pthread_create were not checked, because it could not be hooked" in run.stderr
