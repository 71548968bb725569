"""The terminal report and the verdict."""

import os
import pty
import re

import pytest
from reporting import finding, frame, note, process, result

UNCHECKED = {
    "kind": "compiled",
    "message": "a compiled region ran",
    "advice": "Run it eagerly.",
    "count": 4,
    "location": frame(7),
    "blocks_verdict": False,
}


def test_a_clean_result_is_one_line_that_says_what_was_checked(workspace):
    done = workspace.report(result())
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr == (
        "stridescope: no findings in 912 operations on 30 views of 7 storages (pytorch 2.13.0, 1 process)\n"
    )


def test_a_finding_is_explained_in_full(workspace):
    library = [frame(n, "/lib/torch/nn/module.py", f"call{n}", own=False) for n in (1, 2, 3)]
    story = [{"text": "the view was made", "operation": "aten::slice", "location": frame(5, source="old = x[0]")}]
    stack = [frame(), *library, frame(40, function="main"), *library]
    done = workspace.report(result(finding(count=1200, ranks=[0, 1, 2, 5], tests=["t::a"], stack=stack, story=story)))
    assert done.returncode == 66
    assert done.stderr.splitlines()[:-1] == [
        "train.py:12: error: aten::copy_ writes bytes that it also reads [overlap]",
        "       12 | history[:, 1:] = history[:, :-1]",
        "  operation aten::copy_, 1,200 times, on ranks 0-2, 5",
        "  in test   t::a",
        "  writes    self: float32 [3, 3], strides [4, 1], offset 1",
        "            made by aten::slice at train.py:10",
        "                10 | self = history[...]",
        "  reads     src: float32 [3, 3], strides [4, 1], offset 0",
        "            made by aten::slice at train.py:11",
        "                11 | src = history[...]",
        "  storage   48 bytes on cpu, allocated by aten::zeros at train.py:3",
        "  witness   element [0, 0] of self is element [0, 1] of src",
        "  story     1. train.py:5: the view was made (aten::slice)",
        "                 5 | old = x[0]",
        "  stack     shift at train.py:12",
        "            ... 3 framework frames, from call3 at /lib/torch/nn/module.py:3",
        "            main at train.py:40",
        "  fix       Use `src.clone()`.",
        "",
    ]
    assert "stridescope: failed: 1 error in 912 operations" in done.stderr


@pytest.mark.parametrize("length", [509, 510, 5000])
def test_a_long_message_is_whole(workspace, length):
    assert f": {'m' * length} [overlap]" in workspace.report(result(finding(message="m" * length))).stderr


def test_strides_that_are_not_whole_elements_are_given_in_bytes(workspace):
    odd = finding()
    odd["views"][0]["strides"] = [-6, 4]
    assert "byte strides [-6, 4], byte offset 4" in workspace.report(result(odd)).stderr


def test_storages_over_the_same_memory_say_so(workspace):
    storages = [{"start": start, "bytes": 48, "device": "cpu"} for start in (8, 0, 4096)]
    rows = re.findall(r"  storage \d (.*), allocated", workspace.report(result(finding(storages=storages))).stderr)
    assert rows == ["48 bytes on cpu, at byte 8 of storage 2", "48 bytes on cpu", "48 bytes on cpu"]


def test_a_line_is_not_quoted_twice_in_a_row(workspace):
    story = [{"text": "step", "location": frame(5, source="a, b = b, a")}] * 3
    assert workspace.report(result(finding(story=story))).stderr.count("a, b = b, a") == 1


def test_a_place_without_source_says_why(workspace):
    stripped = finding(location={"module": "/opt/app", "address": "0x11a9", "own": True})
    text = workspace.report(result(stripped, finding(location=frame(changed=True)))).stderr
    assert "/opt/app+0x11a9: error:" in text
    assert "build with -g" in text
    assert "has changed since it ran" in text


def test_notes_are_ranked_and_do_not_bury_errors(workspace):
    notes = [note(line, likelihood) for line, likelihood in enumerate([10, 60, 90, 49, 70, 80], 1)]
    text = workspace.report(result(*notes, finding(99))).stderr
    assert text.startswith("train.py:99: error")
    assert re.findall(r"likely (\d+)", text) == ["90", "80", "70"]
    assert text.count("witness") == 1
    assert "1 error, 6 notes" in text and "--all shows 3 more" in text
    for option in ("--all", "--fail-on=note"):
        assert workspace.report(result(*notes), option).stderr.count("witness") == 6


def test_unlikely_notes_are_only_counted(workspace):
    done = workspace.report(result(note(1, 49)))
    assert done.returncode == 0
    assert re.fullmatch(r"stridescope: 1 note in .*--all shows 1 more\n", done.stderr)


def test_a_flood_of_errors_is_bounded_and_counted(workspace):
    text = workspace.report(result(*map(finding, range(1, 151)))).stderr
    assert (text.count("witness"), text.count(": error:")) == (20, 100)
    assert "150 errors" in text and "--all shows 50 more" in text


@pytest.mark.parametrize(
    ("fail_on", "statuses"),
    [("error", [66, 0, 0]), ("warning", [66, 66, 0]), ("note", [66, 66, 66]), ("never", [0, 0, 0])],
)
def test_fail_on(workspace, fail_on, statuses):
    findings = [finding(), finding(rule="race", level="warning"), note(1, 5)]
    assert [workspace.report(result(one), "--fail-on", fail_on).returncode for one in findings] == statuses


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"processes": []}, "no process ran an operation"),
        ({"processes": [process(0)]}, "no process ran an operation"),
        ({"processes": [process(), process(pid=7, complete=False, problem="disk full")]}, "7 is incomplete: disk full"),
        ({"processes": [process(hosts=[{"name": "x", "operations": 3, "problem": "too new"}])]}, "too new"),
        ({"unchecked": [UNCHECKED | {"blocks_verdict": True}]}, "a compiled region ran"),
    ],
)
def test_a_gap_gives_no_verdict_and_is_always_said(workspace, changes, said):
    for findings, options, status in [([], [], 69), ([], ["--fail-on=never"], 69), ([finding()], [], 66)]:
        done = workspace.report(result(*findings, **changes), *options)
        assert done.returncode == status
        assert said in done.stderr


def test_an_unchecked_place_is_explained(workspace):
    done = workspace.report(result(unchecked=[UNCHECKED]))
    assert done.returncode == 69
    assert done.stderr.startswith("train.py:7: unchecked: a compiled region ran [compiled]\n  seen      4 times\n")
    assert "Run it eagerly." in done.stderr and "ignore[unchecked]" in done.stderr
    assert "in the part that was checked" in done.stderr and "1 place unchecked" in done.stderr


def test_control_characters_are_spelled_out(workspace):
    text = workspace.report(result(finding(file="a\nb\x1b[2J.py", source="x\r\x07\x9b\u202e é"))).stderr
    assert text.startswith("a\\x0ab\\x1b[2J.py:12: error")
    assert "x\\x0d\\x07\\u009b\\u202e é" in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("env", "options", "coloured"),
    [
        ({}, [], True),
        ({"NO_COLOR": "1"}, [], False),
        ({"TERM": "dumb"}, [], False),
        ({}, ["--color=never"], False),
        ({"NO_COLOR": "1"}, ["--color=always"], True),
    ],
)
def test_colour_on_a_terminal(workspace, env, options, coloured):
    reader, terminal = pty.openpty()
    workspace.report(result(), *options, env={"TERM": "xterm", "NO_COLOR": ""} | env, stderr=terminal)
    text = os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)
    assert (b"\x1b[1;32mno findings" in text) == coloured
