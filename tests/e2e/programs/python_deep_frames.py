"""Writes whose stacks the tracer does not find by a plain walk. Prints, for each, the stack that Python itself sees."""

import cProfile
import json
import sys
import traceback

from core_ctypes import copy, overlapping

SOURCE, _ = overlapping()
TARGET, _ = overlapping()


def operands():
    frames = reversed(traceback.extract_stack(sys._getframe(1)))
    shown = [frame for frame in frames if frame.filename == __file__ and frame.name != "__array_function__"]
    print(json.dumps([[frame.name, frame.lineno] for frame in shown]))
    return overlapping()


def below(depth, function, *arguments):
    return below(depth - 1, function, *arguments) if depth else function(*arguments)


def loop():
    """Often enough for the tracer to remember the callers."""
    for _ in range(400):
        copy(TARGET, SOURCE)


def same_frames(turn):
    """Each turn has frames at the same addresses as the last, but another outermost caller."""
    loop()
    assert sys._getframe().f_trace_lines is True
    if turn == 1:
        copy(*operands())
    if turn == 2:
        copy(*operands())


def generator():
    loop()
    yield
    yield copy(*operands())


def __array_function__(function, arguments):
    return function(
        *arguments,
    )


def follow_lines(frame, event, argument):
    return follow_lines


below(60, same_frames, 0)
below(60, same_frames, 1)
below(60, same_frames, 2)

resumed = generator()
below(60, next, resumed)
below(30, next, resumed)

lines = ["copy(*operands())" if number in (700, 1500) else "copy(TARGET, SOURCE)" for number in range(2000)]
lines[300] = "if turn: copy(*operands())"
exec(
    compile(
        "\n" * 1000 + "def long(turn):\n " + "\n ".join([*lines[:699], "if turn: return", *lines[699:]]),
        __file__,
        "exec",
    )
)
globals()["long"](0)
globals()["long"](1)

with cProfile.Profile():
    __array_function__(lambda: copy(*operands()), [])
sys.settrace(follow_lines)
__array_function__(lambda: copy(*operands()), [])
sys.settrace(None)
