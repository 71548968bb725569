"""Times Python workloads under `stridescope run`, beside an untraced process and an empty TorchDispatchMode.

Each mode is one live process. They take turns, in random order, at the same slice of a workload, and a figure is the
median over the rounds of that mode's time over the untraced time. `wall` is the steady-state loop; `cpu` is the whole
slice with its set-up, summed over the program's threads and the analyzer.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Slices of about a tenth of a second, several times what the ring holds, so that a slow analyzer would show.
SCALES = {
    "tiny_ops": 0.15,
    "decode_kv_cache": 0.15,
    "mlp_train": 0.1,
    "transformer_train": 0.1,
    "conv_train": 0.1,
    "gpt2_generate": 0.1,
    "beside_busy_thread": 0.1,
    "numpy_stencil": 0.2,
    "lapack_lu": 0.1,
}
# Whether malloc gives large blocks back to the kernel varies by chance between processes, and moves times by a tenth.
STEADY_MALLOC = {"MALLOC_TRIM_THRESHOLD_": str(1 << 30), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}


def cpu_seconds(pid: int) -> float:
    """Of a process and its live descendants."""
    total = 0.0
    for task in Path(f"/proc/{pid}/task").iterdir():
        try:
            total += int((task / "schedstat").read_text().split()[0]) / 1e9
            total += sum(cpu_seconds(int(child)) for child in (task / "children").read_text().split())
        except FileNotFoundError:
            continue
    return total


class Server:
    def __init__(self, command: list[str], settings: dict[str, str]) -> None:
        env = os.environ | settings | {"OPENBLAS_NUM_THREADS": "1", **STEADY_MALLOC}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env)

    def ask(self, workload: str) -> tuple[float, float, str]:
        """Wall seconds, CPU seconds and the checksum of one slice."""
        assert self.process.stdout
        before = cpu_seconds(self.process.pid)
        print(workload, SCALES[workload], file=self.process.stdin, flush=True)
        seconds, checksum = self.process.stdout.readline().split()
        time.sleep(0.005)
        return float(seconds), cpu_seconds(self.process.pid) - before, checksum

    def close(self) -> int:
        self.process.communicate()
        return self.process.returncode


def compare(servers: dict[str, Server], workload: str, rounds: int) -> str:
    checksums = {mode: server.ask(workload)[2] for mode, server in servers.items()}
    if checksums["traced"] != checksums["plain"]:
        sys.exit(f"{workload} computes something else when it is traced: {checksums}")
    samples = [
        {mode: servers[mode].ask(workload) for mode in random.sample(sorted(servers), len(servers))}
        for _ in range(rounds)
    ]

    def ratio(mode: str, column: int) -> float:
        return statistics.median(float(sample[mode][column]) / float(sample["plain"][column]) for sample in samples)

    figures = [ratio("traced", 0), ratio("traced", 1), ratio("dispatch", 0), ratio("again", 0)]
    return f"{workload:20}" + "".join(f"{figure:12.3f}" for figure in figures)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(SCALES))
    parser.add_argument("--stridescope", default=str(ROOT / "build/cli/stridescope"))
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--rounds", type=int, default=41)
    parser.add_argument("--threads", type=int, default=1, help="PyTorch's intra-op threads")
    parser.add_argument("--frames", type=int, default=0, help="Python frames above the workload; pytest has about 35")
    parser.add_argument("--one-core", action="store_true", help="make the program and the analyzer share one core")
    args = parser.parse_args()
    if args.one_core:
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    random.seed(0)

    serve = [args.python, str(ROOT / "bench/workloads/serve.py")]
    commands = {
        "plain": serve,
        "again": serve,
        "traced": [args.stridescope, "run", "--fail-on", "warning", "--", *serve],
        "dispatch": [*serve, "dispatch"],
    }
    settings = {"WORKLOAD_THREADS": str(args.threads), "WORKLOAD_FRAMES": str(args.frames)}
    servers = {mode: Server(command, settings) for mode, command in commands.items()}
    print(f"{'workload':20}" + "".join(f"{title:>12}" for title in ("wall", "cpu", "empty mode", "noise")))
    for workload in args.workloads:
        print(compare(servers, workload, args.rounds), flush=True)
    return max(server.close() for server in servers.values())


if __name__ == "__main__":
    sys.exit(main())
