"""Plants aliasing bugs in well-known libraries, and counts how many are found.

A mutant is a library with one copy taken out: `x.copy()` becomes `x`, `x = x + y` becomes `x += y`, and the like. It
is a bug if one of the library's own tests then gets a wrong value. It is found if that test, traced, gives an error
that it does not give without the change. The lists of mutants stay in the work folder, and are used again.
"""

import json
import linecache
import sysconfig
from pathlib import Path

from suites import Suite, run_tests


def count_found(suite: Suite, work: Path, stridescope: str, seconds: float) -> tuple[int, int]:
    """Prints each bug that is missed. Returns how many were found, and how many there are."""
    listing, report, log = (work / f"{suite.package}.mutants{part}.json" for part in ("", ".result", ".log"))
    options = ["-p", "field_mutants", f"--mutants={listing}", "--tb=line"]
    if not listing.exists():
        run_tests(suite, work, [], [*options, f"--mutants-of={suite.package}", f"--field-seconds={seconds}"], log)
    # Otherwise all findings would be at the one line of the plug-in that runs a test.
    own = sysconfig.get_path("purelib")
    run_tests(suite, work, [stridescope, "run", "--own", own, "--json", str(report), "--"], options, log)
    bugs = [mutant for mutant in json.loads(listing.read_text()) if mutant["failed"]]
    errors = [set(each["pids"]) for each in json.loads(report.read_text())["findings"] if each["level"] == "error"]
    found = 0
    for bug in bugs:
        if any(bug["pid"] in pids and bug["control_pid"] not in pids for pids in errors):
            found += 1
        else:
            file, line = bug["site"]["file"], bug["site"]["line"]
            print(f"    missed {file.rpartition('site-packages/')[2]}:{line}: {linecache.getline(file, line).strip()}")
    return found, len(bugs)
