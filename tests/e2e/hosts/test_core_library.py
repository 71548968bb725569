"""The tensor library as its users get it: through pkg-config, and beside NumPy and PyTorch."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]

EXCHANGE = """
import ctypes, sys, torch

core, python = ctypes.PyDLL(sys.argv[1]), ctypes.pythonapi
for function in core.ss_from_dlpack, core.ss_to_dlpack, core.ss_transpose, core.ss_mul, python.PyCapsule_GetPointer:
    function.restype = ctypes.c_void_p
python.PyCapsule_New.restype = ctypes.py_object
pointer = ctypes.c_void_p

def to_core(tensor):
    capsule = ctypes.py_object(tensor.__dlpack__())
    managed = pointer(python.PyCapsule_GetPointer(capsule, b"dltensor"))
    python.PyCapsule_SetName(capsule, b"used_dltensor")
    return pointer(core.ss_from_dlpack(managed))

def to_torch(tensor):
    return torch.from_dlpack(python.PyCapsule_New(pointer(core.ss_to_dlpack(pointer(tensor))), b"dltensor", None))

torch.manual_seed(0)
for name in "int8 int16 int32 int64 uint8 float16 bfloat16 float32 float64".split():
    original = (100 * torch.rand(20, 30)).to(getattr(torch, name))[1:, 3::2]
    imported = to_core(original)
    transposed = to_torch(core.ss_transpose(imported, 0, 1))
    assert transposed.data_ptr() == original.data_ptr() and torch.equal(transposed, original.T), name
    assert torch.equal(to_torch(core.ss_mul(imported, imported)), original * original), name
"""


@pytest.fixture(scope="session")
def library(core_flags):
    return next(
        path for flag in core_flags if flag.startswith("-L") for path in Path(flag[2:]).glob("libstridescope.so")
    )


@pytest.mark.parametrize(
    ("example", "lines"),
    [
        ("shared_slice", ["same storage: yes", "element pointer - storage pointer: 2 items"]),
        ("write_through_view", ["base[1, 1] = 3.14"]),
        ("as_strided", ["[[4, 5],", " [7, 8]]  int32 [2, 2], strides [3, 1], offset 4"]),
        ("new_storage", ["[0, 1, 2, 3]  float32 [4], strides [1], offset 0", "same storage: no"]),
    ],
)
def test_examples_show_what_they_claim(compile_c, example, lines):
    program = compile_c(ROOT / "examples" / f"{example}.c", "-std=c11", "-pedantic-errors")
    assert set(lines) <= set(subprocess.check_output([program], text=True).splitlines())


def test_write_in_a_last_call_keeps_its_line(trace, compile_c):
    source = """#include <stridescope/core.h>
    __attribute__((noipa)) bool set(struct ss_tensor *t, struct ss_dims at) { return ss_set(t, at, 1); }
    __attribute__((noipa)) bool copy(struct ss_tensor *t, struct ss_tensor *u) { return ss_copy(t, u); }
    int main(void)
    {
        struct ss_tensor *frozen = ss_zeros(SS_INT8, SS_DIMS(1));
        ss_freeze(frozen);
        return !set(frozen, SS_DIMS(0)) || !copy(frozen, ss_scalar(SS_INT8, 2));
    }
    """
    assert {finding["location"]["line"] for finding in trace(compile_c(source, "-O2")).findings} == {2, 3}


def test_exports_are_the_functions_in_the_headers(library):
    headers = "".join(path.read_text() for path in (ROOT / "core/include/stridescope").glob("*.h"))
    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", "--just-symbols", library], text=True)
    assert set(symbols.split()) == set(re.findall(r"^SS_API [^(]*?(\w+)\(", headers, re.MULTILINE))


def test_functions_agree_with_numpy(library):
    subprocess.run([sys.executable, ROOT / "tests/e2e/programs/core_against_numpy.py", library], check=True)


def test_attention_layer_is_right_and_clean(trace, compile_c):
    run = trace(compile_c(ROOT / "examples/attention.c", "-std=c11", "-pedantic-errors"))
    assert (run.status, run.stdout.splitlines()[-1]) == (0, "the first token sees only itself: yes")


def test_dlpack_exchange_with_pytorch(library, torch_python):
    subprocess.run([torch_python, "-c", EXCHANGE, library], check=True)


def test_advice_names_the_cure_and_the_cure_is_clean(trace, compile_c):
    source = """#include <stridescope/core.h>
    int main(int argc, char **argv)
    {
        struct ss_tensor *all = ss_arange(SS_INT32, 8), *frames = ss_unfold(all, 0, 4, 2);
        struct ss_tensor *one = ss_scalar(SS_INT32, 1), *high = ss_slice(all, 0, 4, 8, 1);
        struct ss_tensor *low = ss_slice(all, 0, 0, 4, 1), *middle = ss_slice(all, 0, 2, 6, 1);
        if (argc > 1)
            return !(ss_move(middle, low) && ss_swap(low, high) && ss_swap(low, low) && ss_accumulate(frames, one));
        ss_copy(middle, low);
        ss_add_inplace(frames, one);
        struct ss_tensor *kept = ss_alias(low);
        ss_copy(low, high);
        ss_copy(high, kept);
    }
    """
    program = compile_c(source)
    cures = {finding["rule"]: re.search(r"`(\w+)", finding["fix"])[1] for finding in trace(program).findings}
    assert cures.items() >= {"overlap": "ss_move", "selfoverlap": "ss_accumulate", "swap": "ss_swap"}.items()
    assert trace(program, "cured").status == 0
