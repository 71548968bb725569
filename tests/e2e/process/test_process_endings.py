"""However a run ends, and whatever runs out, the program is unharmed and nothing is lost in silence."""

import fcntl
import os
import pty
import shutil
import signal
import stat
import subprocess
import sys
import termios
from contextlib import contextmanager

import pytest
from processes import ON_SMALL_DISK, PATIENCE_SECONDS, gaps, hazards


@pytest.mark.parametrize(("way", "status"), [("kill", 137), ("segfault", 139), ("abort", 134), ("3", 3), ("0", 66)])
def test_the_last_operation_survives_any_end(stage, scenes, way, status):
    done, result = stage.live(scenes, "end", way)
    assert (done.returncode, hazards(result), gaps(result)) == (status, 1, "")


def test_and_under_a_plain_preload(stage, scenes):
    done, result = stage.stored(scenes, "end", "kill")
    assert (done.returncode, hazards(result), gaps(result)) == (-signal.SIGKILL, 1, "")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_us_goes_to_the_program_and_the_report_is_written(stage, scenes, number):
    with stage.started("env", "--default-signal", *stage.traced(scenes, "pause")) as run:
        run.send_signal(number)
        assert run.wait(PATIENCE_SECONDS) == 128 + number
    assert hazards(stage.result()) == 1
    assert not list(stage.scratch.iterdir())


@pytest.mark.parametrize("receivers", ["us", "group", "us, then group"])
def test_a_signal_reaches_the_program_once(stage, scenes, receivers):
    with stage.started("setsid", *stage.traced(scenes, "count_signals", str(signal.SIGTERM.value))) as run:
        if "us" in receivers:
            run.terminate()
        if "group" in receivers:
            os.killpg(run.pid, signal.SIGTERM)
        assert run.wait(PATIENCE_SECONDS) == 101


@contextmanager
def on_terminal(stage, command):
    """A process that leads a session on a new terminal, once it has said that it is ready; and the keyboard."""
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": subprocess.DEVNULL}
    session = {"start_new_session": True, "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)}
    with (
        subprocess.Popen(command, cwd=stage.folder, env=stage.env, **streams, **session) as process,
        open(ours, "r+b", buffering=0) as terminal,
    ):
        os.close(theirs)
        assert terminal.readline() == b"ready\r\n"
        yield process, terminal


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP], ids=["ctrl-c", "hang-up"])
def test_the_terminals_signals_reach_the_program_once(stage, scenes, number):
    with on_terminal(stage, stage.traced(scenes, "count_signals", str(number.value))) as (run, terminal):
        terminal.write(b"\x03") if number == signal.SIGINT else terminal.close()
        assert run.wait(PATIENCE_SECONDS) == 101
    assert hazards(stage.result()) == 1


def test_the_program_reads_from_the_terminal(stage, scenes):
    with on_terminal(stage, stage.traced(scenes, "pause")) as (run, terminal):
        terminal.write(b"\n")
        assert run.wait(PATIENCE_SECONDS) == 66


def test_the_program_inherits_what_it_would_have_without_us(stage):
    script = "grep -E '^(Sig(Blk|Ign)|Umask)' /proc/self/status; ulimit -a; ls /proc/self/fd; cat; echo err >&2"
    setting = ["env", "--ignore-signal=PIPE,HUP", "--block-signal=USR1", "prlimit", "--nofile=100:"]
    plain = stage.call(*setting, "bash", "-c", script, input="in")
    traced = stage.call(*setting, *stage.traced("bash", "-c", script), input="in")
    assert traced.stdout == plain.stdout
    assert traced.stderr.startswith("err\n")


def test_errno_is_kept(play, scenes):
    assert play(scenes, "keep_errno")[0].stdout == "done\n"


def test_closed_descriptors_and_a_changed_folder(play, scenes):
    done, result = play(scenes, "close_descriptors_and_move")
    assert (done.stdout, hazards(result), gaps(result)) == ("done\n", 2, "")


def test_closed_standard_streams(stage, scenes):
    done = stage.call("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", *stage.traced(scenes, "hazard"))
    assert (done.returncode, hazards(stage.result())) == (66, 1)


