"""`mutated`, `snapshot` and `drift`, which follow from who holds a tensor."""

from pathlib import Path

import pytest
from scenarios import PROGRAMS, assert_as_expected, finding_in


def story(finding):
    return [step["location"]["source"].split("#")[0].strip() for step in finding["story"]]


def test_calls_that_change_their_arguments(trace, numpy_python):
    program = PROGRAMS / "holders_mutated.py"
    run = trace(numpy_python, program)
    assert_as_expected(run, program)
    warned = [finding["location"]["function"] for finding in run.findings if finding["level"] == "warning"]
    assert warned == ["total"]

    finding = finding_in(run, "spread", "mutated")
    assert finding["message"].startswith("spread changes its argument `values`, which is the caller's `heights`")
    assert story(finding) == [
        "heights = data()",
        "return spread(heights) + heights.sum()",
        "values -= values.mean()",
        "return spread(heights) + heights.sum()",
    ]
    assert "`copy()` of `values`" in finding["fix"]
    assert "in place" in finding["fix"]
    assert "`sample['boxes']`" in finding_in(run, "rescaled", "mutated")["message"]
    assert "`packed.values`" in finding_in(run, "peak", "mutated")["message"]


def test_values_that_are_put_aside(trace, numpy_python):
    program = PROGRAMS / "holders_snapshot.py"
    run = trace(numpy_python, program)
    assert_as_expected(run, program)
    finding = finding_in(run, "case_convergence_test", "snapshot")
    assert "overwrites `previous`, which is later used beside `point`" in finding["message"]
    assert story(finding) == ["previous = point", "point *= 0.5", "if np.abs(point - previous).max() < 1e-6:"]
    assert [view["variable"] for view in finding["views"]] == ["point", "previous"]


def test_stores_that_drift(trace, numpy_python):
    program = PROGRAMS / "holders_drift.py"
    run = trace(numpy_python, program)
    assert_as_expected(run, program)
    assert "`MEANS`, a constant" in finding_in(run, "in_bytes", "drift")["message"]


@pytest.mark.parametrize("name", ["mutated", "snapshot", "drift"])
def test_verdicts_do_not_need_the_source(trace, numpy_python, tmp_path, name):
    program = PROGRAMS / f"holders_{name}.py"
    with_source = trace(numpy_python, program)
    without = trace(numpy_python, "-c", f"exec(compile({Path(program).read_text()!r}, 'gone.py', 'exec'))")
    assert without.places == with_source.places
