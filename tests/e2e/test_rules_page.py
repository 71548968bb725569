"""The examples in docs/rules.md give the findings shown there, and their fixes give none."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/rules.md").read_text()
EXAMPLES = re.findall(
    r"^## (\w+)\n\n```diff\n(.*?)```\n\n```text\n(.*?)```",
    PAGE,
    re.DOTALL | re.MULTILINE,
)
RUNNER = """
import copy, io, runpy, sys, threading, stridescope, torch
for path in sys.argv[1:]:
    runpy.run_path(path, dict(copy=copy, io=io, threading=threading, stridescope=stridescope, torch=torch))
"""


def version(diff, dropped):
    return "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] != dropped)


def test_every_rule_has_a_true_example(trace, tmp_path):
    for rule, diff, _ in EXAMPLES:
        (tmp_path / f"{rule}.py").write_text(version(diff, "+"))
        (tmp_path / f"fixed_{rule}.py").write_text(version(diff, "-"))
    files = sorted(path.name for path in tmp_path.glob("*.py"))
    run = trace(sys.executable, "-c", RUNNER, *files, options=["--all"], env={"PYTHONPATH": ROOT / "python"})

    assert len(EXAMPLES) == 13
    found = {(finding["rule"], finding["location"]["file"]) for finding in run.findings if finding["likelihood"] >= 50}
    assert found == {(rule, f"{rule}.py") for rule, _, _ in EXAMPLES}
    printed = run.stderr.replace("\N{NO-BREAK SPACE}", " ").splitlines()
    assert [line for _, _, shown in EXAMPLES for line in shown.splitlines() if line not in printed] == []
