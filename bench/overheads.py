"""Measures what tracing costs beside the steady state: the analyzer, start and finish, kept traces, reports.

Times are medians of interleaved runs. The analyzer's CPU time and peak memory are its own, without the program's.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
STRIDESCOPE = str(ROOT / "build/cli/stridescope")
EVENTS = str(ROOT / "build/bench/bench_events")
RUN = [STRIDESCOPE, "run", "--"]
WORKLOADS = ["tiny_ops", "decode_kv_cache", "mlp_train", "transformer_train", "conv_train"]
SCENES = ["views", "storages", "borrowed_rows", "borrowed_windows", "frozen_columns", "frozen_prefixes", "frozen_tiles"]


@dataclass
class Analyzed:
    output: str
    cpu_seconds: float
    peak_mib: float


def analyze(command: list[str], options: tuple[str, ...] = ()) -> Analyzed:
    process = subprocess.Popen(
        [STRIDESCOPE, "run", *options, "--", *command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    peak_kib = 0
    # A zombie still has its times, but no longer its memory.
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
        status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
        peak_kib = int(status[0]) if status else peak_kib
        time.sleep(0.005)
    cpu_seconds = int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9
    output = process.communicate()[0]
    if process.returncode:
        sys.exit(f"{command} gave status {process.returncode}")
    return Analyzed(output, cpu_seconds, peak_kib / 1024)


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False)
    return time.perf_counter() - start


def paired(command: list[str], rounds: int) -> tuple[float, float]:
    """The seconds that `run` adds, and the ratio."""
    pairs = [(seconds_of(command), seconds_of(RUN + command)) for _ in range(rounds)]
    return statistics.median(b - a for a, b in pairs), statistics.median(b / a for a, b in pairs)


def nanoseconds_per_event(output: str) -> float:
    events, seconds = output.split()[-2:]
    return float(seconds) / int(events) * 1e9


def core_events() -> None:
    command = [EVENTS, "views", "8", "3000000"]
    plain = statistics.median(nanoseconds_per_event(subprocess.check_output(command, text=True)) for _ in range(5))
    runs = [analyze(command) for _ in range(5)]
    traced = statistics.median(nanoseconds_per_event(run.output) for run in runs)
    rate = statistics.median(int(run.output.split()[0]) / run.cpu_seconds for run in runs)
    print(f"tensor core: {traced - plain:.0f} ns added to each event")
    print(f"analyzer: {rate / 1e6:.1f} million events a second")


def heaptrack_events() -> None:
    command = [EVENTS, "allocations", "1", "1000000"]
    plain = nanoseconds_per_event(subprocess.check_output(command, text=True))
    with tempfile.TemporaryDirectory() as folder:
        tracked = subprocess.run(["heaptrack", "-o", f"{folder}/out", *command], capture_output=True, check=True)
    line = next(line for line in tracked.stdout.decode().splitlines() if line[:1].isdigit())
    print(f"heaptrack: {nanoseconds_per_event(line) - plain:.0f} ns added to each event")


def many_alive() -> None:
    """The cost of a step's event, and that of a live tensor from its making to its release."""
    steps = 2_000_000
    for scene in SCENES:
        for live in (1_000, 30_000, 1_000_000):
            idle, busy = (analyze([EVENTS, scene, str(live), str(count)]) for count in (0, steps))
            each = (busy.cpu_seconds - idle.cpu_seconds) / int(busy.output.split()[0]) * 1e9
            print(
                f"{scene:16} {live:>9,} alive: {each:4.0f} ns of analysis an event, {busy.peak_mib:4.0f} MiB; "
                f"{idle.cpu_seconds:.2f} s to make and release them"
            )


def start_and_finish() -> None:
    print(f"a small C program: {paired([EVENTS, 'views', '8', '1'], 21)[0] * 1e3:.0f} ms added")
    print(f"import torch: {paired([sys.executable, '-c', 'import torch'], 11)[0] * 1e3:.0f} ms added")
    no_host = [sys.executable, "-c", "for i in range(20_000_000): id(i)"]
    print(f"a Python program that uses no host: {paired(no_host, 11)[1]:.3f}x")


def length_and_traces() -> None:
    for workload in WORKLOADS:
        command = [sys.executable, str(ROOT / f"bench/workloads/{workload}.py")]
        short, long = analyze([*command, "0.3"]), analyze([*command, "3"])
        with tempfile.TemporaryDirectory() as folder:
            analyze([*command, "3"], ("--trace", f"{folder}/trace", "--json", f"{folder}/result.json"))
            processes = json.loads(Path(folder, "result.json").read_text())["processes"]
            size = sum(path.stat().st_size for path in Path(folder, "trace").iterdir())
        operations = sum(host["operations"] for process in processes for host in process["hosts"])
        print(
            f"{workload:18}: {short.peak_mib:.0f} MiB, {long.peak_mib:.0f} MiB at ten times the length; "
            f"{long.cpu_seconds / operations * 1e9:.0f} ns of analysis and "
            f"{size / operations:.1f} kept bytes an operation"
        )


def reports() -> None:
    with tempfile.TemporaryDirectory() as folder:
        seed, large = Path(folder, "seed.json"), Path(folder, "large.json")
        seconds_of([STRIDESCOPE, "run", "--json", str(seed), "--", str(ROOT / "build/examples/shift_history")])
        result = json.loads(seed.read_text())
        finding = result["findings"][0]
        result["findings"] = [finding | {"location": finding["location"] | {"line": n}} for n in range(1, 10_001)]
        large.write_text(json.dumps(result))
        reading = min(seconds_of([STRIDESCOPE, "report", str(large)]) for _ in range(3))
        print(f"10,000 findings, read from JSON and shown on the terminal: {reading:.2f} s")
        for option in ("--json", "--html", "--sarif", "--junit"):
            command = [STRIDESCOPE, "report", option, f"{folder}/out", str(large)]
            print(f"{option} adds {min(seconds_of(command) for _ in range(3)) - reading:.2f} s")
        shards = [str(shutil.copy(seed, f"{folder}/{n}.json")) for n in range(1000)]
        print(f"1,000 results merged: {seconds_of([STRIDESCOPE, 'report', *shards]):.2f} s")


def many_findings() -> None:
    body = "".join(f"    a = np.arange(12.0); a[::2] = a[:6] # {line}\n" for line in range(100))
    program = "import numpy as np\n" + "".join(f"def f{n}():\n{body}f{n}()\n" for n in range(1000))
    formats = ("json", "html", "sarif", "junit", "write-baseline", "write-suppressions")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "faulty.py").write_text(program)
        options = ("--fail-on=never", *(f"--{name}={folder}/{name}" for name in formats))
        analyzed = analyze([sys.executable, f"{folder}/faulty.py"], options)
    print(f"100,000 findings in every format: {analyzed.peak_mib:.0f} MiB, {analyzed.cpu_seconds:.1f} s")


def main() -> None:
    parts = [core_events, heaptrack_events, many_alive, start_and_finish, length_and_traces, reports, many_findings]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[part.__name__ for part in parts])
    only = parser.parse_args().only
    for part in parts:
        if only in (None, part.__name__):
            part()


if __name__ == "__main__":
    main()
