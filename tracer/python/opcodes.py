"""Prints the row of opcodes.h for the Python that runs it."""

import opcode
import re
import sys

# The first pattern that matches the whole name gives its letter; see enum opcode_kind in bytecode.c.
KINDS = {
    "CACHE": "_",
    "EXTENDED_ARG": "E",
    "PRECALL": "p",
    "CALL|CALL_KW|CALL_FUNCTION.*|CALL_METHOD": "C",
    "LOAD_FAST.*LOAD_FAST.*": "2",
    "STORE_FAST_LOAD_FAST": "3",
    "STORE_FAST_STORE_FAST": "4",
    "LOAD_FAST.*": "L",
    "STORE_FAST": "S",
    "LOAD_NAME": "l",
    "STORE_NAME": "s",
    "STORE_(SUBSCR|SLICE|ATTR)": "I",
    "POP_TOP": "P",
    "SWAP": "W",
    "ROT_TWO": "w",
    "ROT_THREE": "R",
    "GET_ITER": "T",
    "FOR_ITER": "F",
    ".*_BACKWARD.*": "B",
    "(LOAD|BUILD|BINARY|INPLACE|UNARY|DUP)_.*|(COMPARE|IS)_OP|LIST_EXTEND|COPY|PUSH_NULL|KW_NAMES|NOP": "v",
}


def kind_of(number: int) -> str:
    name = opcode.opname[number]
    if name.startswith("INSTRUMENTED"):
        return "."
    letter = next((letter for pattern, letter in KINDS.items() if re.fullmatch(pattern, name)), None)
    return letter or ("A" if number in opcode.hasjabs else "J" if number in opcode.hasjrel else ".")


kinds = "".join(map(kind_of, range(256)))
print(f"    /* 3.{sys.version_info.minor} */")
print("\n".join(f'    "{kinds[start : start + 64]}"' for start in range(0, 256, 64)) + ",")
