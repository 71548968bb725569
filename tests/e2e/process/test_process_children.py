"""Every descendant of the command is traced, or is said not to be."""

import os
import shutil

import pytest
from processes import gaps, hazards, wait_until

EXECS = ["execl", "execle", "execlp", "execv", "execve", "execveat", "execvp", "execvpe", "fexecve"]
ANNOTATED = "#include <stridescope/annotate.h>\nint main(void) { return stridescope_active(); }"


def unchecked(result):
    return "\n".join(entry["message"] for entry in result["unchecked"])


@pytest.mark.parametrize("way", [*EXECS, "vfork", "posix_spawn", "posix_spawnp", "system", "popen"])
def test_a_child_without_an_environment_is_traced(stage, scenes, way):
    done, result = stage.live(scenes, "start_without_environment", way)
    assert (done.returncode, hazards(result), gaps(result)) == (66, 3, ""), done.stderr
    assert ("it's sh" in done.stdout) == (way == "system")


@pytest.mark.parametrize("way", ["execvpe", "system"])
def test_and_under_a_plain_preload(stage, scenes, way):
    done, result = stage.stored(scenes, "start_without_environment", way)
    assert (done.returncode, hazards(result), gaps(result)) == (0, 3, ""), done.stderr


def test_exec_from_a_thread_starts_a_second_stream_for_one_pid(play, scenes):
    _, result = play(scenes, "exec_from_thread", "execv")
    first, second = result["processes"]
    assert (first["pid"], hazards(result), gaps(result)) == (second["pid"], 2, "")


def test_an_exec_that_fails_keeps_its_errno(stage, scenes):
    assert stage.live(scenes, "failed_exec")[0].returncode == 0


def test_thousands_of_short_processes(stage, scenes):
    _, result = stage.live(scenes, "many_processes", "2000")
    assert (hazards(result), len(result["processes"]), gaps(result)) == (2000, 2000, "")
    assert not list(stage.scratch.iterdir())


def test_a_daemon_that_soon_ends_is_waited_for(stage, scenes):
    done, result = stage.live(scenes, "daemon", "no-such-file")
    assert (done.returncode, hazards(result), gaps(result)) == (66, 1, "")


def test_a_daemon_that_lives_on_is_incomplete_and_unharmed(stage, scenes):
    (stage.folder / "stay").touch()
    _, result = stage.live(scenes, "daemon", "stay")
    (stage.folder / "stay").unlink()
    assert hazards(result) == 1
    assert "still running" in gaps(result)
    wait_until((stage.folder / "daemon-finished").exists)


def test_a_process_that_is_left_behind_is_named_if_it_may_yet_use_tensors(stage, scenes):
    reader, writer = os.pipe()
    script = 'exec 3<&0 >/dev/null 2>&1; cat <&3 & (read line <&3; :) & "$0" clean'
    done, result = stage.live("sh", "-c", script, scenes, stdin=reader)
    os.close(reader)
    os.close(writer)
    assert (done.returncode, unchecked(result)) == (69, "sh was left running, and what it does later is not checked")


def test_children_that_the_shell_started_for_us_are_not_the_commands(stage, scenes):
    done = stage.call("bash", "-c", 'exec "$@" 2> >(cat >&2)', "bash", *stage.traced(scenes, "clean"))
    assert (done.returncode, stage.result()["unchecked"]) == (0, [])


def test_a_nested_run_takes_its_own_processes(stage, scenes):
    inner = stage.traced(scenes, "hazard", result="inner.json")
    done, outer = stage.live("sh", "-c", '"$@"; echo $?; "$0" clean', scenes, *inner)
    assert (done.returncode, done.stdout.split()) == (0, ["done", "66", "done"])
    assert (hazards(stage.result("inner.json")), hazards(outer), len(outer["processes"])) == (1, 0, 1)


def test_a_static_child_with_tensors_leaves_no_verdict(play, stage, scenes, core_flags):
    (stage.folder / "child.c").write_text(ANNOTATED)
    includes = [flag for flag in core_flags if flag.startswith("-I")]
    assert stage.call("cc", "-static", "child.c", "-o", "child", *includes).returncode == 0
    _, result = play("sh", "-c", 'PATH=.:$PATH env child; "$0" clean', scenes)
    assert gaps(result) == "./child ran without the tracer: it is statically linked"


def test_a_static_launcher_needs_no_acceptance_since_its_children_are_traced(stage, scenes):
    (stage.folder / "launch.c").write_text("#include <unistd.h>\nint main(int n, char **v) { execv(v[1], v + 1); }")
    assert stage.call("cc", "-static-pie", "launch.c", "-o", "launch").returncode == 0
    done = stage.call(stage.stridescope, "run", "--trace", "kept", "./launch", scenes, "clean")
    assert done.returncode == 0
    assert (stage.report("kept").returncode, unchecked(stage.result())) == (0, "")


def test_the_c_librarys_own_static_tools_are_not_worth_a_word(stage, scenes):
    done, result = stage.live("sh", "-c", '/sbin/ldconfig -p && ldd "$0" && "$0" clean', scenes)
    assert (done.returncode, result["unchecked"]) == (0, [])


def test_a_setgid_child_is_named(stage, scenes):
    """chage belongs to Debian's base system, and runs in the group `shadow`."""
    done, result = stage.live("sh", "-c", '"$1" --help; "$0" clean', scenes, shutil.which("chage"))
    assert done.returncode == 69
    assert "chage ran without the tracer: it gains privileges" in unchecked(result)


def test_a_child_that_cannot_reach_the_scratch_folder_leaves_no_verdict(stage, scenes):
    done, result = stage.live(scenes, "sandbox")
    assert (done.returncode, done.stdout) == (69, "done\n")
    assert "could not reach the scratch folder" in gaps(result)
