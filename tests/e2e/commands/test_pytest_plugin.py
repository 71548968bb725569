"""`pytest --stridescope`, from an installation, on real suites."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

PROGRAMS = Path(__file__).parents[1] / "programs"
HEADER = "import pytest\nfrom core_ctypes import apart, copy, overlapping\n"
BAD = "def test_bad():\n    copy(*overlapping())\n"
GOOD = "def test_good():\n    copy(*apart())\n"
ALLOWED = (
    "def shift():\n    copy(*overlapping())\n"
    "@pytest.mark.stridescope_allow('overlap', reason='meant')\ndef test_allowed():\n    shift()\n"
)


class Suite:
    """A folder with one test file, and what pytest's last run in it gave."""

    def __init__(self, folder, environment):
        self.folder, self.environment = folder, environment

    def write(self, text):
        (self.folder / "test_it.py").write_text(HEADER + text)
        return self

    def run(self, *options, launcher=(sys.executable, "-m", "pytest")):
        report = self.folder / "pytest.xml"
        report.unlink(missing_ok=True)
        command = [*launcher, "--strict-markers", f"--junitxml={report}", *options]
        process = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=200, check=False
        )
        self.stdout, self.output = process.stdout, process.stdout + process.stderr
        self.cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
        return process.returncode

    @property
    def outcomes(self):
        words = {"failure": "failed", "error": "error", "skipped": "skipped"}
        return [(case.get("name"), "+".join(words[part.tag] for part in case) or "passed") for case in self.cases]

    def failure(self, name):
        return next(case[0] for case in self.cases if case.get("name") == name)

    def findings(self, name="result.json"):
        return json.loads((self.folder / name).read_text())["findings"]

    def assert_outcomes_are_as_named(self):
        assert self.outcomes, self.output
        assert self.outcomes == [(name, name.split("_")[1]) for name, _ in self.outcomes], self.output


@pytest.fixture
def suite(tmp_path, python_environment):
    return Suite(tmp_path, {name: value for name, value in python_environment.items() if "PYTEST" not in name})


@pytest.mark.parametrize("options", [[], ["-n2"]], ids=["plain", "xdist"])
def test_each_test_answers_for_what_it_caused(suite, options):
    shutil.copy(PROGRAMS / "plugin/suite_outcomes.py", suite.folder / "test_it.py")
    assert suite.run("--stridescope", "--stridescope-json=result.json", *options) == 1
    suite.assert_outcomes_are_as_named()
    assert re.search(r"= 40 failed, 6 passed, 1 skipped, (\d+ warnings?, )?2 errors in", suite.stdout.splitlines()[-1])
    for name, outcome in suite.outcomes:
        if outcome == "failed":
            assert re.search(r":\d+: error: .* \[overlap\]", suite.failure(name).get("message")), name
            assert "witness" in suite.failure(name).text
    assert "its own words" in suite.failure("test_failed_with_its_own_assertion").text
    assert "test_failed_another_rule_allowed at" in suite.failure("test_failed_another_rule_allowed").text
    assert "unknown rule 'overlop'" in suite.failure("test_error_unknown_rule").text
    assert [finding["fails"] for finding in suite.findings()] == [True, True]


def test_pytorch_and_the_solver(suite, torch_python):
    shutil.copy(PROGRAMS / "plugin/suite_torch.py", suite.folder / "test_it.py")
    assert suite.run("--stridescope", launcher=[torch_python, "-m", "pytest"]) == 1
    suite.assert_outcomes_are_as_named()
    assert "[readonly]" in suite.failure("test_failed_frozen").get("message")


def test_allowed_findings_pass_the_gate_and_stay_in_the_reports(suite, stridescope):
    assert suite.write(ALLOWED).run("--stridescope-json=result.json", "--stridescope-html", "report.html") == 0
    assert [finding["suppressed"] for finding in suite.findings()] == [{"by": "test", "reason": "meant"}]
    assert (suite.folder / "report.html").stat().st_size
    again = [stridescope, "report", "result.json", f"--suppressions={os.devnull}"]
    subprocess.run(again, cwd=suite.folder, check=True)


def test_a_finding_is_explained_once(suite):
    suite.environment["CI"] = "true"  # pytest then shortens nothing
    assert suite.write("copy(*overlapping())\n" + BAD).run("--stridescope") == 1
    explained = re.findall(r"^ +(\d+) \| copy", suite.output, re.MULTILINE)
    assert explained == ["5", "3"], "the test's finding as its failure, and the import's at the end"
    assert re.search(r"^test_it.py:5: error: .*\nstridescope: failed: 2 errors", suite.output, re.MULTILINE)


def test_a_baseline_accepts_its_line_and_not_a_copy_that_runs_first(suite):
    suite.write(
        "def step(new):\n    if new:\n        pass\n        return\n    x = 1\n    copy(*overlapping())\n"
        "def test_new():\n    step(True)\ndef test_old():\n    step(False)\n"
    )
    assert suite.run("--stridescope-fail-on=never", "--stridescope-write-baseline=baseline.json") == 0
    file = suite.folder / "test_it.py"
    file.write_text(file.read_text().replace("pass", "copy(*overlapping())"))
    assert suite.run("--stridescope-baseline=baseline.json", "--stridescope-json=result.json") == 1
    assert suite.outcomes == [("test_new", "failed"), ("test_old", "passed")]
    assert [finding["tests"] for finding in suite.findings() if finding["fails"]] == [["test_it.py::test_new"]]


