"""What the tracer believes of NumPy's protection against overlap, checked against the same calls on copies."""

import json

from scenarios import PROGRAMS

# Where these are unprotected, their data or the size of NumPy's buffers can make them right by luck.
LUCKY = ("x[y]", "x[p", "x[:, p]", "x[r]")


def test_the_calls_that_go_wrong_are_flagged(trace, numpy_python):
    run = trace(numpy_python, PROGRAMS / "numpy_differential.py", "25")
    trials = json.loads(run.stdout)
    flagged = {line for rule, line in run.places if rule == "overlap"}
    assert {finding["rule"] for finding in run.findings if finding["level"] != "note"} == {"overlap"}
    assert {call for line, call, _, is_wrong in trials if is_wrong and line not in flagged} == set()
    can_go_wrong = {call for _, call, _, is_wrong in trials if is_wrong}
    for call in {call for line, call, _, is_wrong in trials if line in flagged and not is_wrong}:
        assert call in can_go_wrong and any(part in call for part in LUCKY)
    assert sum(overlaps and not is_wrong for _, _, overlaps, is_wrong in trials) > len(flagged) > 100
