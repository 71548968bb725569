#include "tracer/hosts/pytorch/autograd.h"

#include <string.h>

#include "tracer/hosts/pytorch/contents.h"
#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/open_calls.h"
#include "tracer/hosts/pytorch/pseudo_operators.h"
#include "tracer/hosts/pytorch/reassignments.h"
#include "tracer/hosts/pytorch/saved_views.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/record/operation.h"
#include "tracer/record/trace.h"
#include "tracer/stack/stack.h"

/* The engine goes on in a new thread before backward passes nest this deep. */
enum { MAX_NODES = 64 };

static uint64_t (*next_sequence_number)(void), (*current_thread)(void);
static int (*current_graph_task)(void);
static bool (*is_recording)(void), (*requires_grad)(const char *tensor);
static void (*real_save)(char **saved, char **tensor, bool is_output, bool is_on_view);
static char **(*real_unpack)(char **result, char **saved, void *node);

static __thread struct node nodes[MAX_NODES];
static __thread int node_count;

struct sequence autograd_next_sequence(void)
{
    static __thread uint64_t thread;
    if (!thread)
        thread = current_thread();
    return (struct sequence){thread, next_sequence_number()};
}

struct node *autograd_running_node(void)
{
    return node_count && node_count <= MAX_NODES ? &nodes[node_count - 1] : NULL;
}

bool autograd_is_accumulating(void)
{
    const struct node *node = autograd_running_node();
    return node && strcmp(node->name, "torch::autograd::AccumulateGrad") == 0;
}

bool autograd_is_in_backward(void)
{
    return current_graph_task() != -1;
}

bool autograd_is_recording(void)
{
    return is_recording();
}

bool autograd_requires_grad(const char *tensor)
{
    return requires_grad(tensor);
}

/*
 * The saves of one view must come from one thread, so that their sequence numbers compare. The first thread to save
 * uses the tensor's own id, unless hooks pack the tensor: then autograd lets go of it.
 */
static bool needs_own_view(const struct operand_record *operand, uint64_t thread, bool is_packed)
{
    static _Atomic uint64_t first_thread;
    uint64_t none = 0;
    if (!atomic_load_explicit(&first_thread, memory_order_relaxed))
        atomic_compare_exchange_strong(&first_thread, &none, thread);
    return is_packed || !operand->view || thread != atomic_load_explicit(&first_thread, memory_order_relaxed);
}

static void report_saved(const char *tensor, struct operand_record *operand, void *is_packed)
{
    (void)tensor;
    struct sequence next = autograd_next_sequence();
    if (*(bool *)is_packed)
        contents_follow_unchecked(operand);
    contents_notice_save(operand);
    if (!needs_own_view(operand, next.thread, *(bool *)is_packed) || saved_views_add(operand, next.thread))
        report_mark(MARK_SAVED, open_call_stack(), next.number, operand, NULL);
}

/* A SavedVariable begins with its tensor, which is undefined if hooks have packed it into something else. */
static void on_save(char **saved, char **tensor, bool is_output, bool is_on_view)
{
    real_save(saved, tensor, is_output, is_on_view);
    bool is_packed = *saved == torch.undefined_tensor;
    const struct node *node = autograd_running_node();
    /* What a recomputation saves is handed to the nodes of the first computation. */
    if (!(is_packed && node && node->is_recomputing))
        for_each_part(is_packed ? *tensor : *saved, report_saved, &is_packed);
}

/* Nodes that users wrote in C++, and compiled ones, read through raw pointers. */
static bool is_opaque_node(const char *name)
{
    return strstr(name, "CppNode<") || strcmp(name, "CompiledFunctionBackward") == 0;
}

static void report_unpacked(const char *tensor, struct operand_record *operand, void *is_packed)
{
    static const struct pseudo_operator hidden_read = {"a backward kernel", STRIDESCOPE_READ};
    struct node *node = autograd_running_node();
    uint64_t thread = node->made_at.thread;
    node->has_unpacked = true;
    contents_notice_unpack(operand);
    reassignments_check(tensor, operand, node);
    if (!needs_own_view(operand, thread, *(bool *)is_packed) || saved_views_find(operand, thread))
        report_mark(MARK_UNPACKED, current_stack(), node->made_at.number, operand, node->name);
    if (is_opaque_node(node->name))
        report_pseudo_operation(&hidden_read, tensor, NULL);
}

static char **on_unpack(char **result, char **saved, void *saved_for)
{
    struct node *node = autograd_running_node();
    if (!node)
        return real_unpack(result, saved, saved_for);
    bool is_packed = *saved == torch.undefined_tensor, was_recomputing = node->is_recomputing;
    node->is_recomputing |= is_packed;
    real_unpack(result, saved, saved_for);
    node->is_recomputing = was_recomputing;
    for_each_part(is_packed ? *result : *saved, report_unpacked, &is_packed);
    return result;
}

static void *on_node_start(void **context, char *record)
{
    struct sequence made_at = {FIELD(uint64_t, record, torch.record_outputs + RECORD_FORWARD_THREAD),
                               FIELD(uint64_t, record, torch.record_inputs + RECORD_SEQUENCE)};
    if (node_count++ < MAX_NODES)
        nodes[node_count - 1] = (struct node){made_at, torch.record_name(record)};
    *context = NULL;
    return context;
}

static void on_node_end(char *record, void *context)
{
    (void)record, (void)context;
    if (!node_count || --node_count >= MAX_NODES || !nodes[node_count].has_unpacked)
        return;
    /* A node that runs a backward pass of its own may read what it has unpacked afterwards. */
    for (int i = 0; i < node_count; i++)
        if (nodes[i].has_unpacked)
            return;
    if (trace_is_open())
        trace_append(RECORD_UNPACKS_END, 0, "", 0);
}

bool hook_autograd(void)
{
    next_sequence_number = torch_symbol("_ZN2at15sequence_number4peekEv");
    current_thread = torch_symbol("_ZN2at14RecordFunction15currentThreadIdEv");
    current_graph_task = torch_symbol("_ZN5torch8autograd25get_current_graph_task_idEv");
    requires_grad = torch_symbol("_ZNK3c1010TensorImpl13requires_gradEv");
    is_recording = torch_symbol("_ZN3c108GradMode10is_enabledEv");
    if (!is_recording || !next_sequence_number || !current_thread || !current_graph_task || !requires_grad)
        return false;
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
    return true;
}
