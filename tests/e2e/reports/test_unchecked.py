"""A place that could not be checked gives no verdict until it is accepted like a finding."""

import json
import re
from xml.etree import ElementTree

import pytest
from reporting import ROOT, frame, result

CALL = "out = compiled(x)"


def place(kind="compiled", source=CALL, **changes):
    entry = {"kind": kind, "message": "it ran", "count": 1, "blocks_verdict": False}
    return entry | {"location": frame(source=source)} | changes


def linked(path):
    return place("static", location={}, message=f"ggml is linked statically into {path}, where it is not seen")


def junit_outcomes(workspace, *arguments):
    (suite,) = ElementTree.fromstring(workspace.report(*arguments, "--junit=-").stdout)
    outcomes = [case[0].tag for case in suite]
    totals = [len(outcomes), *map(outcomes.count, ("failure", "error", "skipped"))]
    assert [int(suite.get(key)) for key in ("tests", "failures", "errors", "skipped")] == totals
    assert all(case.attrib.keys() == {"name", "classname"} for case in suite), "junit-10.xsd allows no file or line"
    return outcomes


@pytest.mark.parametrize("is_accepted", [False, True])
def test_every_format_tells_whether_it_is_accepted(workspace, is_accepted):
    stored = result(unchecked=[place(source=CALL + "  # stridescope: ignore[unchecked] tested" * is_accepted)])
    status, judged = workspace.judged(stored, "--fail-on=never")
    assert (status, judged["verdict"]["outcome"]) == ((0, "pass") if is_accepted else (69, "none"))
    assert judged["unchecked"][0]["blocks_verdict"] != is_accepted
    assert junit_outcomes(workspace, stored) == ["skipped" if is_accepted else "error"] * 2
    done = workspace.report(stored, "--sarif=-")
    (invocation,) = json.loads(done.stdout)["runs"][0]["invocations"]
    assert invocation["executionSuccessful"] == is_accepted
    assert "train.py:12: unchecked" in invocation["toolExecutionNotifications"][-1]["message"]["text"]
    assert done.stderr.endswith("1 place unchecked (1 accepted)\n" if is_accepted else "1 place unchecked\n")


@pytest.mark.parametrize("kind", ["baseline", "suppressions"])
def test_a_written_file_accepts_the_known_places_only(workspace, kind):
    workspace.report(result(unchecked=[place(), linked("/home/a/tool")]), f"--write-{kind}=known")
    later = [place(), linked("/ci/tool"), place("opaque"), place(source="other(x)", message="it too"), linked("/new")]
    status, judged = workspace.judged(result(unchecked=later), f"--{kind}=known")
    assert (status, [one["blocks_verdict"] for one in judged["unchecked"]]) == (69, [False, False, True, True, True])
    assert workspace.report(result(unchecked=later[:2]), f"--{kind}=known").returncode == 0


def test_the_command_that_starts_a_baseline_passes(workspace):
    stored = result(unchecked=[place()])
    assert workspace.report(stored, "--fail-on=never", "--write-baseline=known").returncode == 0
    assert workspace.report(stored, "--write-baseline=known").returncode == 69


@pytest.mark.parametrize(("name", "status"), [("unchecked", 0), ("Compiled", 0), ("opaque", 69), ("overlap", 69)])
def test_a_comment_names_unchecked_or_the_kind(workspace, name, status):
    done = workspace.report(result(unchecked=[place(source=f"{CALL}  # stridescope: ignore[{name}]")]))
    assert (done.returncode, "write `stridescope: ignore[unchecked] REASON` there" in done.stderr) == (
        status,
        bool(status),
    )


@pytest.mark.parametrize(
    ("selector", "status"),
    [("rule=unchecked", 0), ("kind=Compiled", 0), ("path=train.py", 0), ("rule=overlap", 69), ("kind=compild", 65)],
)
def test_suppressions(workspace, selector, status):
    known = workspace.save("known", f"{selector} reason=x")
    assert workspace.report(result(unchecked=[place()]), "--suppressions", known).returncode == status


@pytest.mark.parametrize("kind", ["memory", "shard"])
def test_lost_events_cannot_be_accepted(workspace, kind):
    stored = result(unchecked=[place(kind, f"{CALL}  # stridescope: ignore[unchecked]")])
    options = "--baseline", workspace.save("old.json", stored), "--suppressions", workspace.save("s", "rule=* reason=x")
    assert workspace.report(stored, *options, "--fail-on=never", "--write-baseline=new.json").returncode == 69


def test_kinds_are_a_fixed_and_documented_list(workspace):
    manual = (ROOT / "docs/gate.md").read_text().partition("| Kind |")[2].partition("\n\n")[0]
    documented = re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE)
    given = [*documented, "index", "unheard of"]
    _, judged = workspace.judged(result(unchecked=[place(kind) for kind in given]))
    assert [one["kind"] for one in judged["unchecked"]] == [*documented, "indices", "other"]

    sources = [path.read_text() for folder in ("tracer", "analyzer") for path in (ROOT / folder).rglob("*.c")]
    used = set(re.findall(r'struct blind_spot\)?(?: \w+ =)?\s*\{\s*"(\w+)"', "\n".join(sources)))
    assert len(used) > 10 and used <= set(documented) - {"other"}
