"""Real launchers, both ways: one `run` around the launcher, and one for each rank, merged by `report`."""

import socket
import sys

import pytest
from processes import gaps, hazards
from scenarios import PROGRAMS, expected_places

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "UCX_TLS": "self,posix", "OMP_NUM_THREADS": "1"}
XDIST_SUITE = """
import subprocess, sys, pytest

@pytest.mark.parametrize("scene", ["hazard", "clean", "hazard", "hazard"])
def test_scene(scene):
    subprocess.run([*{command}, scene], check=True)
"""


@pytest.fixture(params=["around", "per rank"])
def launch(request, stage):
    """launch(launcher, command, ranks) gives the launcher's output and the result of the whole job."""

    def around(launcher, command, _ranks):
        done, result = stage.live(*launcher, *command, env=LOOPBACK)
        assert done.returncode == 66, done.stderr
        return done.stdout, result

    def per_rank(launcher, command, ranks):
        run = [stage.stridescope, "run", "--fail-on=never", "--json=rank{rank}-{host}-{pid}.json", "--"]
        done = stage.call(*launcher, *run, *command, env=LOOPBACK)
        assert done.returncode == 0, done.stderr
        assert stage.report(f"--shards={ranks}", *stage.folder.glob("rank*.json")).returncode == 66
        return done.stdout, stage.result()

    return around if request.param == "around" else per_rank


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_torchrun_with_ddp(launch):
    program = PROGRAMS / "torch_ddp.py"
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python"]
    rendezvous = ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    _, result = launch([*torchrun, *rendezvous], [sys.executable, program], 2)
    alarms = [finding for finding in result["findings"] if finding["level"] != "note"]
    assert {(finding["rule"], finding["location"]["line"]) for finding in alarms} == expected_places(program)
    assert (hazards(result), sorted(alarms[0]["ranks"]), gaps(result)) == (2, [0, 1], "")


def test_mpirun(launch, stage, compile_c):
    flags = stage.call("pkg-config", "--cflags", "--libs", "mpich").stdout.split()
    program = compile_c(PROGRAMS / "mpi_ranks.c", *flags)
    output, result = launch(["mpirun.mpich", "-launcher", "fork", "-iface", "lo", "-n", "3"], [program], 3)
    assert (output.split(), hazards(result), gaps(result)) == (["3"] * 3, 2, "")
    assert sorted(result["findings"][0]["ranks"]) == [1, 2]


def run_xdist(stage, around, command):
    (stage.folder / "test_suite.py").write_text(XDIST_SUITE.format(command=list(map(str, command))))
    return stage.call(*around, sys.executable, "-m", "pytest", "-n2", "-p", "no:hypothesispytest", "test_suite.py")


def assert_tests_are_named(result):
    tests = sorted(result["findings"][0]["tests"])
    assert (hazards(result), tests) == (3, [f"test_suite.py::test_scene[hazard{n}]" for n in range(3)])


def test_around_xdist(stage, scenes):
    assert run_xdist(stage, stage.traced(), [scenes]).returncode == 66
    assert_tests_are_named(stage.result())


def test_inside_xdist_workers(stage, scenes):
    run = [stage.stridescope, "run", "--fail-on=never", "--json=shard{pid}.json", scenes]
    assert run_xdist(stage, [], run).returncode == 0
    assert stage.report("--shards=4", *stage.folder.glob("shard*.json")).returncode == 66
    assert_tests_are_named(stage.result())
