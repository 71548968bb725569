"""A known array library that the program uses, and that is not traced, is listed once. Loading one is no use."""

import subprocess
import sys

import pytest

FFTW = """
#include <fftw3.h>
#include <stridescope/core.h>
int main(int count, char **words)
{
    SS_AUTO struct ss_tensor *checked = ss_zeros(SS_FLOAT32, SS_DIMS(1));
    fftw_complex data[4] = {{0}};
    fftw_plan plan = fftw_plan_dft_1d(4, data, data, FFTW_FORWARD, FFTW_ESTIMATE);
    for (int i = 1; i < count; i++)
        fftw_execute(plan), fftw_execute_dft(plan, data, data);
}
"""
SOURCES = {
    "Armadillo": "#define ARMA_DONT_USE_WRAPPER\n#include <armadillo>\nint main() { return arma::vec(1)[0]; }",
    "xtensor": "#include <xtensor/xadapt.hpp>\nint main(int n, char **) { return xt::adapt(std::vector<int>(n))(0); }",
    "Eigen": "#include <eigen3/Eigen/Core>\nint main(int n, char **) { return Eigen::VectorXi(n).size() - n; }",
    "OpenCV": "#include <opencv2/core/mat.hpp>\nint main(int n, char **) { return cv::Mat(n, n, CV_8U).empty(); }",
}
# Debian's archive also wants OpenGL, which this program never reaches.
OPENGL = [f"-Wl,--defsym=glXGet{name}=0" for name in ("ProcAddressARB", "CurrentContext", "CurrentDisplay")]
STATIC_OPENCV = ["-I/usr/include/opencv4", "-l:libopencv_core.a", "-lz", "-ltbb", *OPENGL]


def messages(run):
    return [entry["message"] for entry in run.result["unchecked"]]


def test_fftw_counts_once_it_runs_a_transform(trace, compile_c):
    program = compile_c(FFTW, "-lfftw3")
    assert (trace(program).status, messages(trace(program))) == (0, [])
    run = trace("sh", "-c", f"{program} once; {program} once more")
    assert (run.status, messages(run)) == (69, ["the program runs FFTW's transforms, which are not traced"])
    run = trace(compile_c(FFTW, "-l:libfftw3.a", "-lm"), "once")
    assert (run.status, messages(run)) == (69, ["program uses FFTW, which stridescope does not trace"])


@pytest.mark.parametrize("library", SOURCES)
def test_library_that_is_compiled_into_the_program(trace, tmp_path, library):
    (tmp_path / "user.cpp").write_text(SOURCES[library])
    flags = {"OpenCV": STATIC_OPENCV, "Eigen": []}.get(library, ["-g1"])
    subprocess.run(["c++", "user.cpp", "-o", "user", *flags], cwd=tmp_path, check=True)
    (tmp_path / "site-packages").mkdir()
    subprocess.run(["cp", "user", "site-packages"], cwd=tmp_path, check=True)
    run = trace("sh", "-c", "./user; ./user; site-packages/user")
    assert run.status == 69
    assert [library in message and "site-packages" not in message for message in messages(run)] == [True]


def test_cupy_counts_once_it_makes_an_array(trace, tmp_path):
    """The real one needs a GPU. Like it, this one imports extension modules before and after it defines the class."""
    (tmp_path / "cupy.py").write_text("import _csv\nclass ndarray: pass\nimport _heapq, colorsys")
    script = "import numpy, cupy; numpy.ones(2).fill(0)"
    assert trace(sys.executable, "-c", script).status == 0
    run = trace(sys.executable, "-c", f"{script}; cupy.ndarray(); cupy.ndarray()")
    assert (run.status, messages(run)) == (69, ["the program makes CuPy arrays, and operations on them are not traced"])
