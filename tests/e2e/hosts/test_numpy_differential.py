"""What the tracer believes of NumPy's protection against overlap, checked against the same calls on copies."""

import json
from collections import Counter

from scenarios import PROGRAMS

# Where these are unprotected, their data or the size of NumPy's buffers can make them right by luck.
LUCKY = ("x[y]", "x.flat[y]", "x[m.tolist()]", "x[p", "x[:, p]", "x[r]")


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


# These read an input while they write `out`, so their data can make them right by luck. No other may be flagged.
UNGUARDED = "take choose argmax argmin busday ptp fix concat stack vecdot matvec vecmat"
# docs/limits.md lists these.
NOT_SEEN = {"numpy.ma.ptp", "MaskedArray.ptp"}


def test_every_function_with_out(trace, numpy_python):
    run = trace(numpy_python, PROGRAMS / "numpy_out_differential.py", "4")
    report = json.loads(run.stdout)
    flagged = {finding["location"]["line"] for finding in run.findings if finding["level"] == "error"}
    trials = [(*trial[1:], trial[0] in flagged) for trial in report["trials"]]
    tally = Counter((is_wrong, is_flagged) for _, _, _, is_wrong, is_flagged in trials)
    print(len({name for name, *_ in trials}), "functions; (wrong, flagged):", tally)
    assert (report["untried"], run.result["unchecked"]) == ([], [])
    assert {name for name, _, _, is_wrong, is_flagged in trials if is_wrong and not is_flagged} == NOT_SEEN
    for name, recipe, overlaps, _, is_flagged in trials:
        assert not is_flagged or (overlaps and any(part in name for part in UNGUARDED.split())), (name, recipe)
    assert tally[True, True] > 150 and tally[False, False] > 5000
