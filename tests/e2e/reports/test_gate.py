"""The gate on real runs: quoted source, fingerprints across edits, every format, and meson's test wrapper."""

import json
import shlex
import signal
import subprocess
import sys
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from reporting import ROOT

COPY = "ss_copy(newer, older);"
FORMATS = ["--json=out.json", "--html=out.html", "--sarif=out.sarif", "--junit=out.xml"]


def c_program(*body):
    opening = [
        "#include <stridescope/core.h>",
        "int main(void) {",
        "struct ss_tensor *all = ss_from_array(SS_FLOAT32, SS_DIMS(4), (float[]){1, 2, 3, 4});",
        "struct ss_tensor *older = ss_slice(all, 0, 0, 3, 1);",
        "struct ss_tensor *newer = ss_slice(all, 0, 1, 4, 1);",
    ]
    return "\n".join([*opening, *body, "}\n"])


def failing_lines(result):
    return [finding["location"]["line"] for finding in result["findings"] if finding["fails"]]


@pytest.fixture
def checkout(workspace, compile_c):
    """checkout(folder, source) makes a repository with src/main.c, built as build/app."""

    def make(folder, source):
        workspace.save(f"{folder}/.git", "")
        workspace.save(f"{folder}/build/.keep", "")
        path = workspace.folder / workspace.save(f"{folder}/src/main.c", source)
        return compile_c(path, name=f"{folder}/build/app")

    return make


def test_a_trace_and_a_stored_result_give_the_reports_of_the_run(workspace, checkout):
    app = checkout(".", "\ufeff" + c_program(COPY).replace("\n", "\r\n"))
    ran = workspace.call("run", "--trace=trace", *FORMATS, "--", app)
    assert ran.returncode == 66
    assert ran.stderr.startswith("src/main.c:6: error: ")
    assert f"6 | {COPY}\n" in ran.stderr and "4 | struct ss_tensor *older" in ran.stderr
    assert workspace.load("out.json")["command"] == [str(app)]

    assert workspace.report("trace").stderr == ran.stderr
    (workspace.folder / "src/main.c").unlink()
    assert workspace.report("out.json", "--sarif=again.sarif").stderr == ran.stderr
    assert (workspace.folder / "again.sarif").read_text() == (workspace.folder / "out.sarif").read_text()
    assert workspace.judged("trace", "out.json")[1]["findings"][0]["count"] == 2


@pytest.mark.parametrize(
    ("body", "failing"),
    [
        (["", "/* moved */", "{", f"    {COPY}", "}"], []),
        (["puts(__FILE__);", COPY, "fflush(stdout);", COPY], [9]),
        ([COPY, "puts(__FILE__);", COPY], [6]),
        (["if (!all) {", "puts(__FILE__);", COPY, "} else", COPY], [10]),
    ],
    ids=["moved", "copied below", "copied above", "only the copy runs"],
)
@pytest.mark.parametrize("option", ["--json", "--write-baseline"])
def test_a_baseline_from_another_checkout(workspace, checkout, option, body, failing):
    old = checkout("old", c_program("puts(__FILE__);", COPY))
    workspace.call("run", f"{option}=../../baseline.json", old, cwd="old/build")
    new = checkout("new", c_program(*body))
    done = workspace.call("run", "--baseline=../baseline.json", "--json=../out.json", new, cwd="new")
    assert (done.returncode, failing_lines(workspace.load("out.json"))) == (66 if failing else 0, failing)


@pytest.mark.parametrize("comment", ["", "// stridescope: ignore[overlap]"])
def test_halt_passes_over_accepted_findings(workspace, checkout, comment):
    app = checkout(".", c_program(COPY + comment, 'puts("finished");'))
    workspace.call("run", "--json=baseline.json", app)
    done = workspace.call("run", "--halt", *([] if comment else ["--baseline=baseline.json"]), app)
    assert (done.returncode, done.stdout) == (0, "finished\n")


def test_a_halted_command_has_its_real_status_in_the_result(workspace, checkout):
    done = workspace.call("run", "--halt", "--json=out.json", checkout(".", c_program(COPY)))
    stored = workspace.load("out.json")
    assert (done.returncode, stored["exit_status"], stored["halted"]) == (66, 128 + signal.SIGTRAP, True)
    assert "--halt stopped the command" in done.stderr and "the command failed" not in done.stderr


