"""Stored traces: old ones open whole, and a cut or damaged one never crashes, hangs or passes."""

import json
import os
import random
import shutil
import struct
import sys
from pathlib import Path

import pytest
from processes import gaps, hazards
from reporting import ROOT
from scenarios import PROGRAMS

FIXTURES = Path(__file__).parents[1] / "fixtures"
HEADER_BYTES = 4096
# A runaway allocation or loop ends in a status that no test accepts.
CAPPED = ["prlimit", f"--as={1 << 30}", "--cpu=20"]


@pytest.fixture(params=["plain", "compressed"])
def stream(request, stage):
    """The one stream of a copy of a version 1 trace, which is in the folder `trace`."""
    (path,) = shutil.copytree(FIXTURES / f"trace-v1-{request.param}", stage.folder / "trace").iterdir()
    return path


def without_spare_room(data):
    return data[: len(data.rstrip(b"\0"))]


def report_on(stage, stream, data):
    stream.write_bytes(data)
    return stage.call(*CAPPED, stage.stridescope, "report", "--fail-on=never", "trace")


def assert_is_said(done):
    assert done.returncode in (65, 69), done.stderr
    assert ("cannot read" if done.returncode == 65 else "is incomplete") in done.stderr


def test_a_trace_of_version_1_opens_whole(stage, stream):
    assert stage.report(stream.parent).returncode == 66
    result = stage.result()
    (process,) = result["processes"]
    assert (process["complete"], process["machine"], process["hosts"][0]["operations"]) == (True, "ci", 5)
    overlap = result["findings"][0]
    assert (overlap["operation"], overlap["witness"]["byte"], overlap["views"][0]["strides"]) == ("ss_copy", 4, [16, 4])


def test_a_cut_trace_never_passes(stage, stream):
    data = without_spare_room(stream.read_bytes())
    for length in [0, 1, len(data) - 1, *random.Random(1).sample(range(len(data)), 20)]:
        assert_is_said(report_on(stage, stream, data[:length]))


def test_a_damaged_trace_never_passes(stage, stream):
    whole, choices = stream.read_bytes(), random.Random(2)
    # A frame's own header has bits that change nothing.
    start, end = 8 if stream.suffix == ".zst" else HEADER_BYTES, len(without_spare_room(whole))
    for place in choices.sample(range(start, end), 20):
        assert_is_said(report_on(stage, stream, whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :]))
        assert_is_said(report_on(stage, stream, whole[:place].ljust(len(whole), b"\0")))
    assert_is_said(report_on(stage, stream, whole + b"garbage!"))


@pytest.mark.parametrize("stream", ["plain"], indirect=True)
def test_any_one_record_that_is_wiped_is_missed(stage, stream):
    whole, start, wiped = stream.read_bytes(), HEADER_BYTES, 0
    while header := struct.unpack_from("<Q", whole, start)[0]:
        end = start + 8 + 8 * (header >> 8 & 0xFFFF)
        assert_is_said(report_on(stage, stream, whole[:start] + bytes(end - start) + whole[end:]))
        start, wiped = end, wiped + 1
    assert wiped > 10


@pytest.mark.parametrize("stream", ["plain"], indirect=True)
@pytest.mark.parametrize(
    ("place", "said"), [(0, "not a stridescope trace"), (12, "later stridescope"), (16, "header is damaged")]
)
def test_a_foreign_header_is_refused_with_the_cause(stage, stream, place, said):
    data = bytearray(stream.read_bytes())
    data[place] ^= 2
    done = report_on(stage, stream, data)
    assert (done.returncode, said in done.stderr) == (65, True), done.stderr


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, Path.touch, lambda path: path.symlink_to("/dev/zero")])
@pytest.mark.parametrize("name", ["1-1.events", "0-1.untraced", "0-1.failed"])
def test_one_stream_that_is_no_stream_spoils_the_verdict_but_not_the_others(stage, make, name):
    make(shutil.copytree(FIXTURES / "trace-v1-plain", stage.folder / "trace") / name)
    assert stage.report("--fail-on=never", "trace").returncode == 69
    assert hazards(stage.result()) == 1


def test_dump_says_that_another_file_is_no_trace(stage):
    (stage.folder / "notes.txt").write_text("some text\n" * 1000)
    done = stage.call(stage.stridescope, "dump", "notes.txt")
    assert (done.returncode, "it is not a stridescope trace" in done.stderr) == (65, True), done.stderr


def test_a_list_of_modules_that_is_no_file_does_not_hang_the_report(stage, stream):
    os.mkfifo(stream.parent / "loaded.modules")
    assert stage.report("trace").returncode == 66


def test_a_folder_without_streams_gives_no_verdict(stage):
    assert stage.report("scratch").returncode == 69


