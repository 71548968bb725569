"""A BLAS or ggml that is linked statically cannot be seen, and the result says so."""

import json
import os
import subprocess
import sys

import pytest

GEMM = """
#include <gsl/gsl_cblas.h>
int ENTRY(void)
{
    double a[4] = {1, 2, 3, 4};
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, a, 2, a, 2, 0, a, 2);
    return 0;
}
"""
STATIC = ["-l:libgslcblas.a", "-lm"]


def static_entries(result):
    return [entry["message"] for entry in result["unchecked"] if entry["kind"] == "static"]


def message(host, file):
    return f"{host} is linked statically into {file}, where its calls cannot be seen"


@pytest.mark.parametrize("flags", [[], ["-s"], ["-static"]], ids=["plain", "stripped", "all-static"])
def test_command(trace, tmp_path, flags):
    (tmp_path / "gemm.c").write_text(GEMM)
    subprocess.run(["cc", "-DENTRY=main", "gemm.c", "-o", "blas_user", *flags, *STATIC], cwd=tmp_path, check=True)
    run = trace("./blas_user")
    assert (run.status, static_entries(run.result)) == (69, [message("BLAS or LAPACK", "blas_user")])
    assert "linked statically into blas_user" in run.stderr


def test_child_is_named_once_and_the_kept_trace_agrees(trace, compile_c, stridescope, tmp_path):
    compile_c(GEMM, "-DENTRY=main", *STATIC)
    run = trace("sh", "-c", "./program; ./program", options=["--trace", "kept"])
    subprocess.run([stridescope, "report", "--json", "again.json", "kept"], cwd=tmp_path, check=False)
    again = json.loads((tmp_path / "again.json").read_text())
    assert static_entries(run.result) == static_entries(again) == [message("BLAS or LAPACK", "program")]


def test_preloaded_run(compile_c, stridescope, tmp_path):
    program = compile_c("int ggml_init(int n) { return n * n + 1; }\nint main(void) { ggml_init(1); }")
    tracer = subprocess.check_output([stridescope, "preload"], text=True).strip()
    subprocess.run([program], env=os.environ | {"LD_PRELOAD": tracer, "STRIDESCOPE_TRACE": f"{tmp_path}/t"}, check=True)
    report = subprocess.run([stridescope, "report", "t"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert report.returncode == 69
    assert "ggml is linked statically into program" in report.stderr


def test_library_loaded_later_beside_hosts_that_bring_their_own(trace, compile_c):
    source = "void dscal_(int *n, double *a, double *x) { for (int i = 0; i < *n; i++) x[i] *= *a; }"
    compile_c(source, "-shared", "-fPIC", "-s", name="libsolver.so")
    script = "import ctypes, scipy.linalg, torch; torch.ones(2, 2).det(); ctypes.CDLL('./libsolver.so')"
    run = trace(sys.executable, "-c", script)
    assert (run.status, static_entries(run.result)) == (69, [message("BLAS or LAPACK", "libsolver.so")])


def test_an_installed_package_may_bring_its_own_blas(trace, compile_c, tmp_path):
    (tmp_path / "site-packages").mkdir()
    source = "void dscal_(int *n, double *a, double *x) { for (int i = 0; i < *n; i++) x[i] *= *a; }"
    library = compile_c(source, "-shared", "-fPIC", name="site-packages/libsolver.so")
    run = trace(sys.executable, "-c", f"import ctypes, numpy; numpy.ones(2).fill(0); ctypes.CDLL('{library}')")
    assert (run.status, run.result["unchecked"]) == (0, [])


def test_shared_blas_is_not_named(trace, compile_c):
    run = trace(compile_c(GEMM, "-DENTRY=main", "-s", "-lgslcblas"))
    assert (run.rules, run.result["unchecked"]) == (["overlap"], [])
