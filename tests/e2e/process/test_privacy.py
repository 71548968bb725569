"""Arguments stay out of traces and reports, and traces are private to their user."""

import ctypes
import json
import os
import shlex
import struct
import subprocess
import sys
from pathlib import Path

import pytest

SECRET = "made-up-token"
WORK = "import numpy as np; a = np.arange(12.0); a[::2] = a[:6]"
REPORTS = ["--html=r.html", "--json=r.json", "--sarif=r.sarif", "--junit=r.xml"]


def unpacked(path):
    command = ["zstd", "-dc", path] if path.suffix == ".zst" else ["cat", path]
    return subprocess.check_output(command)


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (f"train.py --token {SECRET}", "train.py"),
        (f"-uB -X {SECRET} -Wignore train.py {SECRET}", "train.py"),
        (f"'my train.py' {SECRET}", "my train.py"),
        (f"-m train {SECRET}", "-m train"),
        (f"-umtrain {SECRET}", "-m train"),
        (f"-uc 'import train # {SECRET}' {SECRET}", "-c"),
        (f"- {SECRET} < train.py", ""),
    ],
    ids=range(7),  # the name of the running test is in the reports
)
def test_a_process_is_named_by_its_program_and_script(stage, arguments, shown):
    for name in "train.py", "my train.py":
        (stage.folder / name).write_text(WORK)
    script = f"{shlex.quote(sys.executable)} {arguments}"
    done = stage.call(stage.stridescope, "run", *REPORTS, "--trace=kept", "--", "sh", "-ec", script, SECRET)
    assert done.returncode == 66, done.stderr
    result = stage.result("r.json")
    assert result["command"] == ["sh", "-c"]
    assert [process["command"] for process in result["processes"]] == [f"{sys.executable} {shown}".strip()]
    for path in [*stage.folder.glob("r.*"), *stage.folder.glob("kept/*")]:
        assert SECRET.encode() not in unpacked(path), path


def test_the_arguments_in_a_trace_of_version_1_are_left_out(stage):
    trace = bytearray(next(Path(__file__).parents[1].glob("fixtures/trace-v1-plain/*.events")).read_bytes())
    command = slice(104, 1128)
    trace[command] = f"python -u train.py --token {SECRET}".encode().ljust(1024, b"\0")
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    checksum.restype = ctypes.c_uint64
    struct.pack_into("<Q", trace, command.stop, checksum(bytes(trace), ctypes.c_size_t(command.stop)))
    (stage.scratch / "1-1.events").write_bytes(trace)
    stage.report(stage.scratch)
    assert [process["command"] for process in stage.result()["processes"]] == ["python train.py"]
    printed = stage.call(stage.stridescope, "dump", stage.scratch).stdout
    assert printed.splitlines()[0].endswith('"python train.py"')


def test_the_arguments_in_a_result_of_release_0_1_are_left_out(stage):
    old = json.loads((Path(__file__).parents[1] / "fixtures/result-v1.json").read_text())
    old["command"] = ["sh", "-ec", f"python train.py --token {SECRET}"]
    old["processes"][0] |= {"command": f"python -u train.py --token {SECRET}", "complete": False, "problem": "cut"}
    (stage.folder / "old.json").write_text(json.dumps(old))
    done = stage.call(stage.stridescope, "report", *REPORTS, "old.json")
    result = stage.result("r.json")
    assert (result["command"], result["processes"][0]["command"]) == (["sh", "-c"], "python train.py")
    assert "python train.py" in done.stderr
    assert SECRET not in done.stderr + "".join(path.read_text() for path in stage.folder.glob("r.*"))


def test_traces_are_private(stage):
    work = [sys.executable, "-c", WORK + "; exit(3)"]
    public = {"preexec_fn": lambda: os.umask(0o022)}
    stage.call(stage.stridescope, "run", "--trace=kept", "--", *work, **public)
    stage.call(*stage.preloaded(*work), **public)
    for folder in stage.folder / "kept", stage.folder / "trace":
        assert len(list(folder.iterdir())) >= 2
        assert {
            path.name: path.stat().st_mode & 0o077
            for path in [folder, *folder.iterdir()]
            if path.stat().st_mode & 0o077
        } == {}