@pytest.mark.parametrize("kept", [False, True], ids=["plain", "compressed"])
def test_what_comes_before_a_cut_is_recovered(stage, scenes, kept):
    command = [scenes, "many_threads"]
    stage.call(*([stage.stridescope, "run", "--trace=trace", *command] if kept else stage.preloaded(*command)))
    assert (stage.report("trace").returncode, hazards(stage.result())) == (66, 640)
    (stream,) = (stage.folder / "trace").glob("*.events*")
    os.truncate(stream, len(without_spare_room(stream.read_bytes())) * 3 // 4)
    stage.report("trace")
    assert 0 < hazards(stage.result()) < 640
    assert "cut short" in gaps(stage.result())


def test_a_trace_that_is_still_being_written(stage, scenes):
    with stage.started(*stage.preloaded(scenes, "pause")):
        stage.report("trace")
    assert (hazards(stage.result()), "still running" in gaps(stage.result())) == (1, True)


def test_a_new_trace_replaces_the_old_one_and_nothing_else(stage, scenes):
    stage.call(stage.stridescope, "run", "--trace=trace", scenes, "hazard")
    (stage.folder / "trace/notes.txt").touch()
    stage.call(stage.stridescope, "run", "--trace=trace", scenes, "clean")
    assert stage.report("trace").returncode == 0
    assert (stage.folder / "trace/notes.txt").exists()


@pytest.mark.parametrize(("way", "status"), [("kill", 137), ("3", 3)])
def test_a_kept_trace_tells_how_the_command_failed(stage, scenes, way, status):
    stage.call(stage.stridescope, "run", "--trace=trace", "--json=live.json", scenes, "end", way)
    live, done = json.loads((stage.folder / "live.json").read_text()), stage.report("trace")
    assert (done.returncode, f"the command failed with status {status}" in done.stderr) == (66, True)
    assert all(stage.result()[key] == live[key] for key in ("exit_status", "processes", "findings"))

    (note,) = (stage.folder / "trace").glob("*.failed")
    note.write_text('{"exit_status": "?"}')
    assert stage.report("--fail-on=never", "trace").returncode == 69

    stage.call(stage.stridescope, "run", "--trace=trace", scenes, "clean")
    assert (stage.report("trace").returncode, "exit_status" in stage.result()) == (0, False)


def test_a_kept_training_run_is_small_and_gives_the_same_result(stage):
    workload = [sys.executable, ROOT / "bench/workloads/mlp_train.py", "0.1"]
    stage.call(stage.stridescope, "run", "--trace=trace", "--json=live.json", *workload)
    live = json.loads((stage.folder / "live.json").read_text())
    assert stage.report("trace").returncode == 0
    assert all(stage.result()[key] == live[key] for key in ("processes", "findings", "graph"))
    operations = sum(host["operations"] for process in live["processes"] for host in process["hosts"])
    assert sum(path.stat().st_size for path in (stage.folder / "trace").iterdir()) < 8 * operations


def location_after_report(stage):
    stage.report("trace")
    return stage.result()["findings"][0]["location"]


def test_a_c_source_or_binary_that_has_changed_is_not_quoted(stage, compile_c):
    text = (ROOT / "examples/shift_history.c").read_text()
    stage.call(*stage.preloaded(compile_c(text)))
    assert "HAZARD" in location_after_report(stage)["source"]
    (stage.folder / "program.c").write_text("\n" + text)
    location = location_after_report(stage)
    assert (location["changed"], "source" in location) == (True, False)
    compile_c("\n" + text)
    location = location_after_report(stage)
    assert (location["changed"], "line" in location) == (True, False)


def test_a_python_source_is_compared_by_content(stage):
    script = stage.folder / "script.py"
    script.write_text("import torch\nx = torch.zeros(3, 3)\nx[:, 1:] = x[:, :-1]\n")
    stage.call(*stage.preloaded(sys.executable, script))
    script.touch()
    assert location_after_report(stage)["source"] == "x[:, 1:] = x[:, :-1]"
    script.write_text("\n" + script.read_text())
    location = location_after_report(stage)
    assert (location["changed"], "source" in location) == (True, False)


def test_extreme_annotations_are_refused_quickly(stage, compile_c):
    done = stage.call(*CAPPED, *stage.traced(compile_c(PROGRAMS / "extreme_layouts.c")))
    assert (done.returncode, done.stdout) == (66, "done\n"), done.stderr
    result = stage.result()
    assert [finding["operation"] for finding in result["findings"] if finding["level"] == "error"] == ["last"]
    assert sum(entry["count"] for entry in result["unchecked"] if entry["kind"] == "malformed") == 5


def test_dump_prints_every_operation(stage, stream):
    done = stage.call(stage.stridescope, "dump", "trace")
    lines = done.stdout.splitlines()
    assert done.returncode == 0, done.stderr
    assert "version=1" in lines[0]
    assert sum(" begin " in line for line in lines) == 5
    (copy,) = [number for number, line in enumerate(lines) if "operator=ss_copy" in line]
    assert " write " in lines[copy + 1]
    assert "strides=[16,4]" in lines[copy + 1]


def test_dump_says_where_a_trace_is_cut(stage, stream):
    stream.write_bytes(without_spare_room(stream.read_bytes())[:-2])
    done = stage.call(stage.stridescope, "dump", stream)
    assert done.returncode == 65
    assert "is incomplete after record" in done.stderr
