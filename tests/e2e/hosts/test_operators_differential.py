"""Every operator in PyTorch's own database, with aliased or overwritten operands, against the same call left alone.

docs/operators.md describes the method. STRIDESCOPE_DIFFERENTIAL="SAMPLES ELEMENTS" asks for more or larger samples.
"""

import json
import os
from collections import Counter
from pathlib import Path

import expecttest
import pytest
from scenarios import PROGRAMS

RULES = {"overlap", "selfoverlap", "fanout", "readonly"}
SAMPLES, ELEMENTS = os.environ.get("STRIDESCOPE_DIFFERENTIAL", "2 0").split()

# Correct with identical operands by construction. The table must know, under each of their names.
SAFE_WHEN_IDENTICAL = {
    "add_",
    "multiply_",
    "special.expit(out=)",
    "cumsum(out=)",
    "linalg.cholesky(out=)",
    "where(out=)",
}

# Saved for backward, but not read: the operator, the argument whose gradient is wanted, and the one overwritten.
UNREAD_IN_BACKWARD = {
    ("nn.functional.conv2d", 0, 0),
    ("nn.functional.conv2d", 1, 1),
    ("nn.functional.grid_sample", 0, 0),
    ("nn.functional.avg_pool2d", 0, 0),
    ("masked_select", 0, 0),
    ("cummax", 0, 0),
    ("gather", 0, 0),
}


@pytest.fixture
def database_path(tmp_path):
    """The database imports expecttest, which other interpreters may lack."""
    (tmp_path / "expecttest").symlink_to(Path(expecttest.__file__).parent)
    return tmp_path


def read_trials(log, findings):
    trials = {}
    for note in map(json.loads, log.read_text().splitlines()):
        trials.setdefault(note["line"], {"flagged": False}).update(note)
    for finding in findings:
        if finding["rule"] in RULES:
            assert finding["location"]["line"] in trials, f"a call on separate copies: {finding['message']}"
            trials[finding["location"]["line"]]["flagged"] = True
    return [trial for trial in trials.values() if trial["outcome"] != "invalid"]


def is_identical(trial):
    return trial["layout"].startswith("identical") and trial["shapes"][0] == trial["shapes"][1]


def test_wrong_results_are_flagged_and_separate_operands_are_not(trace, torch_python, database_path, tmp_path):
    log = tmp_path / "trials.jsonl"
    threads = 2 if int(ELEMENTS) else 1
    env = {"PYTHONPATH": database_path, "OMP_NUM_THREADS": threads, "OMP_WAIT_POLICY": "passive"}
    run = trace(torch_python, PROGRAMS / "differential.py", log, SAMPLES, ELEMENTS, env=env)
    assert run.stdout.split()[-1:] == ["done"], run.stderr[:5000]
    # Some kernels write out of bounds when their indices are overwritten, and so damage other tensors' headers.
    assert {entry["kind"] for entry in run.result["unchecked"]} <= {"opaque", "malformed"}

    trials = read_trials(log, run.findings)
    for kind, count in sorted(Counter((t["outcome"], t["shares"], t["flagged"]) for t in trials).items()):
        print("{}, shared bytes: {}, flagged: {}".format(*kind), count)
    wrong = [trial for trial in trials if trial["outcome"] in ("wrong", "crashed")]
    separate = [trial for trial in trials if trial["outcome"] == "right" and not trial["shares"]]
    safe = [trial for trial in trials if trial["name"] in SAFE_WHEN_IDENTICAL and is_identical(trial)]
    assert [trial for trial in wrong if not trial["flagged"]] == []
    assert [trial for trial in separate + safe if trial["flagged"]] == []

    assert len({trial["name"] for trial in wrong}) > 400
    assert len(separate) > 5000
    assert {trial["name"] for trial in safe} == SAFE_WHEN_IDENTICAL
    assert "nn.functional.batch_norm" in {trial["name"] for trial in wrong if trial["layout"] == "read-only"}


def test_a_write_that_changes_a_gradient_is_flagged(trace, torch_python, database_path):
    run = trace(torch_python, PROGRAMS / "saved_differential.py", env={"PYTHONPATH": database_path})
    assert run.status == 66, run.stderr[:5000]
    trials = [json.loads(line) for line in run.stdout.splitlines() if line.startswith("{")]
    flagged = {line for rule, line in run.places if rule == "saved"}
    print("(right, flagged):", Counter((trial["is_right"], trial["line"] in flagged) for trial in trials))
    wrong = [trial for trial in trials if not trial["is_right"]]
    unread = [trial for trial in trials if tuple(trial["trial"]) in UNREAD_IN_BACKWARD]
    assert [trial for trial in wrong if trial["line"] not in flagged] == []
    assert [trial for trial in unread if trial["line"] in flagged] == []

    assert len({trial["trial"][0] for trial in wrong}) > 150
    assert {tuple(trial["trial"]) for trial in unread} == UNREAD_IN_BACKWARD
