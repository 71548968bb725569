"""The cuda host without a GPU: against NVIDIA's real runtimes as far as they go, and against a stand-in beyond that."""

import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from conftest import ROOT
from cuda_stand_in import SOURCES, build_library, symbols
from scenarios import assert_as_expected, finding_in

NVIDIA = Path(sysconfig.get_path("platlib")) / "nvidia"
RUNTIMES = {12: NVIDIA / "cuda_runtime", 13: NVIDIA / "cu13"}
CALLS = SOURCES / "calls.py"
ROW = re.compile(r'\{"([\w*]+)", (\w+)(?:, (\d))?(?:, (?:\.option = )?(\d))?\}')
ROWS = ROW.findall((ROOT / "tracer/hosts/cuda/functions.c").read_text())


def real_runtime(version):
    return RUNTIMES[version] / f"lib/libcudart.so.{version}"


def prototypes(version):
    """Each function's parameters, as they fill integer registers and stack words."""
    text = "".join((RUNTIMES[version] / "include" / name).read_text() for name in ("cuda_runtime_api.h", "cuda.h"))
    found = re.findall(r"(?:CUDARTAPI|CUDAAPI) (\w+)\((.*?)\);", re.sub(r"/\*.*?\*/", "", text, flags=re.S), re.S)
    return {
        name: [each for each in parameters.split(",") for _ in range(2 if "dim3" in each else 1)]
        for name, parameters in found
    }


def row_of(symbol):
    return next((row for row in ROWS if re.fullmatch(row[0].replace("*", ".*") + "(_.*)?", symbol)), None)


@pytest.mark.parametrize("version", RUNTIMES)
def test_arguments_are_where_the_headers_put_them(version):
    checked = 0
    for name, parameters in prototypes(version).items():
        _, effect, stream, option = row_of(name) or ("", "CUDA_NOTHING", "", "")
        if effect in ("CUDA_NOTHING", "CUDA_HIDES_WAITS"):
            continue
        streams = [str(at) for at, each in enumerate(parameters, 1) if re.match(r"\s*(cudaStream_t|CUstream) \w", each)]
        assert streams == ([stream] if stream else []), name
        assert not option or re.search("[Ff]lags|cudaMemcpyKind", parameters[int(option) - 1]), name
        checked += 1
    assert checked > 70


def test_every_row_names_a_real_function():
    real = {name for version in RUNTIMES for name in (*prototypes(version), *symbols(real_runtime(version), "defined"))}
    assert len(ROWS) > 90
    assert set(ROWS) == set(map(row_of, real)) - {None}


@pytest.mark.parametrize("version", RUNTIMES)
def test_every_function_that_waits_has_a_row(version):
    names = {*symbols(real_runtime(version), "defined"), *prototypes(version)}
    waits = {name for name in names if re.search("Synchronize|(Stream|Event)Query|WaitEvent|WaitValue", name)}
    assert len(waits) > 15
    assert [name for name in waits if not row_of(name)] == []


def build_caller(path, runtime, *flags):
    return build_library(path, SOURCES / "caller.c", runtime, f"-Wl,-rpath,{runtime.parent}", *flags)


@pytest.mark.parametrize("version", RUNTIMES)
def test_the_real_runtime_answers_as_it_does_untraced(version, trace, tmp_path):
    caller = build_caller(tmp_path / "libcaller.so", real_runtime(version), "-Wl,-z,lazy")
    code = (
        f"import ctypes; c = ctypes.CDLL('{caller}'); print(c.finish(None), c.cudaDeviceSynchronize(), c.finish(None))"
    )
    run = trace(sys.executable, "-c", code, env={"STRIDESCOPE_DEBUG": 1})
    assert run.stdout == subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "hooked cudaStreamSynchronize in libcaller.so" in run.stderr


def stand_in(folder, version):
    runtime = build_library(folder / f"libcudart.so.{version}", SOURCES / "runtime.c")
    build_library(folder / "libcuda.so.1", SOURCES / "runtime.c")
    build_caller(folder / "libc10_cuda.so", runtime, "-Wl,-z,lazy" if version == 12 else "-Wl,-z,now")
    return folder


@pytest.mark.parametrize("version", RUNTIMES)
def test_calls_order_work(version, trace, tmp_path):
    run = trace(sys.executable, CALLS, stand_in(tmp_path / "cuda", version))
    assert_as_expected(run, CALLS)
    assert run.result["unchecked"] == []
    finding = finding_in(run, "each_device_has_streams_of_its_own")
    assert finding["fix"].startswith("Make the host wait for the default stream of cuda:1 before this line, with `sync")


@pytest.mark.parametrize("reason", ["cudaLaunchHostFunc", "static runtime", "not version 12 or 13"])
def test_a_race_is_listed_and_not_reported_where_a_wait_may_be_hidden(reason, trace, tmp_path):
    folder = stand_in(tmp_path / "cuda", 13)
    scenario = "callback"
    if reason == "static runtime":
        scenario = build_caller(tmp_path / "libextension.so", RUNTIMES[13] / "lib/libcudart_static.a")
    elif reason == "not version 12 or 13":
        future = build_library(tmp_path / "future/libcudart.so.14", SOURCES / "runtime.c")
        scenario = build_caller(tmp_path / "libextension.so", future)
    run = trace(sys.executable, CALLS, folder, scenario)
    assert (run.status, run.findings) == (69, []), run.stderr
    [entry] = run.result["unchecked"]
    assert entry["kind"] == "streams"
    assert reason in entry["message"]
    assert "# not checked" in CALLS.read_text().splitlines()[entry["location"]["line"] - 1]
