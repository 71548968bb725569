"""Asks tracer/python/bytecode.c, built as the library in argv[1], about functions that this Python has compiled."""

import ctypes
import dis
import sys

KEPT, DISCARDED, NAMED, NAMED_AFTER_CALL = range(4)
library = ctypes.PyDLL(sys.argv[1])


def struct(*names):
    return type("Record", (ctypes.Structure,), {"_fields_": [(name, ctypes.c_int64) for name in names]})


class Bytecode(ctypes.Structure):
    _fields_ = [
        ("units", ctypes.c_char_p),
        ("length", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("effect", ctypes.c_void_p),
    ]


library.bytecode_result_use.restype = struct("stack", "fate", "begin", "end", "uses", "last_begin", "last_end", "name")
library.bytecode_after_copy.restype = struct("stack", "paired_begin", "paired_end", "block_end", "next_call_end")


class Probe:
    """Stands for any array, and notes where its caller is when it is indexed or assigned to."""

    def __init__(self):
        self.gets, self.sets = [], []

    def __getitem__(self, key):
        self.gets.append(sys._getframe(1).f_lasti)
        return self

    def __setitem__(self, key, value):
        self.sets.append(sys._getframe(1).f_lasti)

    def fill(self, *values):
        self.sets.append(sys._getframe(1).f_lasti)
        return self

    def __iter__(self):
        return iter([self])

    def __imul__(self, other):
        return self


def run(body):
    names = {}
    exec("def function(x, flag=False):\n    " + body.replace("\n", "\n    "), names)
    probe, units = Probe(), names["function"].__code__.co_code
    names["function"](probe)
    effect = ctypes.cast(ctypes.pythonapi.PyCompile_OpcodeStackEffect, ctypes.c_void_p)
    return probe, ctypes.byref(Bytecode(units, len(units), sys.version_info.minor, effect)), names["function"]


# What becomes of `x[0]`: its fate, the uses of its variable, and whether the last use is the last write.
for body, *expected in [
    ("x[0][1] = 2", DISCARDED, 0, True),
    ("x[0][1:, flag] *= 2", DISCARDED, 0, True),
    ("x[0][1:] *= 2", DISCARDED, 0, True),
    ("(x[0]\n    .fill(\n1))", DISCARDED, 0, True),
    ("id(x[0].fill(1))", DISCARDED, 0, False),
    ("x[1] = x[0]", KEPT, 0, False),
    ("x[1] = x[2] = x[0]", KEPT, 0, False),
    ("return x[0].fill(1)", KEPT, 0, False),
    ("a = b = x[0]", KEPT, 0, False),
    ("a = x[0]\nreturn lambda: a", KEPT, 0, False),
    ("a = x[0].fill(1)", NAMED_AFTER_CALL, 0, False),
    ("a: int = x[0]\na[1] = 2\nid('a')", NAMED, 0, False),
    ("a = x[0]; a[flag] = flag; a[1][2:] *= 2; a *= 2", NAMED, 0, False),
    ("for a in x[0]:\n    a[1] = 2", NAMED, 0, False),
    ("a = x[0]; a.fill(flag)", NAMED, 1, True),
    ("a = x[0]; x[flag] = a", NAMED, 1, False),
    ("a = x[0]; x[a] = flag", NAMED, 1, False),
    ("a = x[0]\na[1] = 2\nif flag:\n    print(x, a)", NAMED, 1, False),
    ("a = x[0]\nb = a\nreturn a", NAMED, 2, False),
    ("\n".join(f"v{i} = {i}" for i in range(300)) + "\na = x[0]\na[1] = v43\nreturn a", NAMED, 1, False),
]:
    probe, code, function = run(body)
    use = library.bytecode_result_use(code, probe.gets[0])
    found = [use.fate, use.uses, bool(probe.sets) and use.last_begin <= probe.sets[-1] < use.last_end]
    assert found == expected, (body, found, dis.dis(function))

# Of the second write: whether it is paired with the first, always follows it, and does so with no call in between.
for body, *expected in [
    ("x[0], x[1] = flag, x", True, True, True),
    ("x[:], x[flag:] = (\nflag,\nx)", True, True, True),
    ("x[0] = flag; x[1] = x", False, True, True),
    ("x.fill(\nflag\n)\nx.fill(x)", False, True, True),
    ("x[0] = flag\nid(x)\nx[1] = x", False, True, False),
    ("if not flag:\n    x[0] = flag\nx[1] = x\nid(x)\nid(x)", False, False, True),
    ("for _ in x:\n    x[0] = flag\nx[1] = x", False, False, True),
]:
    probe, code, function = run(body)
    first, second = probe.sets
    after = library.bytecode_after_copy(code, first)
    found = [after.paired_begin <= second < after.paired_end, second < after.block_end, second < after.next_call_end]
    assert found == expected, (body, found, dis.dis(function))
print("done")
