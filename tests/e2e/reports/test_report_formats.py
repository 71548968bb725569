"""JSON, SARIF and JUnit, and how their files are written and read."""

import copy
import json
import os
import random
import resource
import socket
import stat
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from reporting import SHIFT, finding, frame, note, process, result, schema_validator

NAME = "it's <b>&é.py"
SOURCE = "x = '</script> ]]> {0} [a](1)'"


def sarif_of(workspace, *arguments):
    document = json.loads(workspace.report(*arguments, "--sarif", "-").stdout)
    assert document["version"] == "2.1.0" and document["$schema"]
    (run,) = document["runs"]
    return run


def junit_of(workspace, *arguments):
    (suite,) = ElementTree.fromstring(workspace.report(*arguments, "--junit", "-").stdout)
    return suite


def test_sarif_has_what_code_scanning_requires(workspace):
    story = [{"text": text, "location": frame(line)} for line, text in [(5, "made"), (12, "written")]]
    run = sarif_of(workspace, result(finding(file="src/train.py", story=story)))
    rules = run["tool"]["driver"]["rules"]
    assert sorted(rule["id"] for rule in rules) == sorted(schema_validator().schema["$defs"]["rule"]["enum"])
    assert all(rule[key]["text"] for rule in rules for key in ("shortDescription", "fullDescription", "help"))

    (entry,) = run["results"]
    assert (entry["ruleId"], rules[entry["ruleIndex"]]["id"], entry["level"]) == ("overlap", "overlap", "error")
    assert list(entry["partialFingerprints"]) == ["stridescope/v2"]
    assert entry["partialFingerprints"]["stridescope/v2"].endswith(":1")
    assert entry["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "src/train.py", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 12, "startColumn": 5, "endLine": 12, "endColumn": 37, "snippet": {"text": SHIFT}},
    }
    assert [related["id"] for related in entry["relatedLocations"]] == [1, 2, 3]
    assert "[the read view](2)" in entry["message"]["text"]
    steps = entry["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [step["location"]["message"]["text"] for step in steps] == ["made", "written"]
    assert run["invocations"][0]["executionSuccessful"]


def test_sarif_locates_findings_that_have_no_source(workspace):
    run = sarif_of(workspace, result(finding(location={"module": "/opt/my app"}), finding(location={})))
    places = [entry["locations"][0]["physicalLocation"] for entry in run["results"]]
    assert [place["artifactLocation"]["uri"] for place in places] == ["%3Cunknown%3E", "file:///opt/my%20app"]
    assert all(place["region"]["startLine"] == 1 for place in places)


def test_sarif_and_junit_mark_accepted_findings(workspace):
    baseline = workspace.save("old.json", result(finding(1, function="old")))
    ignored = finding(2, source="f()  # stridescope: ignore[overlap] meant")
    arguments = result(finding(1, function="old"), ignored, finding(3), note(4, 60)), "--baseline", baseline
    results = sarif_of(workspace, *arguments)["results"]
    assert [entry["baselineState"] for entry in results] == ["unchanged", "new", "new", "new"]
    assert results[1]["suppressions"] == [{"kind": "inSource", "justification": "meant"}]

    suite = junit_of(workspace, *arguments)
    assert [case[0].tag for case in suite] == ["system-out", "skipped", "skipped", "failure", "system-out"]
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["5", "1", "0", "2"]
    assert SHIFT in suite.find("testcase/failure").text


def test_no_verdict_is_not_a_success_in_any_format(workspace):
    lost = result(processes=[process(complete=False, problem="events were lost")])
    (invocation,) = sarif_of(workspace, lost)["invocations"]
    assert not invocation["executionSuccessful"]
    assert "events were lost" in invocation["toolExecutionNotifications"][0]["message"]["text"]
    assert "events were lost" in junit_of(workspace, lost).find("testcase/error").text
    assert workspace.judged(lost)[1]["verdict"]["outcome"] == "none"


def test_users_text_stays_text(workspace):
    hostile = result(finding(file=NAME, source=SOURCE, function='"\x01\uffff', message=SOURCE))
    assert workspace.judged(hostile)[1]["findings"][0]["location"] == hostile["findings"][0]["location"]
    case = junit_of(workspace, hostile)[1]
    assert (case.get("name").partition(":")[0], case[0].get("message")) == (NAME, SOURCE)
    assert SOURCE in case[0].text
    (entry,) = sarif_of(workspace, hostile)["results"]
    assert unquote(entry["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]) == NAME
    assert entry["message"]["text"].startswith("x = '</script> ]]> {{0}} [a\\](1)'")


def test_a_result_comes_through_report_unchanged(workspace):
    every_kind = {
        "numbers": [0, -1, 10, 2**63 - 1, -(2**63), 1.5, -1.7976931348623157e308],
        "".join(map(chr, range(1, 300))): ["\U0001f600\\", "", {}, [], None, True, False],
    }
    _, first = workspace.judged(result(finding(), note(3, 70), added_later=every_kind))
    assert first["added_later"] == every_kind
    assert workspace.judged(first)[1] == first


def test_a_result_saved_on_windows_is_read(workspace):
    text = "\ufeff" + json.dumps(result(finding()), indent=2).replace("\n", "\r\n")
    assert workspace.report(workspace.save("windows.json", text)).returncode == 66


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "not a JSON result"),
        (json.dumps(result(finding()))[:-9], "cut short"),
        ("[" * 100_000, "not a JSON result"),
        ("[]", "not a JSON object"),
        ("{}".encode("utf-16"), "UTF-16"),
        ('{"schema": 1, "processes": [], "findings": [], "findings": []}', "duplicate"),
        ({"schema": 1, "processes": []}, ".findings is missing"),
        (result(schema=2), "upgrade"),
        (result(finding(level="fatal")), ".findings[0].level is not one of"),
        (result(finding(count=-1)), ".findings[0].count is -1"),
        (result(finding(storages=[])), "refers to its storage 0"),
        (result(processes=[process(complete="yes")]), ".processes[0].complete has type string"),
    ],
    ids=range(12),
)
def test_a_bad_result_is_refused_with_the_cause(workspace, content, said):
    bad = workspace.save("bad.json", content)
    for arguments in ([bad], [result(), bad], [result(), "--baseline", bad]):
        done = workspace.report(*arguments)
        assert done.returncode == 65
        assert "bad.json" in done.stderr and said in done.stderr


