"""Baselines, suppressions, ignore comments and the settings file."""

import pytest
from reporting import SHIFT, finding, result


def program(text, file="train.py"):
    """The result of a file in which each line with SHIFT is a finding."""
    lines = dict(enumerate(text.splitlines(), 1))
    findings = [finding(number, file, source=line) for number, line in lines.items() if SHIFT in line]
    return result(*findings, sources={file: {str(number): line for number, line in lines.items()}})


def failing_lines(judged):
    return [one["location"]["line"] for one in judged["findings"] if one["fails"]]


def test_a_fingerprint_names_what_matters_and_nothing_else(workspace):
    def fingerprint(one):
        return workspace.judged(result(one))[1]["findings"][0]["fingerprint"]

    original = fingerprint(finding())
    assert fingerprint(finding(90, source="\t" + SHIFT.replace(" ", ""), count=5, pids=[9])) == original
    assert fingerprint(finding(file="/a/lib.py")) == fingerprint(finding(file="/b/lib.py"))
    changes = {"file": "other.py", "function": "f", "source": "y = x", "rule": "swap", "operation": "aten::add_"}
    assert all(fingerprint(finding(**{key: value})) != original for key, value in changes.items())


@pytest.mark.parametrize(
    ("text", "failing"),
    [
        (f"\n\nif x:\n  load()\n  {SHIFT}\n  step()", []),
        (f"other()\n{SHIFT}\nlines()", []),
        (f"load()\n{SHIFT}\nstep()\n{SHIFT}", [4]),
        (f"{SHIFT}\nload()\n{SHIFT}\nstep()", [1]),
        (f"load()\n{SHIFT} * 2\nstep()", [2]),
    ],
)
def test_a_baseline_accepts_only_what_it_holds(workspace, text, failing):
    baseline = workspace.save("old.json", program(f"load()\n{SHIFT}\nstep()"))
    status, judged = workspace.judged(program(text), "--baseline", baseline)
    assert (status, failing_lines(judged)) == (66 if failing else 0, failing)
    assert len({one["fingerprint"] for one in judged["findings"]}) == len(judged["findings"])


def test_findings_that_are_gone_are_listed(workspace):
    arguments = result(finding()), "--baseline", workspace.save("old.json", result(finding(), finding(30, "b.py")))
    text = workspace.report(*arguments).stderr
    assert text.startswith("gone since the baseline: b.py:30: ")
    assert "no new findings (1 in the baseline)" in text
    assert [gone["location"]["file"] for gone in workspace.judged(*arguments)[1]["gone"]] == ["b.py"]


@pytest.mark.parametrize(
    ("selector", "accepted"),
    [
        ("rule=overlap", True),
        ("Rule=OVERLAP path=./src/*.py function=sh?ft operation=aten::*", True),
        ("path=src", True),
        ("path=src/", True),
        ("path=sr", False),
        ("path=train.py", False),
        ("rule=swap path=src/train.py", False),
        ("rule=overlap function=main", False),
        ("rule=* operation=aten::copy", False),
    ],
)
def test_a_suppression_needs_all_its_fields_to_match(workspace, selector, accepted):
    file = workspace.save("known", f'\ufeff# ours\r\n\r\n  {selector} reason="it\'s meant" # why\r\n')
    arguments = result(finding(file="src/train.py")), "--suppressions", file
    status, judged = workspace.judged(*arguments)
    mark = {"by": "file", "reason": "it's meant", "file": "known", "line": 3}
    assert (status, judged["findings"][0].get("suppressed")) == ((0, mark) if accepted else (66, None))
    assert ("unused suppression: known:3: " in workspace.report(*arguments).stderr) != accepted


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("rule=overlp reason=x", "unknown rule 'overlp'"),
        ("rul=overlap reason=x", "unknown key 'rul'"),
        ("rule=overlap", "needs a reason"),
        ("rule=overlap reason=''", "reason is empty"),
        ("reason=x", "needs a rule, path"),
        ("rule=overlap reason=two words", "not 'words'"),
        ("rule = overlap reason=x", "no space round the ="),
        ("rule=overlap reason=it's", "quote is not closed"),
        ("rule=overlap rule=swap reason=x", "given twice"),
        ("''", "expected KEY=VALUE"),
    ],
)
def test_a_mistake_in_a_suppression_is_an_error_with_its_line(workspace, line, said):
    done = workspace.report(result(), "--suppressions", workspace.save("known", f"rule=race reason=x\n\n{line}\n"))
    assert done.returncode == 65
    assert "known:3: " in done.stderr and said in done.stderr


