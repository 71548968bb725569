"""Times workloads/eigen.cpp without stridescope's header, with it, and with it under the tracer."""

import argparse
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HEADER = [f"-I{ROOT}/core/include", "-include", "stridescope/eigen.h"]


def build(binary: str, flags: list[str]) -> str:
    source = ROOT / "bench/workloads/eigen.cpp"
    subprocess.run(["c++", "-std=c++17", "-O2", "-g1", "-DNDEBUG", *flags, source, "-o", binary], check=True)
    return binary


def measure(command: list[str]) -> dict[str, float]:
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return {name: float(nanoseconds) for name, nanoseconds in map(str.split, lines)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stridescope", default=str(ROOT / "build/cli/stridescope"))
    parser.add_argument("--eigen", default="/usr/include/eigen3")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        plain = build(f"{folder}/plain", [f"-I{args.eigen}"])
        checked = build(f"{folder}/checked", [f"-I{args.eigen}", *HEADER])
        commands = [[plain], [checked], [args.stridescope, "run", "--", checked]]
        rounds = [[measure(command) for command in commands] for _ in range(args.rounds)]
    print(f"{'workload':16}{'plain, ns':>12}{'with header':>14}{'traced':>10}")
    for name in rounds[0][0]:
        base, header, traced = (min(times[name] for times in column) for column in zip(*rounds, strict=True))
        print(f"{name:16}{base:12.1f}{header / base:13.2f}x{traced / base:9.2f}x")


if __name__ == "__main__":
    main()