def slots(value):
    """Every (container, key) in a document."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from slots(value[key])


def test_damaged_results_are_refused_where_the_schema_says_and_never_crash(workspace):
    _, whole = workspace.judged(result(finding(story=[{"text": "made", "location": frame()}], ranks=[1])))
    generator = random.Random(1)
    for _ in range(120):
        damaged = copy.deepcopy(whole)
        container, key = generator.choice(list(slots(damaged)))
        if generator.random() < 0.3:
            del container[key]
        else:
            container[key] = generator.choice([None, "", "x", 0, -(2**63), 2**63 - 1, 0.5, [], {}, True])
        outputs = [f"--{kind}=out.{kind}" for kind in ("json", "sarif", "junit", "html")]
        done = workspace.report(damaged, *generator.choice([[], [whole]]), *outputs)
        allowed = (0, 65, 66, 69) if schema_validator().is_valid(damaged) else (65,)
        assert done.returncode in allowed, (key, done.stderr)


@pytest.mark.parametrize("path", ["missing/out.json", ".", "input0.json/out", "new/", "x" * 300, "loop"])
def test_an_unwritable_path_is_refused_before_anything_is_written(workspace, path):
    (workspace.folder / "loop").symlink_to("loop")
    done = workspace.report(result(), "--json", "good.json", "--sarif", path)
    assert (done.returncode, "cannot write" in done.stderr) == (73, True)
    assert sorted(os.listdir(workspace.folder)) == ["input0.json", "loop"]


@pytest.mark.parametrize(
    "options",
    [
        ["--html", "./input0.json"],
        ["--html", "link"],
        ["--json", "old.json", "--baseline", "old.json"],
        ["--json", "twice", "--sarif", "./twice"],
    ],
)
def test_an_output_never_replaces_an_input_or_another_output(workspace, options):
    workspace.save("old.json", result())
    (workspace.folder / "link").symlink_to("input0.json")
    assert workspace.report(result(), *options).returncode == 73
    assert workspace.load("input0.json") == workspace.load("old.json") == result()


def test_links_are_followed_and_private_files_stay_private(workspace):
    workspace.save("kept/old.json", "old")
    (workspace.folder / "kept/old.json").chmod(0o600)
    (workspace.folder / "a").symlink_to("kept/old.json")
    (workspace.folder / "b").symlink_to("kept/new.xml")
    assert workspace.report(result(), "--json", "a", "--junit", "b").returncode == 0
    assert (workspace.folder / "a").is_symlink() and (workspace.folder / "b").is_symlink()
    assert sorted(os.listdir(workspace.folder / "kept")) == ["new.xml", "old.json"]
    assert workspace.load("kept/old.json")["findings"] == []
    assert stat.S_IMODE((workspace.folder / "a").stat().st_mode) == 0o600


def test_standard_output_is_appended_to(workspace):
    log = workspace.folder / workspace.save("log", "earlier\n")
    with log.open("a") as stream:
        workspace.report(result(), "--json", "/dev/stdout", stdout=stream)
    assert log.read_text().startswith("earlier\n{")
    assert json.loads(workspace.report(result(), "--json", "/dev/stdout").stdout)["schema"] == 1


def test_a_write_that_fails_keeps_the_old_file_and_does_not_pass(workspace):
    workspace.save("out.sarif", "old")
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))}
    done = workspace.report(result(), "--sarif", "out.sarif", "--junit", "out.xml", **limit)
    assert (done.returncode, "cannot write out.sarif" in done.stderr) == (73, True)
    assert (workspace.folder / "out.sarif").read_text() == "old"
    assert sorted(os.listdir(workspace.folder)) == ["input0.json", "out.sarif", "out.xml"]
    assert workspace.report(result(), "--json", "/dev/full").returncode == 73


def test_placeholders_in_output_names(workspace):
    workspace.report(result(), "--json", "out-{rank}-{host}-{pid}.json", env={"OMPI_COMM_WORLD_RANK": "3"})
    (written,) = workspace.folder.glob(f"out-3-{socket.gethostname()}-*.json")
    assert written.stem.rpartition("-")[2].isdigit()
    for name, said in [("{rnak}.json", "unknown placeholder"), ("{rank}.json", "RANK")]:
        done = workspace.report(result(), "--json", name)
        assert (done.returncode, said in done.stderr) == (64, True)
