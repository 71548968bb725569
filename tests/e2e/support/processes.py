"""Helpers for the tests that play the scenes of programs/scene_*.c."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from scenarios import PROGRAMS

SCENE_SOURCES = sorted(PROGRAMS.glob("scene_*.c"))
SCENE_FLAGS = ["-D_GNU_SOURCE", "-pthread", "-rdynamic"]
PATIENCE_SECONDS = 120
# Runs the rest of its arguments with a file system of their own, of the size $1, on the folder $0.
ON_SMALL_DISK = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o "size=$1" none "$0" && shift && exec "$@"']


def hazards(result):
    """How often the scenes' hazard was counted. Nothing else may be an error or a warning."""
    findings = [finding for finding in result["findings"] if finding["level"] != "note"]
    assert {finding["rule"] for finding in findings} <= {"overlap"}, findings
    return sum(finding["count"] for finding in findings)


def gaps(result):
    return "\n".join(result["verdict"]["gaps"])


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@dataclass
class Stage:
    """Runs commands in one folder, which has a TMPDIR of its own."""

    stridescope: Path
    folder: Path

    def __post_init__(self):
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir()
        self.env = os.environ | {"TMPDIR": str(self.scratch)}
        self.tracer = self.call(self.stridescope, "preload").stdout.strip()

    def call(self, *command, env=None, **more):
        options = {"capture_output": True, "text": True, "errors": "replace", "timeout": PATIENCE_SECONDS} | more
        return subprocess.run(command, cwd=self.folder, env=self.env | (env or {}), check=False, **options)

    def traced(self, *command, result="result.json"):
        return [self.stridescope, "run", "--json", result, "--", *command]

    def preloaded(self, *command):
        return ["env", f"LD_PRELOAD={self.tracer}", "STRIDESCOPE_TRACE=trace", *command]

    def result(self, name="result.json"):
        return json.loads((self.folder / name).read_text())

    def report(self, *inputs):
        return self.call(self.stridescope, "report", "--json", "result.json", *inputs)

    def live(self, *command, **more):
        """The finished process and the result, under `run`."""
        return self.call(*self.traced(*command), **more), self.result()

    def stored(self, *command, **more):
        """The same with a plain preload, and `report` afterwards."""
        done = self.call(*self.preloaded(*command), **more)
        self.report("trace")
        return done, self.result()

    @contextmanager
    def started(self, *command):
        """A process whose scene has said that it is ready."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **pipes) as process:
            try:
                assert process.stdout.readline() == "ready\n"
                yield process
            finally:
                process.kill()
