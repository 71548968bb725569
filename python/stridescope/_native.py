"""Where an installation keeps the compiled parts."""

from pathlib import Path

FOLDER = Path(__file__).absolute().parent / "native"
COMMAND = FOLDER / "stridescope"
SOLVER = FOLDER / "libsolver.so"


def get_include() -> str:
    """The folder to give a compiler for <stridescope/annotate.h>, which needs no library."""
    return str(FOLDER / "include")
