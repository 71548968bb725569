"""The host `ggml`, on the libraries of llama.cpp. STRIDESCOPE_TEST_LLAMA names the folder they are installed in."""

import os
import subprocess
from collections import Counter
from itertools import product
from pathlib import Path

import pytest
from conftest import ROOT
from scenarios import PROGRAMS, assert_as_expected, finding_in

LLAMA = Path(os.environ.get("STRIDESCOPE_TEST_LLAMA", ROOT / ".deps/llama")).absolute()

SHIFT = """
#include <ggml-cpu.h>
#include <string.h>

int shift(int times, int padding)
{
    struct ggml_context *ctx = ggml_init((struct ggml_init_params){.mem_size = 4 << 20});
    struct ggml_tensor *x = ggml_set_zero(ggml_new_tensor_1d(ctx, GGML_TYPE_F32, 9));
    struct ggml_tensor *head = ggml_view_1d(ctx, x, 8, 0);
    struct ggml_tensor *y = ggml_cpy(ctx, head, ggml_view_1d(ctx, x, 8, 4));
    while (padding--)
        y = ggml_sqr(ctx, y);
    struct ggml_cgraph *graph = ggml_new_graph(ctx);
    ggml_build_forward_expand(graph, y);
    while (times--)
        ggml_graph_compute_with_ctx(ctx, graph, 1);
    ggml_free(ctx);
    return 0;
}
"""


@pytest.fixture
def compile_ggml(compile_c):
    libraries = [LLAMA / "lib/libggml-cpu.so", LLAMA / "lib/libggml-base.so"]
    assert libraries[0].exists(), f"there is no llama.cpp in {LLAMA}: run ./dev test, or set STRIDESCOPE_TEST_LLAMA"
    flags = [f"-I{LLAMA}/include", *libraries, f"-Wl,-rpath,{LLAMA}/lib,--allow-shlib-undefined,--as-needed"]
    return lambda source, *more, **named: compile_c(source, *more, *flags, **named)


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-fno-plt"]], ids=["lazy", "bound"])
def test_graphs(trace, compile_ggml, flags):
    source = PROGRAMS / "ggml_graphs.c"
    run = trace(compile_ggml(source, *flags))
    assert_as_expected(run, source)
    assert run.hosts == {"ggml"}
    assert finding_in(run, "scheduled", "overlap")["count"] == 4
    assert {view["itemsize"] for view in finding_in(run, "quantized", "overlap")["views"]} == {34}


def test_destroyed_residuals(trace, compile_ggml):
    source = PROGRAMS / "ggml_residuals.c"
    run = trace(compile_ggml(source))
    assert_as_expected(run, source)
    assert (run.status, {finding["location"]["function"] for finding in run.findings}) == (66, {"faulty"}), run.stderr
    assert [finding["count"] for finding in run.findings if finding["level"] == "error"] == [2, 2]


def test_finding_names_the_lines_that_built_the_node_and_its_views(trace, compile_ggml):
    finding = trace(compile_ggml(SHIFT + "int main(void) { return shift(3, 0); }")).only("overlap")
    assert (finding["operation"], finding["location"]["line"], finding["count"]) == ("ggml_cpy", 10, 3)
    assert [(view["offset"], view["made_at"]["line"]) for view in finding["views"]] == [(4, 10), (0, 9)]


def test_large_graph_that_repeats_is_counted_each_time(trace, compile_ggml):
    assert trace(compile_ggml(SHIFT + "int main(void) { return shift(10, 100); }")).only("overlap")["count"] == 10


def test_ggml_that_is_loaded_later(trace, compile_ggml, compile_c):
    plugin = compile_ggml(SHIFT, "-shared", "-fPIC", name="plugin")
    main = """
    #include <dlfcn.h>
    int main(int argc, char **argv)
    {
        void *plugin = dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL);
        return ((int (*)(int, int))dlsym(plugin, "shift"))(2, 0) || dlclose(plugin);
    }
    """
    run = trace(compile_c(main), plugin)
    assert (run.status, run.only("overlap")["count"]) == (66, 2)


def test_llama_bench_is_clean(trace, compile_ggml):
    generator = compile_ggml(PROGRAMS / "ggml_model.c")
    subprocess.run([generator, "model.gguf"], cwd=generator.parent, check=True)
    options = ["-p", "40", "-n", "32", "-r", "2", "-t", "1", "-fa", "0,1"]
    run = trace(LLAMA / "bin/llama-bench", "-m", "model.gguf", *options)
    assert (run.status, run.findings, run.result["unchecked"], run.hosts) == (0, [], [], {"ggml"}), run.stderr
    # Fewer than the nodes of all tokens, since the graph of one token is checked once.
    assert 1000 < run.result["processes"][0]["hosts"][0]["operations"] < 2 * 2 * 32 * 100


# Operations that read no numbers, or only indices; that run the program's own code; or whose builder aborts.
NOT_TRIED = "NONE VIEW RESHAPE PERMUTE TRANSPOSE ARANGE COUNT_EQUAL CLAMP UNARY GLU FLASH_ATTN_BACK"
NOT_TRIED += " CUSTOM MAP_CUSTOM1 MAP_CUSTOM2 MAP_CUSTOM3"
# ggml's allocator does this by itself, so it must pass.
WORK_IN_PLACE = "ADD SUB MUL DIV SQR SCALE RELU SILU ROPE RMS_NORM SOFT_MAX SILU_BACK DIAG_MASK_INF"


def test_every_operation_against_separate_operands(trace, compile_ggml):
    program = compile_ggml(PROGRAMS / "ggml_differential.c", "-Wno-deprecated-declarations")
    known, trials = set(), []
    for source, shift in product(range(7), (0, 4)):
        run = trace(program, str(source), str(shift))
        assert run.result["exit_status"] == 0, run.stderr[:2000]
        flagged = {finding["location"]["line"] for finding in run.findings if finding["level"] == "error"}
        for line, name, *outcome in map(str.split, run.stdout.splitlines()):
            known.add(name)
            if outcome:
                trials.append((name, source, shift, outcome == ["wrong"], int(line) in flagged))
    print(len({name for name, *_ in trials}), "operations; (wrong, flagged):", Counter(trial[3:] for trial in trials))
    assert known - {name for name, *_ in trials} == set(NOT_TRIED.split())
    assert [trial[:3] for trial in trials if trial[3:] == (True, False)] == []
    assert [
        name for name, _, shift, _, is_flagged in trials if name in WORK_IN_PLACE.split() and is_flagged and not shift
    ] == []
    assert ("RMS_NORM_BACK", 0, 0, True, True) in trials
