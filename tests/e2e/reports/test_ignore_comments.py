"""How far an ignore comment reaches in real source files. Each finding's line says what must become of it."""

import re
import sys

from test_gate import c_program

IGNORE = "stridescope: ignore[overlap]"
C_BODY = f"""
ss_copy(newer, /* ACCEPTED */
        older); // {IGNORE}
ss_copy(newer, older); /* OPEN */
/* {IGNORE} a reason
 * of two lines, which isn't short (
 */
ss_copy(newer, older); /* ACCEPTED */
puts("(\\""); putchar('('); // {IGNORE}
ss_copy(newer, older); /* HINTED */



if (all) {{ // {IGNORE}
    ss_copy(newer, older); /* HINTED */
}}
"""
PYTHON = f'''
from core_ctypes import copy, overlapping

def closing():
    copy(  # ACCEPTED
        # (

        *overlapping(),
    )  # {IGNORE}
    copy(*overlapping())  # OPEN

def chain():
    """An open ( in a "docstring",
    which isn't code."""
    # {IGNORE} a reason
    # of two lines
    (
        None,
        ")",
        None,
        copy(*overlapping()),  # ACCEPTED
    )
    _ = copy(*overlapping()), "ACCEPTED", \\
        None  # {IGNORE}

class Outer:
    class Inner(object):
        def forward(self):
            _ = """
class Text:
"""
            copy(*overlapping())  # OPEN in Outer.Inner
# a comment in the margin
    def forward(self):
        copy(*overlapping())  # OPEN in Outer

def called():
    copy(*overlapping())  # HINTED

for function in closing, chain, Outer().forward, Outer.Inner().forward:
    function()
called()  # {IGNORE}
'''


def fates(run):
    def fate(finding):
        return "ACCEPTED" if "suppressed" in finding else "HINTED" if "ignore_hint" in finding else "OPEN"

    return {one["location"]["line"]: fate(one) for one in run.findings if one["rule"] == "overlap"}


def marks(source):
    found = (re.search("ACCEPTED|HINTED|OPEN", line) for line in source.splitlines())
    return {number: mark[0] for number, mark in enumerate(found, 1) if mark}


def test_in_c(trace, compile_c):
    source = c_program(C_BODY)
    assert fates(trace(compile_c(source))) == marks(source)


def test_in_python(trace, workspace, python_environment):
    run = trace(sys.executable, workspace.save("program.py", PYTHON), env=python_environment)
    assert fates(run) == marks(PYTHON)
    for location in (finding["location"] for finding in run.findings):
        assert location.get("class", "") == location["source"].partition("OPEN in ")[2]
