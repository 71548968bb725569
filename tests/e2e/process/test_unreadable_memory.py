"""An array may lie over memory that cannot be read. A program that keeps clear of those bytes must not crash."""

import sys

import pytest

PRELUDE = """
import ctypes, mmap, numpy as np
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
PAGE = mmap.PAGESIZE

def address(array, offset=0):
    return ctypes.c_void_p(array.ctypes.data + offset)

def guarded():
    array = np.frombuffer(mmap.mmap(-1, 3 * PAGE), "u1")
    libc.mprotect(address(array, PAGE), PAGE, 0)
    return array
"""
SCENES = {
    "freed_by_the_call": """
array = np.frombuffer((ctypes.c_char * (1 << 22)).from_address(libc.malloc(1 << 22)), "u1")
array[0] = 1
libc.free(address(array))
""",
    "guard_page_in_an_argument": "array = guarded(); libc.memset(address(array), 1, 8)",
    "guard_page_between_rows": "rows = guarded().reshape(3, PAGE)[::2]; libc.memset(address(rows), 1, 8)",
}


@pytest.mark.parametrize("scene", SCENES)
def test_the_tracer_reads_only_what_can_be_read(trace, tmp_path, scene):
    (tmp_path / "scene.py").write_text(PRELUDE + SCENES[scene])
    run = trace(sys.executable, "scene.py")
    assert (run.result["exit_status"], run.rules) == (0, [])
    listed = [entry["kind"] for entry in run.result["unchecked"]]
    assert listed == (["compiled"] if scene == "guard_page_in_an_argument" else [])


def test_a_saved_tensor_may_get_other_data_after_its_memory_was_freed(trace, tmp_path):
    scene = """
import torch
block = libc.malloc(1 << 26)
loan = torch.frombuffer((ctypes.c_char * (1 << 26)).from_address(block), dtype=torch.float32, count=4)
loss = (loan * torch.ones(4, requires_grad=True)).sum()
libc.free(ctypes.c_void_p(block))
loan.data = torch.ones(4)
"""
    (tmp_path / "scene.py").write_text(PRELUDE + scene)
    assert trace(sys.executable, "scene.py").result["exit_status"] == 0
