"""Builds the extension modules in programs/compiled/ for the Python that runs the tests."""

import subprocess
import sysconfig

from scenarios import PROGRAMS

SOURCES = PROGRAMS / "compiled"


def build_extension(source, folder, *flags):
    compiler = "cc" if source.suffix == ".c" else "c++"
    module = folder / f"{source.stem}.so"
    subprocess.run(
        [compiler, "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}", source, "-o", module, *flags], check=True
    )
    return module
