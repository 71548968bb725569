"""Eigen 3.4 and 5, through the header. STRIDESCOPE_TEST_EIGEN is a folder in which Eigen 5 is installed."""

import os
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT
from scenarios import PROGRAMS, assert_as_expected, assert_releases_are_named, expected_places, finding_in

EIGEN_3 = Path("/usr/include/eigen3")
EIGEN_5 = Path(os.environ.get("STRIDESCOPE_TEST_EIGEN", ROOT / ".deps/eigen")).absolute() / "include/eigen3"
HEADER = ["-std=c++17", "-I", ROOT / "core/include", "-include", "stridescope/eigen.h"]
SHIFT = """#include <eigen3/Eigen/Core>
double shift(Eigen::VectorXd &v) { v.tail(3) = v.head(3); return v[3]; }
int main() { Eigen::VectorXd v(4); v << 1, 2, 3, 4; return shift(v) > 3; }
"""
PROJECTS = {
    "pkg-config": (
        "Makefile",
        "shift:\n\tc++ -g -std=c++17 shift.cpp -o shift $(shell pkg-config --cflags stridescope-eigen)\n",
        "make",
    ),
    "cmake": (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\nproject(shift CXX)\nfind_package(stridescope REQUIRED)\n"
        "add_executable(shift shift.cpp)\ntarget_link_libraries(shift stridescope::eigen)\n",
        "cmake -B build -DCMAKE_BUILD_TYPE=Debug && cmake --build build && cp build/shift .",
    ),
    "meson": (
        "meson.build",
        "project('shift', 'cpp', default_options: 'cpp_std=c++17')\n"
        "executable('shift', 'shift.cpp', dependencies: dependency('stridescope-eigen'))\n",
        "meson setup build && ninja -C build && cp build/shift .",
    ),
}


def build(folder, *arguments, compiler="c++", name="program"):
    subprocess.run([compiler, "-Wall", "-Wextra", "-Werror", *arguments, "-o", name], cwd=folder, check=True)
    return folder / name


@pytest.mark.parametrize(("eigen", "flags"), [(EIGEN_3, []), (EIGEN_5, ["-DNDEBUG"])], ids=["3.4", "5"])
def test_an_assignment_is_reported_exactly_if_its_result_is_wrong(trace, tmp_path, eigen, flags):
    source = PROGRAMS / "eigen_overlaps.cpp"
    run = trace(build(tmp_path, "-g1", *HEADER, *flags, "-I", eigen, source))
    assert_as_expected(run, source)
    lines = source.read_text().splitlines()
    compared = {line for _, line in expected_places(source) if "CASE(" in lines[line - 1] or "TWIN(" in lines[line - 1]}
    compared |= {number for number, line in enumerate(lines, 1) if "// wrong in" in line}
    assert {int(line.split()[1]) for line in run.stdout.splitlines()[:-1]} == compared

    finding = finding_in(run, "apply")
    assert "`.eval()`" in finding["fix"]
    assert max(len(place.get("function", "")) for place in finding["stack"]) < 100


@pytest.mark.parametrize(("eigen", "flags"), [(EIGEN_3, ["-O1", "-DNDEBUG"]), (EIGEN_5, [])], ids=["3.4", "5"])
def test_views_and_expressions_that_dangle(trace, tmp_path, eigen, flags):
    hidden = ["-O1", "-DNDEBUG", "-shared", "-fPIC", "-fvisibility=hidden", "-s"]
    library = build(tmp_path, *hidden, "-I", eigen, PROGRAMS / "eigen_foreign.cpp", name="libforeign.so")
    source = PROGRAMS / "eigen_dangling.cpp"
    run = trace(build(tmp_path, "-g", *HEADER, *flags, "-I", eigen, source, library))
    assert_as_expected(run, source)
    assert_releases_are_named(run, source)


def test_the_check_leaves_ended_frames_as_they_are(trace, tmp_path):
    source = PROGRAMS / "eigen_ended_frames.cpp"
    program = build(tmp_path, "-g1", "-O2", "-DNDEBUG", *HEADER, "-I", EIGEN_5, source)
    run = trace(program)
    assert_as_expected(run, source)
    assert run.stdout == subprocess.check_output([program], text=True)


def test_a_file_without_the_header_is_named(trace, tmp_path):
    (tmp_path / "main.cpp").write_text("#include <eigen3/Eigen/Core>\nint main() { Eigen::VectorXd v, w; v = -w; }\n")
    (tmp_path / "other.cpp").write_text(SHIFT.rpartition("int main")[0])
    (tmp_path / "plain.c").write_text("int plain;\n")
    other = build(tmp_path, "-g", "-O1", "-c", "other.cpp", name="other.o")
    plain = build(tmp_path, "-g", *HEADER[1:], "-c", "plain.c", name="plain.o", compiler="cc")
    main = build(tmp_path, "-g", *HEADER, "-c", "main.cpp", name="main.o", compiler="clang++")
    assert trace(build(tmp_path, main, plain)).status == 0
    run = trace(build(tmp_path, main, other, plain))
    assert run.status == 69
    assert [entry["message"].split()[0] for entry in run.result["unchecked"]] == ["other.cpp"]


@pytest.mark.parametrize("tool", PROJECTS)
def test_build_systems_find_the_header(trace, tmp_path, prefix, tool):
    name, text, commands = PROJECTS[tool]
    (tmp_path / name).write_text(text)
    (tmp_path / "shift.cpp").write_text(SHIFT)
    paths = {"PKG_CONFIG_PATH": str(next(prefix.glob("lib*/**/pkgconfig"))), "CMAKE_PREFIX_PATH": str(prefix)}
    subprocess.run(commands, shell=True, cwd=tmp_path, env=os.environ | paths, check=True)
    assert trace("./shift").places == [("overlap", 2)]
