"""Puts pytest under `stridescope run`, since the tracer can only enter a process at its start."""

import json
import os
import subprocess
import sys

import pytest

from stridescope._native import COMMAND

LIVE_VARIABLE = "STRIDESCOPE_LIVE"
# Tells the restarted pytest and its workers that the run around them already has their options.
OPTIONS_VARIABLE = "STRIDESCOPE_PYTEST_OPTIONS"


def _is_traced(options: list[str]) -> bool:
    return LIVE_VARIABLE in os.environ and (not options or os.environ.get(OPTIONS_VARIABLE) == json.dumps(options))


def _traced(options: list[str], arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    """The command line and environment that run this interpreter with `arguments`."""
    if not os.access(COMMAND, os.X_OK):
        raise pytest.UsageError(f"stridescope is not installed whole: cannot run {COMMAND}")
    sys.stdout.flush()
    sys.stderr.flush()
    # The new run takes the tests from one that is around this process, so it hands its result over.
    outer = [f"--outer-run={os.environ[LIVE_VARIABLE]}"] if LIVE_VARIABLE in os.environ else []
    command = [str(COMMAND), "run", *options, *outer, "--", sys.executable, *arguments]
    return command, os.environ | {OPTIONS_VARIABLE: json.dumps(options)}


def restart_traced(config: pytest.Config, options: list[str]) -> None:
    """Replaces this process, if pytest is its program and not something that its program calls."""
    can_restart = os.path.isfile(getattr(sys.modules["__main__"], "__file__", ""))
    if can_restart and list(config.invocation_params.args) == sys.argv[1:] and not _is_traced(options):
        os.execve(COMMAND, *_traced(options, sys.orig_argv[1:]))


def run_traced(config: pytest.Config, options: list[str]) -> int | None:
    """For pytest.main(): runs the tests in a traced child and returns its status, or None if they can run here."""
    if _is_traced(options):
        return None
    if config.invocation_params.plugins or hasattr(config, "workerinput"):
        raise pytest.UsageError("--stridescope cannot restart this pytest: start its program with `stridescope run --`")
    command, environment = _traced(options, ["-m", "pytest", *config.invocation_params.args])
    return subprocess.call(command, env=environment, cwd=config.invocation_params.dir)
