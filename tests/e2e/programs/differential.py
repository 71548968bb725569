"""Calls every operator with aliased operands and on separate copies, and logs whether the results agree.

usage: differential.py LOG SAMPLES ELEMENTS

A trial runs on a line of its own, beyond the end of this file, so that findings can be matched with the log. A worker
that a kernel crashes or hangs is replaced by one that goes on after that trial.
"""

import gc
import json
import resource
import signal
import sys
import warnings
from functools import partial
from itertools import islice
from multiprocessing import get_context
from multiprocessing.sharedctypes import RawValue
from pathlib import Path
from types import FunctionType

import numpy as np
import torch
from differential_calls import sources
from differential_layouts import ALONE, LAZY_PAIRS, PAIRS, Place, by_rows, lay_out, places_of, share_bytes

FIRST_LINE = 1000
HANG_SECONDS, HANG_SECONDS_PER_ELEMENT = 0.1, 1e-4
SPARE_BYTES = 1 << 30
MOST_OUTPUTS, MOST_OTHERS = 2, 4
REFUSALS = (RuntimeError, TypeError, ValueError, IndexError, AssertionError)

# Shared with the workers.
source_number, trials_begun, line = RawValue("q"), RawValue("q"), RawValue("q", FIRST_LINE)


def run(function, number=FIRST_LINE):
    """Whether PyTorch accepted the call."""
    caller = FunctionType((lambda call: call()).__code__.replace(co_firstlineno=number), globals())
    torch.default_generator.manual_seed(0)
    try:
        caller(function)
    except REFUSALS:
        return False
    return True


def agree(got, want):
    got, want = got.numpy(force=True), want.numpy(force=True)
    return np.array_equal(got, want) or (
        got.shape == want.shape and np.allclose(got, want, rtol=1e-4, atol=1e-5, equal_nan=True)
    )


def try_one_object(call, numbers, attempt):
    """The output is resized if it must be, so only results are compared."""
    shared = torch.from_numpy(call.leaves[numbers[1]]).clone()
    reference, want = call.bind({numbers[0]: shared.clone()})
    if not run(reference):
        return "invalid"
    aliased, got = call.bind(dict.fromkeys(numbers, shared))
    if not attempt(aliased):
        return "refused"
    return "right" if all(map(agree, got, want)) else "wrong"


def try_aliasing(call, numbers, layout, places, attempt):
    if layout.one_object:
        return try_one_object(call, numbers, attempt)
    tensors = lay_out(places, layout.twins)
    # The copies keep their strides, on which random numbers and rounding depend, unless those overlap.
    strides = [by_rows(place.array.shape) if share_bytes([place]) else place.strides for place in places]
    copies = [lay_out([Place(t.numpy().copy(), s, 0)])[0] for t, s in zip(tensors, strides, strict=True)]
    if layout.lazy is not None:
        flag = torch._neg_view if line.value % 2 else torch.conj
        tensors[layout.lazy], copies[layout.lazy] = flag(tensors[layout.lazy]), flag(copies[layout.lazy])
    reference, want = call.bind(dict(zip(numbers, copies, strict=True)))
    # A few composites resize their output on the way, and so do not write the layout under test.
    if not run(reference) or [list(copy.stride()) for copy in copies] != strides:
        return "invalid"
    aliased, got = call.bind(dict(zip(numbers, tensors, strict=True)))
    if not attempt(aliased):
        return "refused"
    return "right" if all(map(agree, got, want)) else "wrong"


def try_read_only(call, attempt):
    """Every argument that the caller does not mean to be written is read-only, so a described write is a finding."""
    arrays = {number: call.leaves[number].copy() for number in call.arrays if number not in call.written}
    for array in arrays.values():
        array.flags.writeable = False
    if not attempt(call.bind({number: torch.from_numpy(array) for number, array in arrays.items()})[0]):
        return "refused"
    is_intact = all(array.tobytes() == call.leaves[number].tobytes() for number, array in arrays.items())
    return "right" if is_intact else "wrong"


def trials_of(call):
    yield {"layout": "read-only", "shares": False}, partial(try_read_only, call)
    for written in call.written[:MOST_OUTPUTS]:
        array = call.leaves[written]
        others = [other for other in call.arrays if other != written and call.leaves[other].dtype == array.dtype]
        is_extra = array.dtype.kind == "c" and not call.name.startswith("fft")
        pairs = LAZY_PAIRS if is_extra else PAIRS
        groups = [
            ([written], {} if is_extra else ALONE),
            *(([written, other], pairs) for other in others[:MOST_OTHERS]),
        ]
        for numbers, layouts in groups if array.size else ():
            arrays = [call.leaves[number] for number in numbers]
            for name, layout in layouts.items() if arrays[-1].size else ():
                places = places_of(layout, arrays)
                facts = {"layout": name, "shares": share_bytes(places), "arguments": numbers}
                facts |= {"shapes": [array.shape for array in arrays], "dtype": array.dtype.name}
                yield facts, partial(try_aliasing, call, numbers, layout, places)


def note(log, **facts):
    """Later notes on a trial replace earlier ones."""
    print(json.dumps({"line": line.value, **facts}), file=log, flush=True)


def work(log, all_sources, patience):
    """Sources are seeded, so that a new worker finds its place."""

    def attempt(function):
        note(log, outcome="crashed")
        return run(function, line.value)

    for source in all_sources[source_number.value :]:
        may_be_damaged = False
        torch.manual_seed(0)
        calls = [call for call in list(source()) if run(call.bind({})[0])]
        trials = ((call.name, *trial) for call in calls for trial in trials_of(call))
        for name, facts, trial in islice(trials, trials_begun.value, None):
            trials_begun.value += 1
            line.value += 1
            note(log, name=name, outcome="invalid", **facts)
            signal.setitimer(signal.ITIMER_PROF, patience)
            outcome = trial(attempt)
            note(log, outcome=outcome)
            signal.setitimer(signal.ITIMER_PROF, 0)
            may_be_damaged |= (
                facts["shares"]
                and (facts["dtype"] == "int64" or facts["layout"] == "one object")
                and outcome != "right"
            )
        source_number.value += 1
        trials_begun.value = 0
        # A kernel whose indices or sizes changed under it may have written anywhere, so its worker is replaced.
        if may_be_damaged:
            return


def main(path, samples, elements):
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    all_sources = [partial(source, samples, elements) for source in sources()]
    patience = HANG_SECONDS + elements * HANG_SECONDS_PER_ELEMENT
    # Outer products of large samples must fail, not swap.
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + SPARE_BYTES,) * 2)
    gc.freeze()  # A full collection would look like a hang.
    with open(path, "w") as log:
        while source_number.value < len(all_sources):
            first_line = line.value + 1
            worker = get_context("fork").Process(target=work, args=(log, all_sources, patience))
            worker.start()
            worker.join()
            if worker.exitcode and line.value <= first_line:
                # Whether by a signal or by an exception from a damaged tensor, the trial stays logged as crashed.
                assert line.value == first_line, "the worker itself failed"
            elif worker.exitcode and trials_begun.value:
                # An earlier kernel may have done the damage, so a failure counts only in a new worker.
                note(log, outcome="invalid")
                trials_begun.value -= 1
    print("done")


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
