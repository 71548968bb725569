"""The rules on C programs: the tensor core, and a library that annotates itself."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from scenarios import PROGRAMS, assert_as_expected, assert_witness_holds

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
FAULTY = {
    "shift_history": "overlap",
    "taper_frames": "selfoverlap",
    "minmax_outputs": "fanout",
    "annotated_matrix": "overlap",
}

CRITERION_SUITE = """
#include <criterion/criterion.h>
#include <stridescope/core.h>
static struct ss_tensor *row(int start) {
    static struct ss_tensor *all;
    all = all ? all : ss_arange(SS_FLOAT32, 8);
    return ss_slice(all, 0, start, start + 4, 1);
}
Test(rows, apart) { cr_assert(ss_copy(row(0), row(4))); }
Test(rows, shifted) { ss_copy(row(1), row(0)); }
Test(rows, repeated) { ss_add_inplace(ss_expand(row(0), SS_DIMS(2, 4)), row(4)); }
Test(rows, both) { ss_minmax_into(row(0), row(3), ss_zeros(SS_FLOAT32, SS_DIMS(4, 2)), 1); }
"""

REORDERINGS = """#include <stridescope/core.h>
#define GRID ss_zeros(SS_FLOAT32, SS_DIMS(1001, 1001))
int main(void) {
    struct ss_tensor *a = GRID, *b = GRID, *c = GRID, *d = GRID, *e = GRID;
    ss_copy(a, ss_flip(a, 0));
    ss_copy(b, ss_flip(b, 1));
    ss_copy(ss_flip(c, 0), c);
    ss_add_inplace(d, ss_transpose(d, 0, 1));
    ss_copy(ss_slice(e, 0, 0, 1000, 1), ss_slice(e, 0, 1, 1001, 1));
}
"""


def hazard_line(source):
    return next(number for number, line in enumerate(source.read_text().splitlines(), 1) if line.endswith("HAZARD"))


def lines_that_freed(run):
    steps = [step for finding in run.findings for step in finding["story"]]
    return [step["location"]["source"].strip() for step in steps if step["text"] == "its memory was freed"]


def errors(result):
    return [(f["rule"], f["location"]["line"]) for f in result["findings"] if f["level"] == "error"]


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -no-pie -fno-pic"])
@pytest.mark.parametrize("example", FAULTY)
def test_faulty_examples_under_run_and_plain_preload(trace, compile_c, stridescope, tmp_path, example, flags):
    source = EXAMPLES / f"{example}.c"
    program = compile_c(source, "-Wall", "-Wextra", "-Werror", *flags.split())
    run = trace(program)
    assert run.status == 66
    assert errors(run.result) == [(FAULTY[example], hazard_line(source))]
    assert run.stdout == subprocess.check_output([program], text=True)

    tracer = subprocess.check_output([stridescope, "preload"], text=True).strip()
    env = os.environ | {"LD_PRELOAD": tracer, "STRIDESCOPE_TRACE": "events"}
    assert subprocess.check_output([program], env=env, cwd=tmp_path, text=True) == run.stdout
    report = subprocess.run([stridescope, "report", "--json", "later.json", "events"], cwd=tmp_path, check=False)
    later = json.loads((tmp_path / "later.json").read_text())
    assert report.returncode == 66
    assert [f["fingerprint"] for f in later["findings"]] == [f["fingerprint"] for f in run.findings]


def layouts_by_storage(run):
    return [
        {(view["made_by"], view["offset"], tuple(view["sizes"])) for view in storage["views"] if "made_by" in view}
        for storage in run.result["graph"]["storages"]
    ]


def test_the_result_shows_which_tensors_share_a_storage(trace, compile_c):
    shared = trace(compile_c(EXAMPLES / "shared_slice.c"))
    (views,) = layouts_by_storage(shared)
    itemsize = shared.result["graph"]["storages"][0]["views"][0]["itemsize"]
    assert views >= {("ss_arange", 0, (5,)), ("ss_slice", 2 * itemsize, (3,))}

    (views,) = layouts_by_storage(trace(compile_c(EXAMPLES / "write_through_view.c")))
    assert {sizes for _, _, sizes in views} >= {(4, 4), (2, 8)}

    (views,) = layouts_by_storage(trace(compile_c(EXAMPLES / "as_strided.c")))
    assert any(offset > 0 for made_by, offset, _ in views if made_by == "ss_as_strided")

    fresh = trace(compile_c(EXAMPLES / "new_storage.c"))
    assert len(layouts_by_storage(fresh)) >= 2
    assert (shared.status, fresh.status) == (0, 0)
    assert len(fresh.stderr.splitlines()) == 1


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_inside_a_criterion_binary(trace, compile_c, optimisation):
    run = trace(compile_c(CRITERION_SUITE, optimisation, "-lcriterion"))
    assert run.status == 66
    assert sorted((f["rule"], f["location"]["line"], f["tests"]) for f in run.findings) == [
        ("fanout", 12, ["rows::both"]),
        ("overlap", 10, ["rows::shifted"]),
        ("selfoverlap", 11, ["rows::repeated"]),
    ]


def test_a_stripped_program_is_named_by_module_and_address(trace, compile_c):
    location = trace(compile_c(EXAMPLES / "shift_history.c", "-s")).only("overlap")["location"]
    assert location["module"] == "program"
    assert int(location["address"], 16) > 0


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_rules_that_span_operations(trace, compile_c, optimisation):
    source = PROGRAMS / "core_histories.c"
    run = trace(compile_c(source, optimisation, "-fopenmp"))
    assert_as_expected(run, source)
    assert lines_that_freed(run) == ["ss_free(owner);"]


@pytest.mark.parametrize("options", [[], ["--trace", "trace"]], ids=["live", "stored"])
def test_annotated_operands_outside_their_storage(trace, compile_c, options):
    source = PROGRAMS / "annotated_bounds.c"
    run = trace(compile_c(source), options=options)
    assert_as_expected(run, source)
    assert "writes `v`, which spans bytes 4 to 68 of a storage of 64 bytes" in run.stderr
    assert lines_that_freed(run) == ["vec_free(sized);"]


def test_the_witness_is_read_later_if_any_is(trace, compile_c):
    run = trace(compile_c(REORDERINGS))
    remarks = {f["location"]["line"]: f["witness"]["text"].partition("the source, ")[2][:12] for f in run.findings}
    assert remarks == {5: "read later", 6: "read later", 7: "read later", 8: "read later", 9: "read earlier"}
    for finding in run.findings:
        assert_witness_holds(finding)


@pytest.mark.parametrize("flags", ["-O0", "-O2 -no-pie -fno-pic"])
def test_what_orders_threads(trace, compile_c, flags):
    source = PROGRAMS / "core_threads.c"
    assert_as_expected(trace(compile_c(source, *flags.split())), source)


def test_overlap_agrees_with_brute_force(trace, compile_c):
    run = trace(compile_c(PROGRAMS / "random_operations.c"))
    unsafe = set(run.stdout.split())
    assert len(unsafe) > 500
    assert {finding["operation"] for finding in run.findings} == unsafe
    assert set(run.rules) == {"overlap"}
    for finding in run.findings:
        assert_witness_holds(finding)
