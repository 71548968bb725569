#include "tracer/hosts/pytorch/open_calls.h"

#include "tracer/hosts/pytorch/calls.h"
#include "tracer/python/code_facts.h"
#include "tracer/python/stack.h"
#include "tracer/record/operation.h"

enum { MAX_DEPTH = 64 };

static const void *const null_word;

#define OUTSIDE_KERNEL         \
    {                          \
        &null_word, &null_word \
    }

__attribute__((used)) __thread struct kernel_watch kernel_watch = OUTSIDE_KERNEL;

static __thread int depth;
static __thread struct open_call {
    const void *owner;
    const struct torch_operator *op;
    const char *first_argument;
    uint64_t stack;
    struct kernel_watch outer_watch;
    bool is_reported;
    bool has_wrapper; /* so its real operands show only in the calls that it makes */
} open_calls[MAX_DEPTH];

bool is_in_torch_ops(const void *frame)
{
    return python_frame_is_in(frame, "/torch/_ops.py");
}

/* A TorchDispatchMode gets a call, or the parts that ATen breaks it into, and makes it again through torch.ops. */
static bool carries_out_enclosing_call(const struct open_call *call, const void *frame)
{
    if (!depth || call[-1].has_wrapper)
        return false;
    return (call[-1].op == call->op && call[-1].first_argument == call->first_argument) ||
           (call[-1].op->is_aten && is_in_torch_ops(frame));
}

bool open_call(const void *owner, const struct torch_operator *op, const struct ivalue *arguments)
{
    if (depth == MAX_DEPTH)
        return false;
    const void *thread = python_thread(), *frame = python_frame(thread);
    struct open_call *call = &open_calls[depth];
    call->owner = owner;
    call->op = op;
    call->first_argument = op->parameter_count && arguments->tag == TAG_TENSOR ? arguments->object : NULL;
    call->is_reported = !carries_out_enclosing_call(call, frame);
    call->stack = call->is_reported ? python_stack_from(frame) : call[-1].stack;
    call->outer_watch = kernel_watch;
    if (call->is_reported)
        python_report_code(op->traits, frame, call->stack);

    depth++;
    host_depth++;
    call->has_wrapper = call->is_reported && call_begin(op, arguments, call->stack);
    const void *const *word = python_entry_word(thread);
    bool hides_calls = op->is_aten && !call->has_wrapper;
    kernel_watch = hides_calls ? (struct kernel_watch){word, *word} : (struct kernel_watch)OUTSIDE_KERNEL;
    return true;
}

const struct torch_operator *open_call_of(const void *owner)
{
    return depth && open_calls[depth - 1].owner == owner ? open_calls[depth - 1].op : NULL;
}

static const struct open_call *pop_call(void)
{
    const struct open_call *call = &open_calls[--depth];
    host_depth--;
    kernel_watch = call->outer_watch;
    return call;
}

void close_call(struct ivalues results)
{
    const struct open_call *call = pop_call();
    if (call->is_reported)
        call_end(call->op, results);
}

void close_refused_call(void)
{
    if (pop_call()->is_reported)
        operation_refused();
}

uint64_t open_call_stack(void)
{
    return is_inside_kernel() ? open_calls[depth - 1].stack : python_stack();
}
