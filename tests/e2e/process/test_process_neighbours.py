"""The tracer beside other tools, libraries and loaders' habits."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from processes import SCENE_FLAGS, gaps, hazards
from scenarios import PROGRAMS, assert_as_expected

EXPORTS = {
    *["stridescope_tracer_v1", "stridescope_mark_object_v1", "_ZN3c1011initLoggingEv", "__asan_default_options"],
    *["__gmon_start__", "stridescope_eigen_v1", "stridescope_stream_tracer_v1"],
    *["execl", "execle", "execlp", "execv", "execve", "execveat", "execvp", "execvpe", "fexecve"],
    *["dlclose", "popen", "posix_spawn", "posix_spawnp", "system"],
}
THREAD_SCENES = [PROGRAMS / "scene_main.c", PROGRAMS / "scene_threads.c", *SCENE_FLAGS]
USE_AFTER_FREE = """
#include <stdlib.h>
%s
int main(void) { char *volatile bytes = malloc(1); free(bytes); return *bytes; }
"""
OWN_DEFAULTS = 'const char *__asan_default_options(void) { return "exitcode=23"; }'
PLUGIN = """
#include <stridescope/annotate.h>
static const struct stridescope_host host = {"plugin", "1"};
void enter(void)
{
    static int data[4];
    struct stridescope_view view = {.storage = {.data = data, 16}, .layout = {0, 4, 1, (int64_t[]){4}, (int64_t[]){0}}};
    stridescope_operation(&host, "%s", 0, &(struct stridescope_operand){"out", STRIDESCOPE_WRITE, view}, 1);
}
"""
PLUGIN_USER = """
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW), (*enter)(void) = dlsym(plugin, "enter");
        printf("%p\\n", enter);
        enter();
        if (dlerror() || dlclose(plugin))
            return 1;
    }
}
"""


def test_the_tracers_exports_and_needed_libraries(stage):
    symbols = stage.call("nm", "--dynamic", "--defined-only", "--just-symbols", stage.tracer).stdout
    assert set(symbols.split()) == EXPORTS
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", stage.call("readelf", "--dynamic", stage.tracer).stdout)
    assert set(needed) - {"ld-linux-x86-64.so.2"} == {"libc.so.6"}


@pytest.mark.parametrize(
    "build",
    ["gcc -fsanitize=address", "clang -fsanitize=address", "gcc -fno-pie -no-pie"],
)
def test_a_program_runs_as_it_was_built(stage, compile_c, build):
    compiler, *flags = build.split()
    program = compile_c(*THREAD_SCENES, *flags, compiler=compiler)
    for done, result in [stage.live(program, "share_under_lock"), stage.stored(program, "share_under_lock")]:
        assert (done.stdout, hazards(result), bool(gaps(result))) == ("done\n", 1, compiler == "clang"), done.stderr
        assert [entry["kind"] for entry in result["unchecked"]] == ["threads"] * (compiler == "clang")


def test_one_thread_under_a_static_sanitizer_needs_no_acceptance(stage, compile_c):
    source = "#include <stridescope/core.h>\nint main(void) { ss_zeros(SS_INT32, SS_DIMS(2)); }"
    program = compile_c(source, "-fsanitize=address", compiler="clang")
    done, result = stage.live(program, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert (done.returncode, result["unchecked"]) == (0, []), done.stderr


@pytest.mark.parametrize(("defaults", "options"), [(OWN_DEFAULTS, "ASAN_OPTIONS"), ("", "NESTED_OPTIONS")])
def test_address_sanitizer_keeps_its_options_and_still_finds_its_bugs(stage, compile_c, defaults, options):
    program = compile_c(USE_AFTER_FREE % defaults, "-fsanitize=address", compiler="gcc")
    script = 'ASAN_OPTIONS=${NESTED_OPTIONS:-$ASAN_OPTIONS} "$0"'
    done, _ = stage.live("sh", "-c", script, program, env={options: "exitcode=24:symbolize=0"})
    assert (done.returncode, "heap-use-after-free" in done.stderr) == (24, True), done.stderr


def test_beside_jemalloc_in_an_existing_preload(stage, scenes):
    script = 'grep -c jemalloc /proc/self/maps && "$0" fork_among_threads'
    done, result = stage.live("sh", "-c", script, scenes, env={"LD_PRELOAD": "libjemalloc.so.2"})
    assert (done.returncode, hazards(result), gaps(result)) == (66, 20, "")


def test_plugins_are_found_by_runpath_and_told_apart_at_one_address(stage, compile_c):
    (stage.folder / "plugins").mkdir()
    for name in ["one", "two"]:
        compile_c(PLUGIN % name, "-shared", "-fPIC", name=f"plugins/{name}")
    program = compile_c(PLUGIN_USER, "-Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins")
    done, result = stage.live(program, "one", "one", "two")
    assert done.returncode == 66
    assert len(set(done.stdout.split()[1:])) == 1
    assert {finding["operation"]: finding["count"] for finding in result["findings"]} == {"one": 2, "two": 1}
    files = {finding["operation"]: finding["stack"][1]["file"] for finding in result["findings"]}
    assert files == {"one": "plugins/one.c", "two": "plugins/two.c"}


def test_halt_stops_in_gdb_before_the_write(stage, scenes):
    steps = ["run", "backtrace", "frame function scene_show_write", "print values[1]", "continue"]
    gdb = ["gdb", "-nx", "-batch", "-iex=set debuginfod enabled off", *(f"-ex={step}" for step in steps)]
    done = stage.call(stage.stridescope, "run", "--halt", "--", *gdb, "--args", scenes, "show_write")
    assert done.returncode == 66, done.stderr
    assert re.search(r"SIGTRAP.* ss_copy .*\$1 = 1\n0\ndone\n", done.stdout, re.DOTALL), done.stdout


def test_an_install_path_with_spaces(stage, scenes):
    prefix, moved = stage.stridescope.parents[1], stage.folder / "my tools: new"
    for path in [stage.stridescope, Path(stage.tracer)]:
        (moved / path.relative_to(prefix)).parent.mkdir(parents=True)
        shutil.copy(path, moved / path.relative_to(prefix))
    stage.stridescope = moved / stage.stridescope.relative_to(prefix)
    stage.tracer = stage.call(stage.stridescope, "preload", env={"XDG_CACHE_HOME": stage.folder}).stdout.strip()
    for play in [stage.live, stage.stored]:
        assert hazards(play(scenes, "start_without_environment", "system")[1]) == 3


def test_beside_the_profiler_and_a_dispatch_mode(stage, trace, torch_python):
    program = PROGRAMS / "torch_neighbours.py"
    run = trace(torch_python, program)
    assert_as_expected(run, program)
    assert run.stdout == stage.call(torch_python, program).stdout


def test_numpy_in_a_subinterpreter(trace):
    """A hook that asked for the GIL there would wait for itself."""
    inner = "import numpy\na = numpy.ones(12)\ndef bump(x): x += 1\nbump(a); a[::2] = a[:6]"
    program = f"import signal, _testcapi; signal.alarm(60); assert _testcapi.run_in_subinterp({inner!r}) == 0"
    run = trace(sys.executable, "-c", program)
    assert (run.result["exit_status"], run.rules) == (0, ["overlap"])
