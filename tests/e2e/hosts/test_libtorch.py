"""libtorch in a program without Python. One program holds every scene, since compiling it is slow."""

import importlib.util
import subprocess
from pathlib import Path

from scenarios import PROGRAMS, assert_as_expected, finding_in


def test_rules_at_the_users_line(trace, tmp_path):
    package = Path(importlib.util.find_spec("torch").origin).parent
    source = PROGRAMS / "libtorch_scenes.cpp"
    flags = [f"-I{package}/include", f"-L{package}/lib", f"-Wl,-rpath,{package}/lib", "-ltorch_cpu", "-lc10"]
    subprocess.run(["c++", "-std=c++20", "-g1", "-O1", source, "-o", "scenes", *flags], cwd=tmp_path, check=True)
    run = trace("./scenes")
    assert_as_expected(run, source)
    assert (run.status, run.hosts, run.result["unchecked"]) == (66, {"pytorch"}, [])
    assert run.stdout == subprocess.run(["./scenes"], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert finding_in(run, "shift")["count"] == 3
    assert not any("inside" in finding for finding in run.findings)
