"""Times the correct programs in bench/awkward/, each of which leans on one weak spot of the tracer or the analyzer.

To add one, put NAME.py, NAME.c or NAME.cpp there, with about a second of work. A compiled one may begin with
`// libs: FLAGS`. Figures are medians of traced over untraced time: on the clock, and in CPU time with the analyzer's.
"""

import argparse
import os
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LLAMA = Path(os.environ.get("STRIDESCOPE_TEST_LLAMA", ROOT / ".deps/llama")).absolute()
COMPILERS = {".c": "cc", ".cpp": "c++"}
SEARCH_PATHS = [f"-I{ROOT}/core/include", f"-I{LLAMA}/include"]
GGML = [f"{LLAMA}/lib/libggml-{part}.so" for part in ("cpu", "base")]
GGML_SEARCH = f"-Wl,-rpath,{LLAMA}/lib,--allow-shlib-undefined"


def command_for(program: Path, folder: str) -> list[str]:
    if program.suffix == ".py":
        return [sys.executable, str(program)]
    first_line = program.read_text().partition("\n")[0]
    flags = shlex.split(first_line.removeprefix("// libs:")) if first_line.startswith("// libs:") else []
    flags += [*GGML, GGML_SEARCH] if program.name.startswith("ggml") else []
    binary = f"{folder}/{program.stem}"
    subprocess.run([COMPILERS[program.suffix], "-g", "-O2", *SEARCH_PATHS, program, "-o", binary, *flags], check=True)
    return [binary]


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU time."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    settings = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | settings, check=False)
    if run.returncode:
        sys.exit(f"{shlex.join(command)} gave status {run.returncode}:\n{run.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", default=[""], help="only the programs whose names begin so")
    parser.add_argument("--stridescope", default=str(ROOT / "build/cli/stridescope"))
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    print(f"{'program':32}{'untraced':>10}{'wall':>8}{'cpu':>8}")
    for program in sorted((ROOT / "bench/awkward").iterdir()):
        if program.suffix not in (".py", *COMPILERS) or not program.name.startswith(tuple(args.prefixes)):
            continue
        with tempfile.TemporaryDirectory() as folder:
            plain = command_for(program, folder)
            rounds = [(measure(plain), measure([args.stridescope, "run", "--", *plain])) for _ in range(args.rounds)]
        wall, cpu = (statistics.median(traced[kind] / alone[kind] for alone, traced in rounds) for kind in (0, 1))
        print(f"{program.stem:32}{min(alone[1] for alone, _ in rounds):9.2f}s{wall:8.2f}{cpu:8.2f}", flush=True)


if __name__ == "__main__":
    main()
