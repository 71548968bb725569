#include "tracer/hosts/ggml/graphs.h"

#include <sys/param.h>

#include "tracer/hosts/ggml/nodes.h"
#include "tracer/hosts/ggml/tensors.h"
#include "tracer/record/definitions.h"
#include "tracer/record/trace.h"

enum { LARGE_GRAPH = 32, PLAIN_GRAPH_BITS = 10 };

/* Up to the view's offset in the versions tested, and the most that XXH3 hashes without setting up a secret. */
static const size_t HASHED_BYTES = 240;

/* Numbers the nodes from `first` on, and notes for each tensor the last that reads it, directly or through views. */
static void note_last_readers(void *graph, int count, uint64_t first)
{
    for (int i = count - 1; i >= 0; i--) {
        const ggml_tensor *node = ggml.graph_node(graph, i);
        uint64_t reader = node_is_view(node) ? note_of(node)->last_reader : first + (uint64_t)i;
        for (int index = 0; index < ggml.source_count; index++) {
            const ggml_tensor *input = node_input(node, index);
            struct note *note = input ? note_of(input) : NULL;
            if (note)
                note->last_reader = MAX(note->last_reader, reader);
        }
    }
}

static bool is_view_of(const ggml_tensor *node, const ggml_tensor *tensor)
{
    while (node != tensor && node_is_view(node))
        node = tensor_source(node, 0);
    return node == tensor;
}

/* Views of a residual stand for its old value wherever the graph lists them, so they are made before it is destroyed.
 */
static void introduce_views_early(void *graph, int from, int count, const ggml_tensor *residual, uint64_t stack)
{
    for (int i = from; i < count; i++)
        if (is_view_of(ggml.graph_node(graph, i), residual))
            tensor_introduce(ggml.graph_node(graph, i), MADE_EARLY, stack);
}

/* Returns whether any node is doubtful. */
static bool report_nodes(void *graph, int count, uint64_t stack)
{
    static uint64_t next_number = 1;
    uint64_t first = next_number;
    next_number += (uint64_t)count;
    bool doubt = false, knows_readers = false;
    for (int i = 0; i < count; i++) {
        const ggml_tensor *node = ggml.graph_node(graph, i), *replaced = node_replaced(node);
        if (replaced && !knows_readers)
            note_last_readers(graph, count, first);
        knows_readers |= replaced != NULL;
        const ggml_tensor *residual =
            replaced && note_of(replaced)->last_reader > first + (uint64_t)i ? replaced : NULL;
        if (residual)
            introduce_views_early(graph, i + 1, count, residual, stack);
        doubt |= node_report(node, residual, stack) || residual;
    }
    return doubt;
}

/* Covers all that node_report() looks at, unless the program reshapes a leaf by hand. */
static uint64_t hash_graph(void *graph, int count)
{
    uint64_t hash = id_mix(id_mix((uint64_t)count, lifetimes_epoch()), trace_thread());
    for (int i = 0; i < count; i++) {
        const ggml_tensor *node = ggml.graph_node(graph, i);
        hash = XXH3_64bits_withSeed(node, MIN(ggml.data, HASHED_BYTES), hash) + (uintptr_t)tensor_data(node);
        for (int source = 0; source < ggml.source_count; source++)
            if (tensor_source(node, source))
                hash = id_mix(hash, (uintptr_t)tensor_data(tensor_source(node, source)));
    }
    return hash;
}

/* A model runs one graph for token after token. If nothing in it was in doubt, a repeat is only counted. */
void graph_report(void *graph, uint64_t stack)
{
    static uint64_t plain_graphs[1 << PLAIN_GRAPH_BITS];
    int count = ggml.graph_n_nodes(graph);
    uint64_t hash = hash_graph(graph, count), *remembered = &plain_graphs[hash >> (64 - PLAIN_GRAPH_BITS)];
    if (count >= LARGE_GRAPH && *remembered == hash && trace_is_open()) {
        struct batch batch;
        batch_init(&batch);
        operation_report(&batch, ggml_operator("ggml_graph_compute", 0), stack);
        return;
    }
    if (!report_nodes(graph, count, stack))
        *remembered = hash;
}

void transfer_report(const char *name, const ggml_tensor *tensor, unsigned use, size_t bytes, uint64_t stack)
{
    if (!bytes)
        return;
    tensor_introduce(tensor, MADE_ONCE, stack);
    struct batch batch;
    batch_init(&batch);
    struct operand_record *operand = batch_next(&batch);
    if (!tensor_describe(tensor, operand))
        return;
    /* It copies a run of bytes, whatever the strides. */
    operand->use = (uint16_t)(use | STRIDESCOPE_MAY_REPEAT | (bytes < ggml.nbytes(tensor) ? STRIDESCOPE_PARTIAL : 0));
    operand->parameter = use & STRIDESCOPE_READ ? 1 : 0;
    batch_add(&batch);
    operation_report(&batch, ggml_operator(name, 0), stack);
}
