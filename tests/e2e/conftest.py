"""Fixtures that run real programs under the real command.

STRIDESCOPE names the command (default: build/cli/stridescope). STRIDESCOPE_TEST_PYTHONS lists further interpreters
that have PyTorch, separated by colons, and STRIDESCOPE_TEST_NUMPY_PYTHONS ones that need only have NumPy.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest
from processes import SCENE_FLAGS, SCENE_SOURCES, Stage
from reporting import Workspace

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT_SECONDS = 300
TORCH_PYTHONS = [sys.executable, *filter(None, os.environ.get("STRIDESCOPE_TEST_PYTHONS", "").split(os.pathsep))]
NUMPY_PYTHONS = [*TORCH_PYTHONS, *filter(None, os.environ.get("STRIDESCOPE_TEST_NUMPY_PYTHONS", "").split(os.pathsep))]


@dataclass
class Traced:
    """What one `stridescope run` left behind. `result` is None if it wrote no JSON."""

    status: int
    stdout: str
    stderr: str
    result: dict | None

    @property
    def findings(self):
        assert self.result is not None, f"no JSON result; status {self.status}:\n{self.stderr}"
        return self.result["findings"]

    @property
    def rules(self):
        return sorted(finding["rule"] for finding in self.findings)

    @property
    def places(self):
        """(rule, line) of every finding, sorted."""
        return sorted((finding["rule"], finding["location"]["line"]) for finding in self.findings)

    @property
    def hosts(self):
        return {host["name"] for process in self.result["processes"] for host in process["hosts"]}

    def only(self, rule=None):
        """The one finding there is, or the one of `rule`."""
        matching = [finding for finding in self.findings if rule in (None, finding["rule"])]
        assert len(matching) == 1, f"expected one finding, got {self.places}:\n{self.stderr}"
        return matching[0]


@pytest.fixture(scope="session")
def stridescope():
    path = Path(os.environ.get("STRIDESCOPE", ROOT / "build/cli/stridescope")).resolve()
    assert path.is_file(), f"{path} does not exist: build it, or set STRIDESCOPE"
    return path


@pytest.fixture(scope="session", params=TORCH_PYTHONS, ids=lambda python: Path(python).parent.parent.name)
def torch_python(request):
    """Each interpreter that has PyTorch, in turn."""
    return Path(request.param).absolute()


@pytest.fixture(scope="session", params=NUMPY_PYTHONS, ids=lambda python: Path(python).parent.parent.name)
def numpy_python(request):
    """Each interpreter that has NumPy, in turn."""
    return Path(request.param).absolute()


@pytest.fixture
def trace(stridescope, tmp_path):
    """trace(*command, options=(), env=None, input="") runs the command in tmp_path; `env` adds variables."""
    numbers = count()

    def run(*command, options=(), env=None, input=""):
        result = tmp_path / f"result{next(numbers)}.json"
        process = subprocess.run(
            [stridescope, "run", "--json", result, *options, "--", *command],
            cwd=tmp_path,
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            input=input,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        written = result.read_bytes() if result.exists() else b""
        return Traced(process.returncode, process.stdout, process.stderr, json.loads(written) if written else None)

    return run


@pytest.fixture(scope="session")
def core_flags(stridescope):
    """Compiler flags for the tensor core that belongs to the command, whether installed or in a build folder."""
    prefix = stridescope.parent.parent
    folders = [*prefix.glob("meson-uninstalled"), *prefix.glob("lib*/**/pkgconfig")]
    env = os.environ | {"PKG_CONFIG_PATH": os.pathsep.join(map(str, folders))}
    query = ["pkg-config", "--cflags", "--libs", "stridescope"]
    flags = shlex.split(subprocess.check_output(query, env=env, text=True))
    return flags + [f"-Wl,-rpath,{flag[2:]}" for flag in flags if flag.startswith("-L")]


@pytest.fixture
def compile_c(core_flags, tmp_path):
    """compile_c(source, *flags, name="program", compiler="cc") builds against the core, with -g.

    `source` is a Path, or C text, which is saved as NAME.c in tmp_path. Returns the program's path.
    """

    def build(source, *flags, name="program", compiler="cc"):
        program = tmp_path / name
        if not isinstance(source, Path):
            text, source = source, tmp_path / f"{name}.c"
            source.write_text(text)
        subprocess.run([compiler, "-g", source, "-o", program, *flags, *core_flags], cwd=tmp_path, check=True)
        return program

    return build


@pytest.fixture
def workspace(stridescope, tmp_path):
    return Workspace(stridescope, tmp_path)


@pytest.fixture(scope="session")
def prefix(stridescope, tmp_path_factory):
    """An installation that has been moved, to a path with a space."""
    origin = stridescope.parent.parent
    if (origin / "build.ninja").exists():
        staging = tmp_path_factory.mktemp("staging")
        subprocess.run(["meson", "install", "-C", origin, "--no-rebuild", "--quiet", "--destdir", staging], check=True)
        origin = next(staging.glob("**/bin/stridescope")).parent.parent
    return shutil.copytree(origin, tmp_path_factory.mktemp("moved") / "my prefix", symlinks=True)


@pytest.fixture
def python_environment(prefix):
    """Variables with which any Python can import the installed package, and programs/core_ctypes.py."""
    folders = [next(prefix.glob("lib*/**/stridescope/python")), ROOT / "tests/e2e/programs"]
    library = next(prefix.glob("lib*/**/libstridescope.so"))
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders)), "CORE_LIBRARY": str(library)}


@pytest.fixture
def stage(stridescope, tmp_path):
    return Stage(stridescope, tmp_path)


@pytest.fixture(params=["live", "stored"])
def play(request, stage):
    """Stage.live and Stage.stored, in turn."""
    return getattr(stage, request.param)


@pytest.fixture(scope="session")
def scenes(core_flags, tmp_path_factory):
    """The program that plays the scenes of programs/scene_*.c."""
    program = tmp_path_factory.mktemp("scenes") / "scenes"
    subprocess.run(["cc", "-g", *SCENE_FLAGS, *SCENE_SOURCES, "-o", program, *core_flags], check=True)
    return program
