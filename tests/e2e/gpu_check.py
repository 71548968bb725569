"""Needs the CUDA build of PyTorch, so it runs only when named: pytest tests/e2e/gpu_check.py

STRIDESCOPE_TEST_CUDA_PYTHON names an interpreter that has it, with timm 1.0.29 and transformers 5.17; the default is
this one. Without a GPU the programs run on a stand-in, where PyTorch makes all its calls and no kernel runs.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT
from cuda_stand_in import SOURCES, environment_for_cuda_build
from manual import blocks_of
from scenarios import PROGRAMS, assert_as_expected, finding_in

PYTHON = os.environ.get("STRIDESCOPE_TEST_CUDA_PYTHON", sys.executable)
CORRECT_LIBRARIES = "ddp fsdp1 fsdp2 fsdp2_offload loader lstm save_on_cpu graphed functional_collectives"


@pytest.fixture(scope="module")
def gpu_count():
    return int(subprocess.check_output([PYTHON, "-c", "import torch; print(torch.cuda.device_count())"]))


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return environment_for_cuda_build(PYTHON, tmp_path_factory.mktemp("cuda"))


@pytest.fixture
def trace_cuda(trace, gpu_count, request):
    def run(*arguments, gpus=1, **more):
        env = {} if gpu_count >= gpus else request.getfixturevalue("stand_in")
        return trace(PYTHON, *arguments, env=env | {"NCCL_SOCKET_IFNAME": "lo"} | more)

    return run


def errors(run):
    return [finding for finding in run.findings if finding["level"] != "note"]


def test_cuda_tensors(trace_cuda, gpu_count):
    if not gpu_count:
        pytest.skip("it needs kernels that run")
    program = PROGRAMS / "torch_cuda.py"
    run = trace_cuda(program)
    assert_as_expected(run, program)
    assert finding_in(run, "histories", "saved")["storages"][0]["device"] == "cuda:0"


def test_streams_and_graphs(trace_cuda):
    run = trace_cuda(SOURCES / "streams.py")
    assert_as_expected(run, SOURCES / "streams.py")
    assert run.result["unchecked"] == []
    assert "`wait_stream()`" in finding_in(run, "a_side_stream_starts_early")["fix"]
    assert "`record_stream()`" in finding_in(run, "a_block_is_reused_without_record_stream")["fix"]
    assert "`synchronize()`" in finding_in(run, "a_staging_buffer_is_refilled")["fix"]
    assert "`wait()`" in finding_in(run, "collectives")["fix"]


def test_holders(trace_cuda):
    assert_as_expected(trace_cuda(SOURCES / "holders.py"), SOURCES / "holders.py")


def test_two_devices(trace_cuda):
    assert_as_expected(trace_cuda(SOURCES / "devices.py", gpus=2), SOURCES / "devices.py")


@pytest.mark.parametrize("pace", [{}, {"STAND_IN_IS_IDLE": 1}], ids=["lagging", "idle"])
def test_correct_libraries(trace_cuda, pace):
    run = trace_cuda(SOURCES / "libraries.py", *CORRECT_LIBRARIES.split(), **pace)
    assert (run.status, errors(run)) == (0, []), run.stderr


@pytest.mark.parametrize(("name", "file"), [("timm_prefetcher", "loader.py"), ("offloaded_cache", "cache_utils.py")])
def test_bugs_in_libraries(trace_cuda, name, file):
    run = trace_cuda(SOURCES / "libraries.py", name)
    assert run.stdout == "done\n", run.stderr
    assert {finding["rule"] for finding in errors(run)} == {"streamrace"}
    assert file in {Path(finding["stack"][0]["file"]).name for finding in errors(run)}


def test_the_manual_shows_what_its_example_prints(trace_cuda, tmp_path):
    program, output = (block.text for block in blocks_of((ROOT / "docs/streams.md").read_text()))
    (tmp_path / "race.py").write_text(f"import torch; {program}")
    assert output in trace_cuda("race.py").stderr
