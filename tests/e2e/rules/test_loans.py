"""Borrowed memory that the program releases, with each allocator."""

import subprocess

import pytest
from scenarios import PROGRAMS, assert_as_expected, assert_releases_are_named

SOURCE = PROGRAMS / "core_loans.cpp"


@pytest.fixture(scope="module")
def compiled(core_flags, tmp_path_factory):
    path = tmp_path_factory.mktemp("loans") / "loans.o"
    includes = [flag for flag in core_flags if flag.startswith("-I")]
    subprocess.run(["c++", "-g", "-O1", "-c", SOURCE, "-o", path, *includes], check=True)
    return path


@pytest.mark.parametrize(
    "link",
    ["c++", "c++ -Wl,--no-as-needed -l:libjemalloc.so.2", "c++ -fsanitize=address", "clang++ -fsanitize=address"],
    ids=["glibc", "jemalloc", "shared-asan", "static-asan"],
)
def test_released_memory_is_stale(trace, compile_c, compiled, link):
    compiler, *flags = link.split()
    run = trace(compile_c(compiled, *flags, compiler=compiler))
    assert_as_expected(run, SOURCE)
    assert_releases_are_named(run, SOURCE)
    assert (run.status, run.result["exit_status"]) == (66, 0)


def test_nothing_is_hooked_until_memory_is_borrowed(trace, compile_c):
    source = """#include <stridescope/core.h>
    int main(int argc, char **argv) { ss_free(argc > 1 ? ss_borrow(SS_INT8, SS_DIMS(1), *argv) : ss_scalar(0, 0)); }
    """
    program = compile_c(source)
    hooked = ["hooked free" in trace(program, *more, env={"STRIDESCOPE_DEBUG": 1}).stderr for more in ([], ["borrow"])]
    assert hooked == [False, True]
