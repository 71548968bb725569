"""Traces well-known libraries' own tests, and prints the findings and the slowdown for each.

Run it with the Python that has requirements.txt. Each suite runs traced for a limited time, and then the same tests run
untraced. The reports stay in the work folder.
"""

import argparse
import collections
import json
import os
import re
import statistics
import subprocess
import sys
import tarfile
import time
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
FINDINGS = 66


@dataclass(frozen=True)
class Suite:
    package: str
    tests: str  # modules of the installed package, or files in its source distribution
    is_kept_aside: bool = False  # the rules were not tuned on it


def within(package: str, modules: str) -> str:
    return " ".join(f"{package}.{module}" for module in modules.split())


SUITES = [
    Suite(
        "scipy", within("scipy", "signal cluster interpolate ndimage integrate optimize spatial linalg sparse stats")
    ),
    Suite("scikit-learn", "sklearn"),
    Suite("statsmodels", "statsmodels"),
    Suite("pandas", within("pandas.tests", "frame.methods series arrays.masked copy_view reshape window internals")),
    Suite("scikit-image", "skimage"),
    Suite("numpy", within("numpy", "lib ma linalg polynomial random fft")),
    Suite("astropy", within("astropy", "stats modeling convolution nddata table timeseries visualization")),
    Suite("xarray", within("xarray.tests", "test_variable test_dataarray test_missing test_rolling test_computation")),
    Suite("control", "control"),
    Suite("pyamg", "pyamg"),
    Suite("PyWavelets", "pywt"),
    Suite("tensorly", "tensorly"),
    Suite("imbalanced-learn", "imblearn"),
    Suite("networkx", within("networkx", "linalg algorithms.centrality algorithms.link_analysis")),
    Suite(
        "timm",
        "tests/test_layers.py tests/test_layers_drop.py tests/test_optim.py tests/test_utils.py tests/test_data.py",
    ),
    Suite("stable-baselines3", "tests/test_buffers.py tests/test_vec_normalize.py tests/test_gae.py tests/test_her.py"),
    Suite("nibabel", "nibabel", True),
    Suite("hmmlearn", "hmmlearn", True),
    Suite("skorch", "skorch", True),
    Suite("opacus", "opacus.tests", True),
    Suite("pingouin", "tests/", True),
    Suite("e3nn", "tests/", True),
    Suite("linear_operator", "test/", True),
    Suite("pytorch_optimizer", "tests/", True),
]


def source_tests(package: str, work: Path) -> Path:
    """A folder with only the tests of the source distribution, so that they import the installed package."""
    folder = work / "sources" / package
    if not any(folder.glob("test*")):
        download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", package, "-d", folder]
        subprocess.run([*map(str, download), f"{package}=={version(package)}"], check=True)
        with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
            for member in archive:
                member.name = member.name.partition("/")[2]
                if member.name.startswith("test"):
                    archive.extract(member, folder, filter="data")
    return folder


def run(suite: Suite, work: Path, name: str, prefix: list[str], limit: str) -> tuple[dict[str, str], float]:
    """Returns each test's outcome, and the seconds that the whole command took."""
    is_installed = "/" not in suite.tests
    folder = work if is_installed else source_tests(suite.package, work)
    log = work / f"{suite.package}.{name}.json"
    command = [*prefix, sys.executable, "-m", "pytest", "-q", "--tb=no", "-c", os.devnull, "--rootdir", str(folder)]
    command += ["-p", "field_selection", "-p", "no:cacheprovider", "--timeout=30", "--continue-on-collection-errors"]
    command += [limit, f"--field-log={log}", *(["--pyargs"] if is_installed else []), *suite.tests.split()]
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    env = os.environ | threads | {"PYTHONPATH": str(HERE), "MPLBACKEND": "agg", "HF_HUB_OFFLINE": "1"}
    started = time.monotonic()
    with log.with_suffix(".txt").open("w") as output:
        subprocess.run(command, cwd=folder, env=env, stdout=output, stderr=subprocess.STDOUT, check=False)
    return json.loads(log.read_text())["outcomes"], time.monotonic() - started


def print_findings(result: dict[str, Any]) -> None:
    for finding in result["findings"]:
        if finding["level"] != "note":
            frame = finding["stack"][0] if finding["stack"] else finding["location"]
            place = f"{frame.get('file', '?').rpartition('site-packages/')[2]}:{frame.get('line', '?')}"
            print(f"    {place}: {finding['level']}: {finding['message']} [{finding['rule']}]")
    for place in result["unchecked"]:
        print(f"    unchecked: {place['message']}")


def check_examples(stridescope: str) -> None:
    """Each bug that the manual lists must still be found."""
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/field.md").read_text(), re.DOTALL):
        command = [stridescope, "run", "--", sys.executable, "-c", example]
        if subprocess.run(command, capture_output=True, check=False).returncode != FINDINGS:
            sys.exit(f"this example of docs/field.md no longer fails:\n{example}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", nargs="*", help="default: all")
    parser.add_argument("--stridescope", default=str(ROOT / "build/cli/stridescope"))
    parser.add_argument("--work", type=Path, default=ROOT / "build/field")
    parser.add_argument("--seconds", type=float, default=120, help="for the tests of each suite")
    parser.add_argument("--findings-only", action="store_true", help="leave out the untraced runs")
    args = parser.parse_args()
    known = {suite.package for suite in SUITES}
    if unknown := set(args.packages) - known:
        parser.error(f"no suite for {', '.join(sorted(unknown))}; there are {', '.join(sorted(known))}")
    work = args.work.resolve()
    work.mkdir(parents=True, exist_ok=True)

    if not args.packages:
        check_examples(args.stridescope)
    slowdowns = []
    for suite in SUITES:
        if args.packages and suite.package not in args.packages:
            continue
        report = work / f"{suite.package}.json"
        prefix = [args.stridescope, "run", "--json", str(report), "--"]
        traced, traced_seconds = run(suite, work, "traced", prefix, f"--field-seconds={args.seconds}")
        if not traced:
            sys.exit(f"no test of {suite.package} ran: see {work / suite.package}.traced.txt")
        result = json.loads(report.read_text())
        levels = collections.Counter(finding["level"] for finding in result["findings"])
        line = f"{suite.package} {version(suite.package)}{' (kept aside)' if suite.is_kept_aside else ''}: "
        line += f"{len(traced)} tests, {levels['error']} errors, {levels['warning']} warnings"
        if not args.findings_only:
            plain, plain_seconds = run(suite, work, "plain", [], f"--field-tests={len(traced)}")
            slowdowns.append(traced_seconds / plain_seconds)
            changed = sum(outcome != plain.get(test) for test, outcome in traced.items())
            line += f", {slowdowns[-1]:.2f}x, {changed} outcomes differ"
        print(line)
        print_findings(result)
        sys.stdout.flush()
    if slowdowns:
        print(f"slowdown: median {statistics.median(slowdowns):.2f}x, most {max(slowdowns):.2f}x")


if __name__ == "__main__":
    main()
