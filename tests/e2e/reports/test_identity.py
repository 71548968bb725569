"""What tells findings apart, and whose source they are judged by."""

import shutil
import sys
from pathlib import Path

import pytest
from reporting import finding, frame, result

FIXTURES = Path(__file__).parents[1] / "fixtures"
START = "import numpy as np\n"
SHIFT = "a = np.arange(12.0); a[::2] = a[:6]"
MEANT = "  # stridescope: ignore[overlap] meant"


@pytest.fixture
def run(trace, workspace):
    """run(text, *options) traces the text as main.py, with site-packages/ on its path."""

    def run_text(text, *options):
        path = {"PYTHONPATH": "site-packages", "PYTHONDONTWRITEBYTECODE": "1"}
        return trace(sys.executable, workspace.save("main.py", START + text), options=options, env=path)

    return run_text


def failing(findings, key="location"):
    return [one[key].get("source", "").strip() for one in findings if one["fails"]]


@pytest.mark.parametrize("kind", ["baseline", "suppressions"])
def test_a_new_bug_in_an_installed_package_is_new(run, workspace, kind):
    library = "def old(a):\n    a[::2] = a[:6]\ndef step(a):\n    old(a)\n"
    program = "import mylib\nmylib.step(np.arange(12.0))\n"
    workspace.save("site-packages/mylib/__init__.py", library)
    known = run(program, f"--write-{kind}=known").only()
    assert (known["dependency"], known["inside"]["function"], known["location"]["line"]) == ("mylib", "old", 3)
    assert "in `old` of the dependency mylib" in known["message"]
    assert "ignore[overlap]" in known["fix"] and "--own" in known["fix"]

    workspace.save("site-packages/mylib/__init__.py", f"\n\n{library}    a[::3] = a[:4]\n    a[::4] = a[:3]{MEANT}\n")
    later = run(program, f"--{kind}=known")
    assert (later.status, failing(later.findings, "inside")) == (66, ["a[::3] = a[:4]"])
    assert "the dependency mylib: step at site-packages/mylib/__init__.py:7" in later.stderr
    assert "7 | a[::3] = a[:4]" in later.stderr


def harming(line, source):
    return finding(victim=frame(line, source=source))


@pytest.mark.parametrize("kind", ["baseline", "suppressions"])
def test_an_accepted_write_with_a_new_victim_is_new(workspace, kind):
    workspace.report(result(harming(3, "watched = w.detach()"), identity=2), f"--write-{kind}=known")
    later = result(harming(5, "  watched = w.detach()"), harming(6, "best = net.state_dict()"), identity=2)
    status, judged = workspace.judged(later, f"--{kind}=known")
    assert (status, failing(judged["findings"], "victim")) == (66, ["best = net.state_dict()"])


def test_a_baseline_of_the_first_release_accepts_every_victim(workspace):
    old = workspace.save("old.json", result(finding()))
    assert workspace.report(result(harming(3, "a"), harming(4, "b"), identity=2), "--baseline", old).returncode == 0


@pytest.mark.parametrize("option", ["--baseline=baseline.json", "--suppressions=accepted.supp"])
def test_files_made_by_the_first_release_accept_what_they_did(trace, tmp_path, option):
    shutil.copytree(FIXTURES / "baseline-v1", tmp_path, dirs_exist_ok=True)
    run = trace(sys.executable, "program.py", "new", options=[option], env={"PYTHONPATH": "site-packages"})
    assert len(run.findings) == 6
    assert failing(run.findings) == ["grid[:, 3] = grid[2]"]
    assert run.result.get("gone", []) == run.result.get("unused_suppressions", []) == []


def test_the_most_severe_repeat_gives_the_description(workspace):
    mild = finding(rule="lostwrite", level="warning", message="perhaps", count=2, tests=["a"])
    severe = finding(rule="lostwrite", level="error", message="surely", tests=["b"])
    for shards in [(mild, severe), (severe, mild)]:
        (folded,) = workspace.judged(*map(result, shards))[1]["findings"]
        assert [folded[key] for key in ("level", "message", "count")] == ["error", "surely", 3]
        assert sorted(folded["tests"]) == ["a", "b"]


