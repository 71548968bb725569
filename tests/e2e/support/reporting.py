"""Builders of JSON results, and a way to run `stridescope report` on them."""

import json
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[3]
SHIFT = "history[:, 1:] = history[:, :-1]"


def frame(line=12, file="train.py", function="shift", own=True, **more):
    return {"file": file, "line": line, "function": function, "own": own, **more}


def view(role, name, offset, line):
    layout = {"dtype": "float32", "offset": offset, "itemsize": 4, "sizes": [3, 3], "strides": [16, 4]}
    made_at = frame(line, source=f"    {name} = history[...]")
    return {"role": role, "name": name, **layout, "storage": 0, "made_by": "aten::slice", "made_at": made_at}


def finding(line=12, file="train.py", function="shift", source=f"    {SHIFT}", **changes):
    return {
        "rule": "overlap",
        "level": "error",
        "message": "aten::copy_ writes bytes that it also reads",
        "operation": "aten::copy_",
        "count": 1,
        "likelihood": 100,
        "fingerprint": "",
        "location": frame(line, file, function, source=source),
        "stack": [frame(line, file, function)],
        "tests": [],
        "pids": [41],
        "ranks": [],
        "views": [view("write", "self", 4, 10), view("read", "src", 0, 11)],
        "storages": [{"start": 0, "bytes": 48, "device": "cpu", "made_by": "aten::zeros", "made_at": frame(3)}],
        "witness": {
            "byte": 4,
            "elements": [{"view": 0, "index": [0, 0]}, {"view": 1, "index": [0, 1]}],
            "text": "element [0, 0] of self is element [0, 1] of src",
        },
        "story": [],
        "fix": "Use `src.clone()`.",
    } | changes


def note(line, likelihood):
    return finding(line, rule="clobber", level="note", likelihood=likelihood, message=f"likely {likelihood}")


def process(operations=912, **changes):
    hosts = [{"name": "pytorch", "version": "2.13.0", "operations": operations}]
    return {"pid": 41, "complete": True, "hosts": hosts, "storages": 7, "views": 30} | changes


def result(*findings, **changes):
    return {"schema": 1, "processes": [process()], "findings": list(findings), "unchecked": []} | changes


@cache
def schema_validator():
    schema = json.loads((ROOT / "docs/result.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@dataclass
class Workspace:
    """A folder in which to call the command."""

    stridescope: Path
    folder: Path

    def save(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return name

    def load(self, name):
        """A result that the command wrote, which must agree with the schema."""
        document = json.loads((self.folder / name).read_text())
        schema_validator().validate(document)
        return document

    def call(self, *arguments, env=None, cwd=".", **more):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | more
        command = [self.stridescope, *arguments]
        env = os.environ | (env or {})
        return subprocess.run(
            command, cwd=self.folder / cwd, env=env, encoding="utf-8", timeout=120, check=False, **streams
        )

    def report(self, *arguments, **more):
        """Arguments that are results are saved, and passed by name."""
        words = [self.save(f"input{n}.json", a) if isinstance(a, dict) else a for n, a in enumerate(arguments)]
        return self.call("report", *words, **more)

    def judged(self, *arguments):
        """The exit status and the JSON result of a report."""
        done = self.report(*arguments, "--json", "judged.json")
        assert done.returncode in (0, 66, 69), done.stderr
        return done.returncode, self.load("judged.json")
