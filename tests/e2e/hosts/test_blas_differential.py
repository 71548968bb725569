"""Each overlap that the BLAS table tolerates, and its near misses, in each precision and against copies."""

from collections import Counter
from itertools import product

import pytest
from test_blas import SYSTEM

TYPES = {"s": "float", "d": "double", "c": "float complex", "z": "double complex"}
LIBRARIES = {"openblas": ["openblas-pthread"], "reference": ["blas", "lapack"]}

# One trial for each line. `y` is written, and `x` lies SHIFT elements after it. The count reaches unrolled kernels.
HEAD = """#include <complex.h>
#include <stdio.h>
#include <string.h>
#define I_(value) &(int){value}
#define TRY(T, routine, shift, ...) do { \\
    extern void routine() __attribute__((weak)); \\
    static T results[2][4000], copy[4000]; \\
    for (int together = 0; together < 2 && routine; together++) { \\
        for (int i = 0; i < 4000; i++) results[together][i] = copy[i] = (T)(i % 13 + i % 7 * I); \\
        T *y = results[together] + 100, *x = (together ? y : copy + 100) + (shift); \\
        routine(__VA_ARGS__); \\
    } \\
    if (routine) printf("%d %d\\n", __LINE__, memcmp(results[0], results[1], sizeof copy) != 0); \\
} while (0);
int main(void) {
"""
CALLS = {
    "axpy": "I_(67), &({T}){{2}}, x, I_(1), y, I_(1)",
    "axpy complex": "I_(67), &({T}){{2 + I}}, x, I_(1), y, I_(1)",
    "axpy strided": "I_(67), &({T}){{2}}, x, I_(3), y, I_(3)",
    "axpby": "I_(67), &({T}){{2}}, x, I_(1), &({T}){{3}}, y, I_(1)",
    "axpby complex": "I_(67), &({T}){{2 + I}}, x, I_(1), &({T}){{0}}, y, I_(1)",
    "axpby complex beta": "I_(67), &({T}){{2}}, x, I_(1), &({T}){{3 + I}}, y, I_(1)",
    "copy": "I_(67), x, I_(1), y, I_(1)",
    "copy backwards": "I_(67), x, I_(-1), y, I_(-1)",
    "lacpy": '"A", I_(37), I_(9), x, I_(40), y, I_(40), 1L',
    "lacpy upper": '"U", I_(37), I_(9), x, I_(40), y, I_(40), 1L',
    "lacpy lower": '"L", I_(37), I_(9), x, I_(40), y, I_(40), 1L',
    "lacpy packing": '"A", I_(37), I_(9), x, I_(50), y, I_(37), 1L',
}
TRIALS = list(product(CALLS, TYPES, (0, 1, -1, 40, -40)))


@pytest.mark.parametrize("library", LIBRARIES)
def test_wrong_results_are_flagged_and_safe_overlaps_are_not(trace, compile_c, library):
    lines = [
        f"TRY({TYPES[letter]}, {letter}{call.split()[0]}_, {shift}, {CALLS[call].format(T=TYPES[letter])})\n"
        for call, letter, shift in TRIALS
    ]
    program = compile_c(HEAD + "".join(lines) + "}", "-Wl,--no-as-needed", "-lblas", "-llapack", "-Wl,--as-needed")
    run = trace(program, env={"LD_LIBRARY_PATH": ":".join(str(SYSTEM / folder) for folder in LIBRARIES[library])})
    flagged = {finding["location"]["line"] for finding in run.findings}
    outcomes = {
        TRIALS[int(line) - HEAD.count("\n") - 1]: (is_wrong == "1", int(line) in flagged)
        for line, is_wrong in map(str.split, run.stdout.splitlines())
    }
    print("(wrong, flagged):", Counter(outcomes.values()))
    assert [trial for trial, outcome in outcomes.items() if outcome == (True, False)] == []
    for letter in TYPES:
        assert outcomes["axpy", letter, 0] == outcomes["copy", letter, 0] == (False, False)
        assert outcomes["lacpy", letter, 40] == outcomes["lacpy packing", letter, 0] == (False, False)
        assert outcomes["lacpy", letter, -40] == (True, True)
    assert outcomes["axpy complex", "c", 0] == (library == "openblas", True)
