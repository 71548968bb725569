#include "tracer/hosts/pytorch/compiled_regions.h"

#include <limits.h>

#include "tracer/hosts/compiled/arguments.h"
#include "tracer/hosts/pytorch/abi.h"
#include "tracer/python/stack.h"

#define LABEL "Torch-Compiled Region"

/* Deeper regions count as part of the last. */
enum { MAX_DEPTH = 16, ANSWERS = 256 };

static __thread int depth;
static __thread struct region {
    const char *record;
    uint64_t stack;
} regions[MAX_DEPTH];

static uint64_t stack_of_caller(void)
{
    const void *frame = python_frame(python_thread());
    while (frame && (python_is_shim(frame) || python_frame_is_in(frame, "/torch/_dynamo/eval_frame.py")))
        frame = python_caller(frame);
    return python_stack_from(frame);
}

void compiled_regions_enter(const char *record)
{
    if (depth < MAX_DEPTH && strncmp(torch.record_name(record), LABEL, strlen(LABEL)) == 0)
        regions[depth++] = (struct region){record, stack_of_caller()};
}

void compiled_regions_leave(const char *record)
{
    depth -= depth && regions[depth - 1].record == record;
}

enum origin { BY_PROGRAM, BY_PYTORCH, BY_COMPILER };

static enum origin origin_of(const void *frame)
{
    static _Atomic uint64_t answers[ANSWERS]; /* a key, with the origin in its low bits */
    uint64_t key = python_frame_key(frame) << 2, answer = answers[(key >> 3) % ANSWERS];
    if ((answer & ~UINT64_C(3)) == key)
        return answer & 3;
    char file[PATH_MAX];
    python_copy_string(FIELD(void *, python_code(frame), python_layout.code_file), file, sizeof file);
    enum origin origin = strncmp(file, "<eval_with_key>", strlen("<eval_with_key>")) == 0 ||
                                 strstr(file, "/torch/_functorch/_aot_autograd/")
                             ? BY_COMPILER
                         : *file == '<' || strstr(file, "/torch/") ? BY_PYTORCH
                                                                   : BY_PROGRAM;
    answers[(key >> 3) % ANSWERS] = key | origin;
    return origin;
}

/* Between two graphs a region runs the program's own code, which keeps its lines. */
static OUT_OF_LINE bool is_run_by_graph(const void *frame)
{
    for (; frame; frame = python_caller(frame)) {
        enum origin origin = python_is_shim(frame) ? BY_PYTORCH : origin_of(frame);
        if (origin != BY_PYTORCH)
            return origin == BY_COMPILER;
    }
    return false;
}

uint64_t compiled_regions_stack(const void *frame)
{
    if (generated_code_stack)
        return generated_code_stack;
    return depth && is_run_by_graph(frame) ? regions[depth - 1].stack : python_stack_from(frame);
}
