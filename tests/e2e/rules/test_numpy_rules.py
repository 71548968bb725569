"""Every rule on unmodified NumPy. The programs mark what each line must get."""

import signal
import sys
from pathlib import Path

import pytest
from scenarios import PROGRAMS, assert_as_expected, finding_in

ROOT = Path(__file__).resolve().parents[3]
WITH_PACKAGE = {"PYTHONPATH": ROOT / "python"}


def test_hazards_within_one_operation(trace, numpy_python):
    program = PROGRAMS / "numpy_single_operations.py"
    run = trace(numpy_python, program)
    assert_as_expected(run, program)
    assert run.result["unchecked"] == []

    column = finding_in(run, "row_into_column", "overlap")
    assert column["operation"] == "ndarray.__setitem__"
    assert [(view["role"], view["offset"], view["sizes"], view["strides"]) for view in column["views"]] == [
        ("write", 16, [4], [32]),
        ("read", 32, [4], [8]),
    ]
    assert column["storages"][0]["made_at"]["function"] == "line"


def test_hazards_that_span_operations(trace, numpy_python):
    program = PROGRAMS / "numpy_histories.py"
    run = trace(numpy_python, program, env=WITH_PACKAGE)
    assert_as_expected(run, program)
    story = finding_in(run, "resized_under_a_view", "stale")["story"]
    assert [step["location"]["source"].split()[0] for step in story] == ["head,", "a.resize(1000,", "tail.tolist()"]
    retyped = {f["location"]["function"] for f in run.findings if f["rule"] == "dtypealias"}
    assert retyped == {"reinterpreted"}


def test_arrays_and_tensors_over_one_buffer(trace, torch_python):
    program = PROGRAMS / "numpy_with_torch.py"
    run = trace(torch_python, program, env=WITH_PACKAGE)
    assert_as_expected(run, program)
    assert run.hosts == {"numpy", "pytorch"}
    storages = run.result["graph"]["storages"]
    joined = {storage["made_at"]["function"] for storage in storages if storage.get("twins")}
    assert {name for name in joined if name.startswith("by_")} == {
        "by_from_numpy",
        "by_numpy_method",
        "by_dlpack_from_array",
        "by_dlpack_from_tensor",
        "by_buffer_protocol",
    }


def test_a_loop_of_tiny_operations_is_clean(trace, numpy_python):
    run = trace(numpy_python, ROOT / "bench/workloads/numpy_stencil.py", "0.01", options=["--fail-on", "warning"])
    assert run.status == 0, run.stderr


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("import numpy, numpy.ma, numpy.random, numpy.polynomial", 69),
        ("import numpy; numpy.zeros(1)", 0),
    ],
)
def test_importing_is_not_checking(trace, numpy_python, source, status):
    assert trace(numpy_python, "-X", "dev", "-c", source).status == status


def test_an_unknown_version_runs_untouched_and_gets_no_verdict(trace, numpy_python):
    source = """
import sys
def grow_old(event, arguments):
    if hasattr(sys.modules.get("numpy.version"), "version"):
        sys.modules["numpy.version"].version = "1.19.5"
sys.addaudithook(grow_old)
import numpy as np
a = np.arange(6)
a[::2] = a[:3]
print(a.size)
"""
    run = trace(numpy_python, "-c", source)
    assert (run.status, run.stdout, run.findings) == (69, "6\n", [])
    assert "numpy 1.19.5 could not be hooked" in run.stderr


def test_halt_stops_before_the_write(trace, numpy_python, tmp_path):
    (tmp_path / "data").write_bytes(bytes(range(8)))
    source = "import numpy as np; a = np.memmap('data'); a[7] = 9; a[::2] = a[:4]"
    run = trace(numpy_python, "-c", source, options=["--halt"])
    assert run.rules == ["overlap"]
    assert run.status in (66, 128 + signal.SIGTRAP)
    assert (tmp_path / "data").read_bytes() == bytes([0, 1, 2, 3, 4, 5, 6, 9])


def test_hooked_functions_are_still_found_in_numpys_registry(trace):
    source = (
        "import numpy as np, numpy.testing.overrides as overrides; np.zeros(1);"
        "assert np.asarray in overrides.get_overridable_numpy_array_functions()"
    )
    run = trace(sys.executable, "-c", source)
    assert run.status == 0, run.stderr


LAYOUTS = {
    "a[:] = b\nb[:] = a": ("swap", "warning"),
    "a[:] = (\nb\n); b[:] = a": ("swap", "warning"),
    "a[:], b[:] = b, a": ("swap", "error"),
    "(\na[:],\nb[:],\n) = (\nb,\na,\n)": ("swap", "error"),
    "a[[0, 1]][0] = 1": ("lostwrite", "error"),
    "(a\n[[0, 1]]\n.fill(\n1))": ("lostwrite", "error"),
    "rows: object = a[[0, 1]]\nrows[0] = 1\nlen('rows')\na.sum()": ("lostwrite", "warning"),
    "rows = a[[0, 1]]; rows *= 2; a.sum()": ("lostwrite", "warning"),
}


def test_no_verdict_depends_on_the_layout_of_the_source_or_on_its_being_there(trace, numpy_python):
    program = f"""
import numpy as np
for number, body in enumerate({list(LAYOUTS)}):
    exec(compile("def f(a, b):\\n " + body.replace("\\n", "\\n "), f"gone{{number}}.py", "exec"))
    f(np.arange(4.0), np.arange(4.0) + 1)
"""
    run = trace(numpy_python, "-c", program)
    found = {f["location"]["file"]: (f["rule"], f["level"]) for f in run.findings if f["level"] != "note"}
    assert found == {f"gone{number}.py": verdict for number, verdict in enumerate(LAYOUTS.values())}
