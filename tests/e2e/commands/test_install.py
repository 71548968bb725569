"""Each way of installing, used from outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
FAULTY = ROOT / "examples/shift_history.c"
PARENT_PROJECT = """
project('parent', 'c')
executable('shared', 'shift_history.c', dependencies: dependency('stridescope'))
executable('static', 'shift_history.c', dependencies: dependency('stridescope', static: true))
test('aliasing', find_program('stridescope'), args: ['--version'])
"""
ANNOTATED = """
#include <stridescope/annotate.h>
int main(void) {}
"""
SUITE = """
import stridescope
from core_ctypes import copy, overlapping

def test_bad():
    copy(*overlapping())

def test_solver():
    memory = memoryview(bytearray(4))
    assert stridescope.shares_memory(memory[1:], memory[:2])
"""


@pytest.fixture
def call(tmp_path):
    def run(*command, status=0, env=None):
        environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
        process = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
        assert process.returncode == status, process.stdout + process.stderr
        return process.stdout + process.stderr

    return run


def needed_libraries(call, path):
    return set(re.findall(r"NEEDED +(\S+)", call("objdump", "-p", path))) - {"ld-linux-x86-64.so.2"}


@pytest.mark.parametrize("linking", ["shared", "static"])
def test_a_program_builds_with_pkg_config_alone_after_the_prefix_moved(call, prefix, linking):
    folder = next(prefix.glob("lib*/**/pkgconfig"))
    query = ["pkg-config", "--cflags", "--libs", "stridescope", *["--static"] * (linking == "static")]
    flags = shlex.split(call(*query, env={"PKG_CONFIG_PATH": folder}))
    assert flags[0].startswith(f"-I{prefix}")
    if linking == "static":
        call("cc", FAULTY, "-o", "whole", "-static", *flags)
        assert "meant" in call("./whole")
        flags = ["-l:libstridescope.a" if flag == "-lstridescope" else flag for flag in flags]
    call("cc", "-g", FAULTY, "-o", "program", *flags)
    assert ("libstridescope.so.0" in needed_libraries(call, "program")) == (linking == "shared")
    report = call(prefix / "bin/stridescope", "run", "./program", status=66, env={"LD_LIBRARY_PATH": folder.parent})
    assert re.search(r"shift_history.c:\d+: error: .*\[overlap\]", report)


def test_a_meson_subproject_gives_both_libraries_and_the_command(call, tmp_path, stridescope):
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects/stridescope").symlink_to(ROOT)
    (tmp_path / "meson.build").write_text(PARENT_PROJECT)
    shutil.copy(FAULTY, tmp_path)
    call("meson", "setup", "build", "--force-fallback-for=stridescope", "--buildtype=debug")
    assert "subprojects/stridescope/cli/stridescope" in call("meson", "introspect", "--tests", "build")
    call("ninja", "-C", "build", "shared", "static")
    for program in "build/shared", "build/static":
        assert "[overlap]" in call(stridescope, "run", program, status=66)


def test_the_wheel_stands_alone(call, tmp_path, python_environment):
    wheel = call(ROOT / "dev", "wheel").splitlines()[0]
    assert re.search(r"-py3-none-manylinux_\d+_\d+_x86_64.whl$", wheel)
    venv = tmp_path / "my venv"
    call(sys.executable, "-m", "venv", "--without-pip", venv)
    call(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-index", wheel)
    packages = next(venv.glob("lib/*/site-packages"))
    native = packages / "stridescope/native"

    bundled = list(packages.glob("stridescope.libs/*"))
    needed = set().union(*(needed_libraries(call, path) for path in [native / "stridescope", *bundled]))
    on_every_system = {"libc.so.6", "libm.so.6", "libz.so.1", "libstdc++.so.6", "libgcc_s.so.1"}
    assert needed <= on_every_system | {path.name for path in bundled}
    assert not any("blas" in name for name in needed)
    for library in native.glob("*.so"):
        assert needed_libraries(call, library) <= {"libc.so.6"}
    assert (venv / "share/man/man1/stridescope.1").is_file()

    include = call(venv / "bin/python", "-c", "import stridescope; print(stridescope.get_include())").strip()
    (tmp_path / "annotated.c").write_text(ANNOTATED)
    call("cc", "annotated.c", f"-I{include}")

    # The launcher is Python, whose own start must leave no mark on the traced program.
    probe = ["sh", "-c", "grep SigIgn /proc/self/status; echo ${LC_CTYPE-none}"]
    traced = call("env", "-i", venv / "bin/stridescope", "run", *probe, status=69)
    assert traced.startswith(call("env", "-i", *probe))

    (tmp_path / "test_it.py").write_text(SUITE)
    folders = os.pathsep.join([str(packages), str(ROOT / "tests/e2e/programs")])
    output = call(
        sys.executable, "-m", "pytest", "--stridescope", status=1, env=python_environment | {"PYTHONPATH": folders}
    )
    assert "1 failed, 1 passed" in output and "[overlap]" in output
