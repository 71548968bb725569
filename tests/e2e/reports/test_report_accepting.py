"""Baselines, suppressions, ignore comments and the settings file."""

import re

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
@pytest.mark.parametrize("option", ["--json", "--write-baseline"])
def test_a_baseline_accepts_only_what_it_holds(workspace, option, text, failing):
    workspace.report(program(f"load()\n{SHIFT}\nstep()"), option, "old.json")
    status, judged = workspace.judged(program(text), "--baseline=old.json")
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
        ("rule = overlap reason=x", "no space around the ="),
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


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"{SHIFT}  # stridescope: ignore[overlaps] meant", "train.py:1 names 'overlaps', which is no rule"),
        (f"{SHIFT}  # stridescope: ignore[swap]", "train.py:1 does not name overlap"),
        (f"{SHIFT}  # stridescope: ignore", "train.py:1 is not in the form"),
        (f"# Stridescope: disable=overlap\n{SHIFT}", "train.py:1 is not in the form"),
        (f"{SHIFT}\n# stridescope: ignore[overlap]", "train.py:2 is outside this finding's statement"),
        (f"# stridescope: ignore[overlap]\n\n{SHIFT}", "train.py:1 is outside this finding's statement"),
    ],
)
def test_a_comment_that_cannot_work_is_explained(workspace, text, said):
    done = workspace.report(program(text), "--sarif=-")
    assert done.returncode == 66
    assert said in done.stderr and "write `stridescope: ignore[overlap] REASON`" in done.stderr
    assert said in done.stdout


def test_a_comment_that_accepts_a_neighbour_is_no_mistake(workspace):
    _, judged = workspace.judged(program(f"{SHIFT}  # stridescope: ignore[overlap]\n{SHIFT}"))
    assert failing_lines(judged) == [2]
    assert not any("ignore_hint" in one for one in judged["findings"])


def method(line, owner, source=SHIFT):
    one = finding(line, function="forward", source=source)
    one["location"]["class"] = owner
    return one


@pytest.mark.parametrize(
    ("selector", "failing"),
    [
        ("function=forward", []),
        ("function=A.forward", [3]),
        ("function=B.*", [1, 2]),
        ("source='y  +=y.T'", [1, 3]),
        ("function=A.forward source=history*", [2, 3]),
    ],
)
def test_a_suppression_can_name_a_class_or_a_line(workspace, selector, failing):
    methods = result(method(1, "A"), method(2, "A", "\ty += y.T"), method(3, "B"))
    _, judged = workspace.judged(methods, "--suppressions", workspace.save("known", f"{selector} reason=x"))
    assert failing_lines(judged) == failing


def test_written_suppressions_are_narrow_and_never_repeat(workspace):
    known = method(1, "A"), method(2, "A"), method(3, "B", "y\t+= y.T")
    text = workspace.report(result(*known), "--write-suppressions", "-").stdout
    assert [line[0] for line in text.splitlines()] == list("##r#r")
    later = result(*known, method(4, "B"), method(5, "A", "z += z.T"))
    assert failing_lines(workspace.judged(later, "--suppressions", workspace.save("known", text))[1]) == [4, 5]


@pytest.mark.parametrize(
    ("selector", "said"),
    [
        ("rule=overlap function=Cache.shift", "function: shift"),
        ("operation=copy_", "operation: aten::copy_"),
        ("path=train.py", "path: src/train.py"),
        ("path=other.py", None),
        ("rule=swap operation=copy_", None),
    ],
)
def test_an_unused_suppression_names_what_it_nearly_matched(workspace, selector, said):
    file = workspace.save("known", f"{selector} reason=x")
    text = workspace.report(result(finding(file="src/train.py")), "--suppressions", file).stderr
    assert re.findall("The finding at src/train.py:12 differs only in its (.*)", text) == ([said] if said else [])


def test_the_baseline_that_the_settings_name_is_made_and_refreshed(workspace):
    workspace.save("stridescope.conf", "baseline = old.json")
    first, second = result(finding()), result(finding(file="b.py"))
    missing = workspace.report(first)
    assert missing.returncode == 65 and "--write-baseline makes one" in missing.stderr
    for known, other in (first, second), (second, first):
        assert workspace.report(known, "--fail-on=never", "--write-baseline=old.json").returncode == 0
        assert [workspace.report(one).returncode for one in (known, other)] == [0, 66]
    refused = workspace.report(first, "--json=old.json")
    assert refused.returncode == 73 and "--write-baseline refreshes it" in refused.stderr


@pytest.mark.parametrize(("setting", "option"), [("baseline", "--json"), ("suppressions", "--write-suppressions")])
def test_a_file_that_the_settings_name_can_be_started_but_not_overwritten(workspace, setting, option):
    workspace.save("stridescope.conf", f"{setting} = known")
    calls = [option, "known"], [], [option, "known"]
    assert [workspace.report(result(finding()), *call).returncode for call in calls] == [66, 0, 73]


def test_a_written_baseline_holds_nothing_of_the_run_or_the_machine(workspace):
    def written(home, number):
        run = {"count": number, "pids": [number], "message": f"{number} bytes", "likelihood": number}
        findings = [
            finding(**run),
            finding(file=f"{home}/lib.py", **run),
            finding(location={"module": f"{home}/lib.so", "address": hex(number)}, **run),
            finding(file="meant.py", suppressed={"by": "test", "reason": "x"}),
        ]
        whole = result(*findings[:: 1 if number % 2 else -1], root=home, command=[home])
        workspace.report(whole, "--write-baseline=old.json")
        assert workspace.report(whole, "--baseline=old.json").returncode == 0
        return (workspace.folder / "old.json").read_text()

    text = written("/home/a", 1)
    assert text == written("/zone/b", 2)
    assert len(workspace.load("old.json")["findings"]) == 3 and len(text) < 1500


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
        ("write-baseline = old.json", "give it as an option"),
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


@pytest.mark.parametrize("setting", ["own", "framework"])
def test_an_option_that_cannot_act_on_a_stored_result_says_so(workspace, setting):
    workspace.save("stridescope.conf", f"{setting} = src")
    assert "does nothing" not in workspace.report(result()).stderr
    assert f"--{setting} does nothing to a JSON result" in workspace.report(result(), f"--{setting}=src").stderr
