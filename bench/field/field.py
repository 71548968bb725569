"""Traces well-known libraries' own tests, and prints the findings and the slowdown for each.

Run it with the Python that has requirements.txt. Each suite runs traced for a limited time, and then the same tests run
untraced. The reports stay in the work folder.
"""

import argparse
import collections
import json
import re
import statistics
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mutants import count_found
from suites import HERE, SUITES, Suite, run_tests

ROOT = HERE.parents[1]
FINDINGS = 66


def run(suite: Suite, work: Path, name: str, prefix: list[str], limit: str) -> tuple[dict[str, str], float]:
    """Returns each test's outcome, and the seconds that the whole command took."""
    log = work / f"{suite.package}.{name}.json"
    started = time.monotonic()
    run_tests(suite, work, prefix, [limit], log)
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
    parser.add_argument("--mutants", action="store_true", help="plant bugs instead, and count how many are found")
    args = parser.parse_args()
    known = {suite.package for suite in SUITES}
    if unknown := set(args.packages) - known:
        parser.error(f"no suite for {', '.join(sorted(unknown))}; there are {', '.join(sorted(known))}")
    work = args.work.resolve()
    work.mkdir(parents=True, exist_ok=True)

    suites = [suite for suite in SUITES if not args.packages or suite.package in args.packages]
    if args.mutants:
        for suite in suites:
            found, planted = count_found(suite, work, args.stridescope, args.seconds)
            print(f"{suite.package} {version(suite.package)}: {found} of {planted} planted bugs found", flush=True)
        return
    if not args.packages:
        check_examples(args.stridescope)
    slowdowns = []
    for suite in suites:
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