def test_suppressions_and_comments(suite):
    (suite.folder / "accepted").write_text("rule=overlap function=test_bad reason=known\n")
    suite.write(BAD + "def test_comment():\n    copy(*overlapping())  # stridescope: ignore[overlap]\n")
    assert suite.run("--stridescope-suppressions=accepted") == 0


@pytest.mark.parametrize(
    ("text", "options", "status"),
    [
        ("copy(*overlapping())\n" + GOOD, [], 66),
        ("def test_no_tensor():\n    pass\n", [], 69),
        (BAD, ["--collect-only"], 0),
        (BAD, ["--stridescope-baseline=missing.json"], 65),
    ],
    ids=["import", "no host", "collect only", "bad input"],
)
def test_what_no_test_caused_fails_no_test(suite, text, options, status):
    assert suite.write(text).run("--stridescope", *options) == status, suite.output
    assert {outcome for _, outcome in suite.outcomes} <= {"passed"}


@pytest.mark.parametrize("way", ["script", "addopts", "pytest.main", "under run"])
def test_ways_to_start(suite, stridescope, way):
    python = [sys.executable, "-m", "pytest"]
    launcher = {
        "script": [Path(sys.executable).with_name("pytest"), "--stridescope"],
        "addopts": ["env", "PYTEST_ADDOPTS=--stridescope", *python],
        "pytest.main": [
            sys.executable,
            "-c",
            "import sys, pytest; sys.exit(pytest.main(sys.argv[1:]))",
            "--stridescope",
        ],
        "under run": [stridescope, "run", "--", *python, "--stridescope"],
    }[way]
    scratch = suite.folder / ("long" * 40)
    scratch.mkdir()
    suite.environment["TMPDIR"] = str(scratch)
    assert suite.write(BAD + GOOD).run(launcher=launcher) == 1
    assert suite.outcomes == [("test_bad", "failed"), ("test_good", "passed")]
    assert suite.output.count("stridescope: failed: 1 error") == 1


@pytest.mark.parametrize(("text", "status", "found"), [(GOOD, 0, 0), (ALLOWED, 0, 1), (BAD, 1, 1)], ids=range(3))
def test_a_run_around_the_plugins_own_sees_the_tests_too(suite, stridescope, text, status, found):
    launcher = [stridescope, "run", "--json=outer.json", "--", sys.executable, "-m", "pytest"]
    assert suite.write(text).run("--stridescope-json=result.json", launcher=launcher) == status, suite.output
    assert len(suite.findings()) == found
    assert [one["fingerprint"] for one in suite.findings("outer.json")] == [
        one["fingerprint"] for one in suite.findings()
    ]


@pytest.mark.parametrize(
    ("marker", "comment", "status"),
    [("", "", 69), ("@pytest.mark.stridescope_allow('unchecked')", "", 0), ("", "# stridescope: ignore[unchecked]", 0)],
    ids=["open", "marker", "comment"],
)
def test_an_unchecked_place_costs_the_verdict_until_it_is_accepted(suite, marker, comment, status):
    suite.write(f"import numpy, stridescope\n{GOOD}{marker}\ndef test_it():\n    stridescope.freeze([])  {comment}\n")
    assert suite.run("--stridescope") == status, suite.output
    assert {outcome for _, outcome in suite.outcomes} == {"passed"}
    assert "1 place unchecked" in suite.output


def test_a_pytest_that_is_too_old_is_refused_with_the_cause(suite):
    script = "import sys, pytest; del pytest.version_tuple; sys.exit(pytest.main(sys.argv[1:]))"
    assert (
        suite.write(GOOD).run("--stridescope", launcher=[sys.executable, "-c", script]) == pytest.ExitCode.USAGE_ERROR
    )
    assert "needs pytest 7 or later" in suite.output


def test_without_the_option_nothing_is_loaded(suite):
    suite.write(
        ALLOWED + "def test_untouched():\n    import sys\n    assert 'stridescope' not in sys.modules\n"
        "    assert 'stridescope-tracer' not in open('/proc/self/maps').read()\n"
    )
    assert suite.run() == 0, suite.output


def test_the_solver_needs_no_tracer_and_devices_never_alias(python_environment):
    program = """
import ctypes, sys, numpy, stridescope
assert "torch" not in sys.modules

class Elsewhere:
    def __init__(self, array, kind, index):
        self.array, self.device = array, (kind, index)
    def __dlpack__(self):
        capsule = self.array.__dlpack__()
        ctypes.pythonapi.PyCapsule_GetPointer.restype = ctypes.POINTER(ctypes.c_int)
        words = ctypes.pythonapi.PyCapsule_GetPointer(ctypes.py_object(capsule), b"dltensor")
        words[2], words[3] = self.device
        return capsule

array = numpy.zeros(4)
assert stridescope.shares_memory(Elsewhere(array, 2, 1), Elsewhere(array, 2, 1))
assert not stridescope.shares_memory(Elsewhere(array, 2, 0), Elsewhere(array, 2, 1))
assert not stridescope.shares_memory(Elsewhere(array, 2, 0), array)
assert stridescope.shares_memory(Elsewhere(array, 3, 0), array), "pinned memory is the CPU's"

class Foreign:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__

array.flags.writeable = False
assert stridescope.find_overlap(Foreign(array[1::2]), array[3:]) == ((1,), (0,)), "read-only, so only versioned"
"""
    subprocess.run([sys.executable, "-c", program], env=python_environment, check=True)
