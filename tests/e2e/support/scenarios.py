"""Compares a run with the `# expect: RULE` comments in its program. Every note that is shown needs one too."""

import re
from pathlib import Path

PROGRAMS = Path(__file__).parents[1] / "programs"
SHOWN_LIKELIHOOD = 50
WITNESSED_RULES = {"overlap", "selfoverlap", "fanout", "swap", "saved", "outgrow", "race", "clobber"}


def expected_places(program):
    lines = Path(program).read_text().splitlines()
    marks = ((number, re.search(r"(?:#|//) expect: (.+)$", line)) for number, line in enumerate(lines, 1))
    return {(rule, number) for number, mark in marks if mark for rule in mark[1].split()}


def assert_witness_holds(finding):
    # An assignment to `.data` writes no byte, so there is none to show.
    if finding["rule"] == "saved" and "is given other data" in finding["message"]:
        return
    if finding["rule"] in WITNESSED_RULES or any(view["name"] == "frozen" for view in finding["views"]):
        assert len(finding.get("witness", {}).get("elements", [])) == 2, f"no witness: {finding['message']}"
    for element in finding.get("witness", {}).get("elements", []):
        view = finding["views"][element["view"]]
        assert all(0 <= index < size for index, size in zip(element["index"], view["sizes"], strict=True))
        start = finding["storages"][view["storage"]]["start"] + view["offset"]
        start += sum(index * stride for index, stride in zip(element["index"], view["strides"], strict=True))
        assert start <= finding["witness"]["byte"] < start + view["itemsize"], finding["message"]


def assert_as_expected(run, program):
    expected = expected_places(program)
    found = {
        (finding["rule"], finding["location"].get("line"))
        for finding in run.findings
        if finding["level"] != "note"
        or finding["likelihood"] >= SHOWN_LIKELIHOOD
        or (finding["rule"], finding["location"].get("line")) in expected
    }
    assert run.stdout.split()[-1:] == ["done"], run.stderr
    assert found == expected, f"missed {sorted(expected - found)}, false {sorted(found - expected)}\n{run.stderr}"
    assert {Path(finding["location"]["file"]).name for finding in run.findings} <= {Path(program).name}
    assert all(process["complete"] for process in run.result["processes"])
    for finding in run.findings:
        assert_witness_holds(finding)


def finding_in(run, function, rule=None):
    """The one finding located in `function`."""
    matching = [
        finding
        for finding in run.findings
        if finding["location"].get("function") == function and rule in (None, finding["rule"])
    ]
    assert len(matching) == 1, f"{function}: {[finding['message'] for finding in matching]}"
    return matching[0]


def assert_releases_are_named(run, program):
    """The story of each `stale` finding names the nearest line above it that is marked `// released`."""
    lines = Path(program).read_text().splitlines()
    for finding in run.findings:
        line = finding["location"]["line"]
        if finding["rule"] == "stale" and not lines[line - 1].split("// expect")[0].rstrip().endswith("/* unknown */"):
            released = max(number for number, text in enumerate(lines[:line], 1) if "// released" in text)
            assert released in [step["location"].get("line") for step in finding["story"]], finding["story"]
