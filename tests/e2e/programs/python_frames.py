"""One write under each kind of Python frame. Prints, for each, the functions and lines that Python itself sees."""

import asyncio
import json
import sys
import threading
import traceback

from core_ctypes import copy, overlapping


def is_shown(frame):
    return frame.filename == __file__ and frame.name != "__array_function__"


def operands():
    frames = traceback.extract_stack(sys._getframe(1))
    print(json.dumps([[frame.name, frame.lineno] for frame in reversed(frames) if is_shown(frame)]))
    return overlapping()


def generator():
    yield copy(*operands())


async def coroutine():
    await asyncio.sleep(0)
    copy(*operands())


class Specialised:
    """Once it is hot, CPython 3.13 calls __init__ through a frame of its own."""

    def __init__(self, writes):
        if writes:
            copy(*operands())


def größe():
    return [copy(*operands()) for _ in range(1)]


def 大小(_):
    copy(*operands())


def __array_function__(function, arguments):
    return function(*arguments)


def __array_ufunc__(function):
    """It calls without a star, so it does more than hand a call on."""
    return function(0)


copy(*operands())
__array_function__(lambda: copy(*operands()), [])
__array_ufunc__(lambda _: copy(*operands()))
list(generator())
asyncio.run(coroutine())
for step in range(200):
    Specialised(step == 199)
größe()
sorted([0], key=大小)
thread = threading.Thread(target=lambda: copy(*operands()))
thread.start()
thread.join()
