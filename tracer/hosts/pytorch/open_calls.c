#include "tracer/hosts/pytorch/open_calls.h"

#include "tracer/hosts/pytorch/calls.h"
#include "tracer/hosts/pytorch/compiled_regions.h"
#include "tracer/hosts/pytorch/custom_operators.h"
#include "tracer/hosts/pytorch/tangents.h"
#include "tracer/python/code_facts.h"
#include "tracer/python/stack.h"
#include "tracer/record/operation.h"
#include "tracer/stack/stack.h"

enum { MAX_DEPTH = 64 };

static const void *const null_word;

#define OUTSIDE_KERNEL         \
    {                          \
        &null_word, &null_word \
    }

__attribute__((used)) __thread struct kernel_watch kernel_watch = OUTSIDE_KERNEL;

static __thread bool is_worker_thread;
static __thread int depth;
static __thread struct open_call {
    struct call call;
    const void *owner;
    const char *first_argument;
    struct kernel_watch outer_watch;
    struct compiled_call *custom; /* NULL unless a custom kernel is being watched */
    bool is_reported;
    bool may_update_tangent; /* so the calls that it makes are looked at, though only those count that do */
} open_calls[MAX_DEPTH];

void open_calls_hide_thread(void)
{
    is_worker_thread = true;
}

bool is_in_torch_ops(const void *frame)
{
    return python_frame_is_in(frame, "/torch/_ops.py");
}

static bool repeats_enclosing_call(const struct open_call *open)
{
    return open[-1].call.op == open->call.op && open[-1].first_argument == open->first_argument;
}

/* A TorchDispatchMode gets a call, or the parts that ATen breaks it into, and makes it again through torch.ops. */
static OUT_OF_LINE bool carries_out_enclosing_call(const struct open_call *open, const void *frame)
{
    const struct open_call *outer = open - 1;
    if (outer->call.has_wrapper)
        return false;
    return repeats_enclosing_call(open) || (outer->call.op->is_aten && is_in_torch_ops(frame));
}

static bool should_report(const struct open_call *open, const void *frame)
{
    if (open->call.op->is_ignored || (is_worker_thread && !frame))
        return false;
    if (!depth)
        return true;
    if (open[-1].may_update_tangent && !tangents_are_written(open->call.op, open->first_argument))
        return false;
    return !carries_out_enclosing_call(open, frame);
}

enum call_outcome open_call(const void *owner, const struct torch_operator *op, const struct ivalue *arguments)
{
    if (depth == MAX_DEPTH)
        return CALL_TOO_DEEP;
    const void *thread = python_thread(), *frame = python_frame(thread);
    struct open_call *open = &open_calls[depth];
    open->call = (struct call){op};
    open->owner = owner;
    open->first_argument = op->parameter_count && arguments->tag == TAG_TENSOR ? arguments->object : NULL;
    open->is_reported = should_report(open, frame);
    open->may_update_tangent = tangents_may_be_updated(op, open->first_argument) &&
                               (open->is_reported || (depth && repeats_enclosing_call(open)));
    open->outer_watch = kernel_watch;
    if (open->is_reported)
        open->call.stack =
            frame ? compiled_regions_stack(op->is_custom ? custom_operator_caller(frame) : frame) : current_stack();
    else if (depth)
        open->call.stack = open[-1].call.stack;
    if (open->is_reported)
        python_report_code(op->traits, frame, open->call.stack);

    depth++;
    if (open->is_reported && !call_begin(&open->call, arguments)) {
        depth--;
        return CALL_PASSED_ON;
    }
    host_depth++;
    open->custom = op->is_custom && open->is_reported ? custom_operator_watch(op, arguments, open->call.stack) : NULL;
    const void *const *word = python_entry_word(thread);
    open->may_update_tangent &= !open->call.has_wrapper;
    bool hides_calls = op->is_aten && !open->call.has_wrapper && !open->may_update_tangent;
    kernel_watch = hides_calls ? (struct kernel_watch){word, *word} : (struct kernel_watch)OUTSIDE_KERNEL;
    return CALL_OPENED;
}

const struct torch_operator *open_call_of(const void *owner)
{
    return depth && open_calls[depth - 1].owner == owner ? open_calls[depth - 1].call.op : NULL;
}

static const struct open_call *pop_call(void)
{
    const struct open_call *open = &open_calls[--depth];
    host_depth--;
    kernel_watch = open->outer_watch;
    return open;
}

void close_call(struct ivalues results)
{
    const struct open_call *open = pop_call();
    if (open->is_reported)
        call_end(&open->call, results);
    if (open->custom)
        compiled_call_end(open->custom, true);
}

void close_refused_call(void)
{
    const struct open_call *open = pop_call();
    if (open->is_reported)
        operation_refused();
    if (open->custom)
        compiled_call_end(open->custom, false);
}

uint64_t open_call_stack(void)
{
    return is_inside_kernel() ? open_calls[depth - 1].call.stack : current_stack();
}