def test_written_suppressions_accept_their_findings_and_no_others(workspace):
    known = [
        finding(file="it's <b>&é.py", function='operator""#'),
        finding(file=" a\nb\\.c"),
        finding(location={"module": "/m"}),
    ]
    file = workspace.save("known", workspace.report(result(*known), "--write-suppressions", "-").stdout)
    _, judged = workspace.judged(result(*known, finding(77)), "--suppressions", file)
    assert (failing_lines(judged), judged["unused_suppressions"]) == ([77], [])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"{SHIFT}  # stridescope: ignore[overlap]", "ignored by a comment in the source"),
        (f"{SHIFT}; /* stridescope: ignore[swap, Overlap]: runs forwards */", "runs forwards"),
        (f"  // stridescope: ignore[overlap] meant\n{SHIFT}", "meant"),
        (f"{SHIFT}  # stridescope: ignore[swap] # stridescope: ignore[overlap] too", "too"),
        (f"{SHIFT}  # stridescope: ignore[selfoverlap]", None),
        (f"{SHIFT}  # stridescope: ignore", None),
        (f"f()  # stridescope: ignore[overlap]\n{SHIFT}", None),
    ],
)
def test_ignore_comments(workspace, text, reason):
    status, judged = workspace.judged(program(text))
    assert (status, judged["findings"][0].get("suppressed", {}).get("reason")) == (0 if reason else 66, reason)


def test_a_stored_result_keeps_its_marks_until_it_is_judged_by_other_files(workspace):
    _, stored = workspace.judged(result(finding()), "--suppressions", workspace.save("known", "rule=* reason=x"))
    assert workspace.report(stored).returncode == 0
    assert workspace.report(stored, "--suppressions", "/dev/null").returncode == 66
    _, stored = workspace.judged(result(finding()), "--baseline", workspace.save("old.json", result(finding())))
    assert workspace.report(stored).returncode == 0
    assert workspace.report(stored, "--baseline", workspace.save("empty.json", result())).returncode == 66


def test_settings_are_found_from_a_subfolder_and_the_command_line_wins(workspace):
    workspace.save(".git", "")
    workspace.save("stridescope.conf", "\ufeff# gate\r\nFail_On = Warning\r\nsuppressions = 'ci/our list' # why\r\n")
    workspace.save("ci/our list", "rule=overlap reason=x")
    workspace.save("build/error.json", result(finding()))
    workspace.save("build/warning.json", result(finding(rule="race", level="warning")))
    calls = ["warning.json"], ["warning.json", "--fail-on=error"], ["warning.json", "--settings="]
    assert [workspace.report(*call, cwd="build").returncode for call in calls] == [66, 0, 0]
    calls = ["error.json"], ["error.json", "--suppressions="]
    assert [workspace.report(*call, cwd="build").returncode for call in calls] == [0, 66]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("failon = note", "unknown setting 'failon'"),
        ("fail-on = notes", "'notes' is not one of"),
        ("fail-on note", "expected NAME = VALUE"),
        ("baseline =", "has no value"),
        ("own = a b", "one value a line"),
        ("color = always", "set twice"),
    ],
)
def test_a_mistake_in_the_settings_is_an_error_with_its_line(workspace, line, said):
    workspace.save("stridescope.conf", f"color = never\n{line}\n")
    done = workspace.report(result())
    assert done.returncode == 65
    assert "stridescope.conf:2: " in done.stderr and said in done.stderr


@pytest.mark.parametrize(
    ("option", "status"),
    [("--fail-on=all", 64), ("--shards=0", 64), ("--root=x", 64), ("--settings=x", 65), ("--suppressions=.", 65)],
)
def test_a_wrong_option_is_refused(workspace, option, status):
    assert workspace.report(result(), option).returncode == status
