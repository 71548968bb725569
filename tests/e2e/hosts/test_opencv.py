"""OpenCV 4 from C++."""

import re
import subprocess
from collections import defaultdict

from conftest import ROOT
from scenarios import PROGRAMS, assert_as_expected, assert_releases_are_named

ROW = re.compile(r'\{"(cv::[\w:]+)", "[^"]*", (\w+)')
# Where the destination lies: on the source, in a Mat of its own or in a ROI; or 3 pixels down and right of it, 3 up and
# left, or 1 left.
SAME, SHIFTED = ["whole", "same"], ["later", "earlier", "left"]


def build(folder, source):
    flags = ["-std=c++17", "-g", "-O1", "-I/usr/include/opencv4", "-lopencv_imgproc", "-lopencv_core"]
    subprocess.run(["c++", source, "-o", "program", *flags], cwd=folder, check=True)
    return folder / "program"


def test_rules(trace, tmp_path):
    source = PROGRAMS / "opencv_histories.cpp"
    run = trace(build(tmp_path, source))
    assert_as_expected(run, source)
    assert_releases_are_named(run, source)
    assert (run.hosts, run.result["unchecked"]) == ({"opencv"}, [])


def test_tolerances_agree_with_opencv(trace, tmp_path):
    source = PROGRAMS / "opencv_tolerances.cpp"
    program, lines = build(tmp_path, source), source.read_text().splitlines()
    tried, wrong, reported = set(), defaultdict(set), defaultdict(set)
    for placement in SAME + SHIFTED:
        run = trace(program, placement)
        assert run.result["exit_status"] == 0
        for number, verdict in map(str.split, run.stdout.splitlines()):
            tried.add(int(number))
            wrong[placement] |= {int(number)} if verdict == "wrong" else set()
        reported[placement] = {finding["location"]["line"] for finding in run.findings if finding["level"] != "note"}
        assert not [lines[number - 1] for number in wrong[placement] ^ reported[placement]], placement

    def functions(numbers):
        calls = (re.search(r"CALL\((s\.|cv::)?(\w+)", lines[number - 1]) for number in numbers)
        return {f"cv::{'Mat::' * (call[1] == 's.')}{call[2]}" for call in calls}

    table = ROW.findall((ROOT / "tracer/hosts/opencv/functions.c").read_text())
    assert functions(tried) == {name for name, tolerance in table if tolerance != "NOT_JUDGED"}
    assert not any(reported[placement] for placement in SAME)
    assert all(wrong[placement] for placement in SHIFTED)
    in_order = {name for name, tolerance in table if tolerance == "IN_ORDER"}
    assert not in_order & functions(reported["earlier"] | reported["left"])
    print(f"{len(functions(tried))} functions; of {len(tried)} calls,", end=" ")
    print(*(f"{placement}: {len(wrong[placement])} wrong, {len(reported[placement])} reported;" for placement in wrong))