def test_the_program_outlives_the_analyzer_and_the_next_run_clears_up(stage, scenes):
    with stage.started(*stage.traced(scenes, "pause")) as run:
        run.kill()
        run.wait()
        assert run.communicate("\n", timeout=PATIENCE_SECONDS)[0] == "done\n"
    assert len(list(stage.scratch.iterdir())) == 1
    bystander = stage.scratch / "stridescope-source"
    (bystander / "analyzer").mkdir(parents=True)
    bystander.chmod(0o700)
    stage.live(scenes, "clean")
    assert list(stage.scratch.iterdir()) == [bystander]


def test_two_runs_do_not_meet_and_their_files_are_private(stage, scenes):
    with stage.started(*stage.traced(scenes, "pause", result="first.json")) as first:
        modes = {stat.filemode(path.stat().st_mode)[4:] for path in stage.scratch.rglob("*") if not path.is_socket()}
        assert modes == {"------"}
        assert stage.live(scenes, "clean")[0].returncode == 0
        first.communicate("\n", timeout=PATIENCE_SECONDS)
    assert (hazards(stage.result("first.json")), gaps(stage.result("first.json"))) == (2, "")
    assert not list(stage.scratch.iterdir())


def test_a_scratch_folder_that_is_removed_leaves_no_verdict(stage, scenes):
    with stage.started(*stage.traced(scenes, "pause")) as run:
        shutil.rmtree(stage.scratch)
        assert run.communicate("\n", timeout=PATIENCE_SECONDS)[0] == "done\n"
    assert "scratch folder was removed" in gaps(stage.result())


@pytest.mark.parametrize("limit", ["descriptors", "file size"])
def test_a_child_that_meets_a_limit_runs_on_and_leaves_no_verdict(play, scenes, limit):
    done, result = play(scenes, "limited_child", limit)
    assert (done.stdout, result["verdict"]["outcome"]) == ("done\n", "none")


def test_a_full_scratch_disk(stage, scenes):
    done = stage.call(*ON_SMALL_DISK, "scratch", "1m", *stage.traced(scenes, "long_work"))
    assert (done.returncode, done.stdout) == (69, "done\n")
    assert "may be full" in gaps(stage.result())


@pytest.mark.parametrize("size", ["4k", "1m"])
def test_a_full_disk_under_a_plain_preload(stage, scenes, size):
    (stage.folder / "trace").mkdir()
    then_report = ["sh", "-c", '"$@" && "$0" report trace', stage.stridescope]
    done = stage.call(*ON_SMALL_DISK, "trace", size, *then_report, *stage.preloaded(scenes, "long_work"))
    assert (done.returncode, done.stdout) == (69, "done\n")
    assert "is incomplete" in done.stderr


def test_a_full_disk_under_a_kept_trace(stage, scenes):
    (stage.folder / "kept").mkdir()
    run = [stage.stridescope, "run", "--trace", "kept", scenes, "many_processes", "3"]
    done = stage.call(*ON_SMALL_DISK, "kept", "4k", *run)
    assert (done.returncode, done.stdout) == (66, "done\n")
    assert "No space left on device" in done.stderr


def test_a_handler_that_jumps_out_of_the_tracer_does_not_hang_the_program(stage, scenes):
    with stage.started(*stage.traced(scenes, "jump_out_of_tracer")) as run:
        run.send_signal(signal.SIGSTOP)
        print(file=run.stdin, flush=True)
        assert run.stdout.readline() == "ready\n"
        run.send_signal(signal.SIGCONT)
        assert run.communicate("\n", timeout=PATIENCE_SECONDS)[0] == "done\n"
    assert run.returncode == 69
    assert "left an event unfinished" in gaps(stage.result())


def test_locks_may_be_used_while_python_is_torn_down(trace):
    script = """
import sys, threading, numpy
class Late:
    def __del__(self, lock=threading.RLock()):
        with lock:
            lock.acquire(), lock.release()
thread = threading.Thread(target=numpy.ones(3).sum)
thread.start(), thread.join()
sys.late = Late()
sys.late.cycle = sys.late
"""
    assert trace(sys.executable, "-c", script).status == 0
