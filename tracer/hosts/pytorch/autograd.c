/*
 * Autograd keeps tensors for backward, and raises if their version has changed by then. So a read that succeeds means
 * that autograd saw no write. Sequence numbers say which of a tensor's saves a backward node reads.
 */
#include <string.h>

#include "tracer/hosts/pytorch/contents.h"
#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/open_calls.h"
#include "tracer/hosts/pytorch/pseudo_operators.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/python/stack.h"
#include "tracer/record/operation.h"
#include "tracer/record/trace.h"

static uint64_t (*next_sequence_number)(void);
static void (*real_save)(char **saved, char **tensor, bool is_output, bool is_on_view);
static char **(*real_unpack)(char **result, char **saved, void *node);

static atomic_bool has_saved_wrapper;
static __thread const char *running_node;
static __thread bool has_recalled;

/* Nodes that users wrote in C++, and compiled ones, read through raw pointers. */
static bool is_opaque_node(const char *name)
{
    return strstr(name, "CppNode<") || strcmp(name, "CompiledFunctionBackward") == 0;
}

/* A SavedVariable begins with its tensor, which is undefined if hooks have packed it into something else. */
static void on_save(char **saved, char **tensor, bool is_output, bool is_on_view)
{
    real_save(saved, tensor, is_output, is_on_view);
    union operand_buffer buffer;
    enum tensor_form form = describe_tensor(*saved, &buffer.operand);
    if (form == TENSOR_WRAPPER)
        has_saved_wrapper = true;
    if (form != TENSOR_STRIDED)
        return;
    contents_notice_save(&buffer.operand);
    report_mark(MARK_SAVED, open_call_stack(), next_sequence_number(), &buffer.operand, NULL);
}

static char **on_unpack(char **result, char **saved, void *node)
{
    static const struct pseudo_operator hidden_read = {"a backward kernel", STRIDESCOPE_READ};
    real_unpack(result, saved, node);
    union operand_buffer buffer;
    if (!running_node || describe_tensor(*saved, &buffer.operand) != TENSOR_STRIDED)
        return result;
    const char *node_name = torch.record_name(running_node);
    has_recalled = true;
    contents_notice_recall(&buffer.operand);
    report_mark(MARK_UNPACKED, python_stack(), FIELD(uint64_t, running_node, torch.record_inputs + RECORD_SEQUENCE),
                &buffer.operand, node_name);
    if (is_opaque_node(node_name))
        report_pseudo_operation(&hidden_read, *saved, NULL);
    return result;
}

bool autograd_is_accumulating(void)
{
    return running_node && strcmp(torch.record_name(running_node), "torch::autograd::AccumulateGrad") == 0;
}

bool autograd_may_hold_wrapper(void)
{
    return has_saved_wrapper;
}

bool autograd_has_recalled(void)
{
    return has_recalled;
}

static void *on_node_start(void **context, char *record)
{
    running_node = record;
    atomic_store_explicit(&has_saved_wrapper, false, memory_order_relaxed);
    *context = NULL;
    return context;
}

static void on_node_end(char *record, void *context)
{
    (void)record, (void)context;
    running_node = NULL;
    if (has_recalled && trace_is_open())
        trace_append(RECORD_UNPACKS_END, 0, "", 0);
    has_recalled = false;
}

void hook_autograd(void)
{
    next_sequence_number = torch_symbol("_ZN2at15sequence_number4peekEv");
    if (!hook_outcome("at::sequence_number::peek", HOOK_REQUIRED, next_sequence_number))
        return;
    torch.add_callback((struct record_callback){on_node_start, on_node_end, 1.0, {[SCOPE_BACKWARD] = true}});
    static const struct import_hook hooks[] = {
        {"_ZN5torch8autograd13SavedVariableC1ERKN2at6TensorEbb", on_save, &real_save},
        {"_ZNK5torch8autograd13SavedVariable6unpackESt10shared_ptrINS0_4NodeEE", on_unpack, &real_unpack, HOOK_OR_NEXT},
        {"_ZNK5torch8autograd13SavedVariable6unpackEN3c1013intrusive_ptrINS0_4NodeENS2_6detail34"
         "intrusive_target_default_null_typeIS4_EEEE",
         on_unpack, &real_unpack},
        {0},
    };
    static struct import_table table = {hooks, torch_symbol};
    hook_imports(&table);
}