def test_the_settings_say_which_code_is_ours(workspace, checkout):
    workspace.save(
        "vendor/shift.h", f"static void shift(struct ss_tensor *newer, struct ss_tensor *older) {{ {COPY} }}"
    )
    source = c_program("shift(newer, older);").replace("int main", '#include "../vendor/shift.h"\nint main')
    app = checkout(".", source)
    for settings, file in [("", "vendor/shift.h"), ("framework = vendor", "src/main.c")]:
        workspace.save("stridescope.conf", settings)
        workspace.call("run", "--json=../out.json", app, cwd="build")
        assert workspace.load("out.json")["findings"][0]["location"]["file"] == file


def test_files_of_format_version_1_are_still_read(workspace):
    stored, suppressions = ROOT / "tests/e2e/fixtures/result-v1.json", ROOT / "tests/e2e/fixtures/suppressions-v1.supp"
    status, again = workspace.judged(stored)
    assert (status, failing_lines(again)) == (66, [13])
    assert again["findings"][0]["fingerprint"] == json.loads(stored.read_text())["findings"][0]["fingerprint"]
    assert workspace.report(stored, "--suppressions", suppressions).returncode == 0


def test_an_unwritable_report_is_refused_before_the_program_starts(workspace):
    done = workspace.call("run", "--html=missing/out.html", "--", "echo", "started")
    assert (done.returncode, done.stdout) == (73, "")


@pytest.mark.parametrize("command", [["preload"], ["doctor", "true"]], ids=lambda command: command[0])
def test_an_answer_that_cannot_be_written_fails(workspace, command):
    with open("/dev/full", "w") as full:
        done = workspace.call(*command, stdout=full)
    assert (done.returncode, "cannot write to standard output" in done.stderr) == (73, True)


def test_an_empty_trace_option_keeps_no_trace(workspace, checkout):
    assert workspace.call("run", "--trace=trace", "--trace=", checkout(".", c_program())).returncode == 0
    assert not (workspace.folder / "trace").exists()


def test_a_failing_command_keeps_its_status_and_gets_its_reports(workspace, checkout):
    done = workspace.call("run", "--json=out.json", checkout(".", c_program(COPY, "return 3;")))
    assert (done.returncode, failing_lines(workspace.load("out.json"))) == (3, [6])


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.c")), ids=lambda path: path.stem)
def test_every_format_for_the_examples(workspace, compile_c, example):
    assert workspace.call("run", *FORMATS, compile_c(example, "-lm")).returncode in (0, 66)
    findings = workspace.load("out.json")["findings"]
    assert len(json.loads((workspace.folder / "out.sarif").read_text())["runs"][0]["results"]) == len(findings)
    assert len(ElementTree.parse(workspace.folder / "out.xml").findall(".//testcase")) == len(findings) + 1


def test_an_awkward_python_file_comes_through_every_format(workspace):
    name, line = "it's <b>&é.py", "x[:, 1:] = x[:, :-1]  # </script> ]]>"
    workspace.save(name, f"import torch\nx = torch.zeros(3, 4)\n{line}\n")
    done = workspace.call("run", *FORMATS, "--", sys.executable, name)
    assert done.returncode == 66
    assert f"{name}:3: error" in done.stderr and line in done.stderr
    assert workspace.load("out.json")["sources"][name]["3"] == line
    entry = json.loads((workspace.folder / "out.sarif").read_text())["runs"][0]["results"][0]
    place = entry["locations"][0]["physicalLocation"]
    assert (unquote(place["artifactLocation"]["uri"]), place["region"]["snippet"]["text"]) == (name, line)
    assert line in ElementTree.parse(workspace.folder / "out.xml").find(".//failure").text
    assert line not in (workspace.folder / "out.html").read_text()


def test_as_a_wrapper_of_meson_test(workspace, checkout, stridescope):
    checkout("bad", c_program(COPY))
    checkout("good", c_program("ss_copy(newer, ss_clone(older));"))
    tests = [f"test('{name}', find_program('{name}/build/app'))" for name in ("bad", "good")]
    workspace.save("meson.build", "\n".join(["project('wrapped')", *tests]))
    subprocess.run(["meson", "setup", "build"], cwd=workspace.folder, check=True)
    wrapper = shlex.join([str(stridescope), "run", "--json", f"{workspace.folder}/shard{{pid}}.json", "--"])
    subprocess.run(["meson", "test", "-C", "build", "--wrapper", wrapper], cwd=workspace.folder, check=False)

    log = (workspace.folder / "build/meson-logs").glob("testlog*.json")
    assert sorted(json.loads(line)["returncode"] for line in next(log).read_text().splitlines()) == [0, 66]
    status, merged = workspace.judged("--shards=2", *workspace.folder.glob("shard*.json"))
    assert (status, failing_lines(merged)) == (66, [6])
