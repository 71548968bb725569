"""The memory of the analyzer follows what is alive, and running out of it gives no verdict."""

import sys

import pytest

# The traced program's parent is `run`. The ring is small, so by now `run` has analysed nearly everything.
PEAK = """
import os
print(next(line.split()[1] for line in open(f"/proc/{os.getppid()}/status") if "VmHWM" in line))
"""

LOOPS = {
    "recursion": (
        6000,
        """
def search(key, low, high):
    if high - low > 1:
        middle = (low + high) // 2
        if key < table[middle]:
            return search(key, low, middle)
        return search(key, middle, high)
table = np.arange(1 << 22, dtype=np.int32)
for key in np.random.default_rng(0).integers(0, len(table), count).tolist():
    search(key, 0, len(table))
""",
    ),
    "eval": (40000, "a = np.ones(8)\nfor _ in range(count):\n    eval('a * 2 + 1')"),
    "threads": (
        2000,
        """
import queue, threading
answers = queue.SimpleQueue()
for _ in range(count):
    threading.Thread(target=lambda: answers.put(np.ones(4) * 2), daemon=True).start()
    answers.get()
""",
    ),
}


def peak_kib(trace, count, source):
    run = trace(sys.executable, "-c", f"import numpy as np\ncount = {count}\n{source}{PEAK}")
    assert run.status == 0, run.stderr
    return int(run.stdout)


@pytest.mark.parametrize("name", LOOPS)
def test_a_longer_run_takes_no_more_memory(trace, name):
    count, source = LOOPS[name]
    assert peak_kib(trace, 4 * count, source) < peak_kib(trace, count, source) + 4096


def test_an_idle_array_takes_less_than_300_bytes(trace):
    source = "arrays = [np.zeros(4) for _ in range(count)]"
    assert (peak_kib(trace, 300_000, source) - peak_kib(trace, 100_000, source)) * 1024 < 200_000 * 300


def test_out_of_memory_gives_what_was_found_and_no_crash(stage):
    program = """
import os, resource
import numpy as np
a = np.arange(12.0)
a[::2] = a[:6]
size = int(open(f"/proc/{os.getppid()}/statm").read().split()[0]) * resource.getpagesize()
resource.prlimit(os.getppid(), resource.RLIMIT_AS, (size + (64 << 20),) * 2)
arrays = [np.zeros(4) for _ in range(300_000)]
print("done")
"""
    done = stage.call(stage.stridescope, "run", "--", sys.executable, "-c", program)
    assert (done.returncode, done.stdout) == (66, "done\n"), done.stderr
    assert "ran out of memory" in done.stderr
    assert "[overlap]" in done.stderr