def test_a_function_that_is_sent_to_a_worker_keeps_its_file(run):
    worker = "import pickle, sys; pickle.load(sys.stdin.buffer)()"
    traced = run(
        f"import cloudpickle, subprocess, sys\ndef work():\n    {SHIFT}{MEANT}\n    {SHIFT}\n"
        f"subprocess.run([sys.executable, '-c', {worker!r}], input=cloudpickle.dumps(work), check=True)\n"
    )
    assert [(one["location"]["file"], one["location"]["line"], one["fails"]) for one in traced.findings] == [
        ("main.py", 4, False),
        ("main.py", 5, True),
    ]


def test_generated_code_without_source_is_told_apart_by_its_line(trace):
    trace(sys.executable, "-c", START + SHIFT, options=["--write-baseline=known"])
    again = [trace(sys.executable, "-c", START + gap + SHIFT, options=["--baseline=known"]) for gap in ("", "\n")]
    assert [run.status for run in again] == [0, 66]


def test_notebook_cells_have_their_source_and_comments_in_a_kept_trace_too(trace, workspace):
    """The cells are named and cached as a Jupyter kernel does it. The first one also loads the host."""
    cells = [START + SHIFT + MEANT, "b = np.arange(12.0)\nb[::3] = b[:4]"]
    kernel = (
        f"import linecache, os\nfor number, cell in enumerate({cells!r}):\n"
        "    name = f'/nowhere/ipykernel_{os.getpid()}/{number}.py'\n"
        "    linecache.cache[name] = (len(cell), None, [line + '\\n' for line in cell.splitlines()], name)\n"
        "    exec(compile(cell, name, 'exec'))\n"
    )
    live = trace(sys.executable, "-c", kernel, options=["--trace=kept"])
    for findings in live.findings, workspace.judged("kept")[1]["findings"]:
        assert [one["location"]["file"] for one in findings] == ["<cell 0>", "<cell 1>"]
        assert failing(findings) == ["b[::3] = b[:4]"]


@pytest.mark.parametrize("imports", ["import numpy, shifting", "import shifting, numpy"])
def test_a_comment_that_is_edited_in_during_the_run_accepts_nothing(trace, workspace, imports):
    workspace.save("shifting.py", "def shift(a):\n    a[::2] = a[:6]\n")
    edit = f"open('shifting.py', 'w').write('def other(a):\\n    a[::3] = a[:4]{MEANT}\\n')"
    program = f"{imports}\nimport time; time.sleep(0.02)\n{edit}\nshifting.shift(numpy.arange(12.0))"
    run = trace(sys.executable, workspace.save("main.py", program))
    assert run.status == 66
    assert failing(run.findings) == ["a[::2] = a[:6]" if imports.endswith("shifting") else ""]


def test_a_comment_still_works_when_its_file_is_edited_or_removed(run):
    traced = run(f"open(__file__, 'w').write('# new')\n{SHIFT}{MEANT}\nimport os; os.remove(__file__)\n{SHIFT}\n")
    assert (len(traced.findings), failing(traced.findings)) == (2, [SHIFT])


def test_reports_and_traces_hold_no_argument_variable_or_distant_source(trace, workspace):
    workspace.save("train.py", f"KEY = 'in-' 'source'\n\n\n\n\n{START}{SHIFT}\n")
    job = workspace.save("job.sh", f'{sys.executable} train.py --token "$TOKEN"')
    formats = [f"--{kind}=out.{kind}" for kind in ("html", "sarif", "junit", "write-baseline", "write-suppressions")]
    run = trace("sh", job, "--key=in-argument", options=[*formats, "--trace=kept", "--all"], env={"TOKEN": "in-env"})
    assert run.status == 66
    dump = workspace.call("dump", "kept")
    assert "train.py" in dump.stdout
    texts = [path.read_text() for pattern in ("out.*", "*.json") for path in workspace.folder.glob(pattern)]
    assert len(texts) == 6
    for text in [*texts, run.stderr, dump.stdout]:
        assert not [secret for secret in ("in-argument", "in-env", "'source'") if secret in text]
