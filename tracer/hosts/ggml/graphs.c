#include "tracer/hosts/ggml/graphs.h"

#include <sys/param.h>

#include "tracer/hosts/ggml/tensors.h"
#include "tracer/record/definitions.h"
#include "tracer/record/trace.h"

enum { LARGE_GRAPH = 32, PLAIN_GRAPH_BITS = 10, MOST_SPANS = 32 };

static uint64_t latest_graph; /* its hash; a small graph gets a new number each time */

/* Up to the view's offset in the versions tested, and the most that XXH3 hashes without setting up a secret. */
static const size_t HASHED_BYTES = 240;

/* Numbers the nodes from `first` on, and notes for each tensor the last that reads it, directly or through views. */
static void find_last_readers(void *graph, int count, uint64_t first)
{
    for (int i = count - 1; i >= 0; i--) {
        const ggml_tensor *node = ggml.graph_node(graph, i);
        uint64_t reader = node_is_view(node) ? tracked_of(node)->last_reader : first + (uint64_t)i;
        for (unsigned inputs = tensor_is_computed(node) ? node_inputs(node) : 0; inputs; inputs &= inputs - 1) {
            struct tracked_tensor *entry = tracked_of(tensor_source(node, __builtin_ctz(inputs)));
            entry->last_reader = MAX(entry->last_reader, reader);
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
static OUT_OF_LINE void introduce_views_early(void *graph, int from, int count, const ggml_tensor *residual,
                                              uint64_t stack)
{
    for (int i = from; i < count; i++)
        if (is_view_of(ggml.graph_node(graph, i), residual))
            tensor_introduce(ggml.graph_node(graph, i), MADE_EARLY, stack);
}

/* Adds it to a span that it touches, if there is one. With no room left it is dropped, which can only hide a reuse. */
static void add_span(struct ss_span *spans, int *count, struct ss_span span)
{
    int at = 0;
    while (at < *count && (span.begin > spans[at].end || spans[at].begin > span.end))
        at++;
    if (at < *count)
        spans[at] = (struct ss_span){MIN(span.begin, spans[at].begin), MAX(span.end, spans[at].end)};
    else if (at < MOST_SPANS)
        spans[(*count)++] = span;
}

/* Marks the results whose place the allocator has given to a later result of the same graph. */
static void mark_overwritten(void *graph, int count)
{
    struct ss_span later[MOST_SPANS];
    int later_count = 0;
    for (int i = count - 1; i >= 0; i--) {
        const ggml_tensor *node = ggml.graph_node(graph, i);
        struct tracked_tensor *entry = tensor_root(node) == node && tensor_is_computed(node) ? tracked_of(node) : NULL;
        if (!entry || !entry->links[IN_BUFFER].from || entry->is_placed_by_user || entry->is_on_device ||
            entry->data != tensor_data(node) || !tensor_source(node, 0))
            continue;
        struct ss_span span = {(intptr_t)entry->data, (intptr_t)entry->data + (int64_t)entry->bytes};
        entry->overwritten_in = 0;
        for (int j = 0; j < later_count; j++)
            entry->overwritten_in = ss_spans_meet(span, later[j]) ? latest_graph : entry->overwritten_in;
        add_span(later, &later_count, span);
    }
}

/* Returns whether the operands of any node may overlap or be stale. */
static HOT_PATH OUT_OF_LINE bool report_nodes(void *graph, int count, struct graph_run run)
{
    static uint64_t next_number = 1;
    uint64_t first = next_number;
    next_number += (uint64_t)count;
    bool needs_care = false, knows_readers = false;
    for (int i = 0; i < count; i++) {
        const ggml_tensor *node = ggml.graph_node(graph, i), *replaced = node_replaced(node);
        if (!tensor_is_computed(node))
            continue;
        if (replaced && !knows_readers)
            find_last_readers(graph, count, first);
        knows_readers |= replaced != NULL;
        const ggml_tensor *residual =
            replaced && tracked_of(replaced)->last_reader > first + (uint64_t)i ? replaced : NULL;
        if (residual)
            introduce_views_early(graph, i + 1, count, residual, run.stack);
        needs_care |= node_report(node, residual, run) || residual;
    }
    mark_overwritten(graph, count);
    return needs_care;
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

/* A model runs one graph for token after token. If none of its operands can overlap, a repeat is only counted. */
void graph_report(void *graph, struct graph_run run)
{
    static uint64_t plain_graphs[1 << PLAIN_GRAPH_BITS];
    int count = ggml.graph_n_nodes(graph);
    if (count < LARGE_GRAPH) {
        latest_graph = id_mix(latest_graph, 1);
        report_nodes(graph, count, run);
        return;
    }
    uint64_t hash = latest_graph = hash_graph(graph, count),
             *remembered = &plain_graphs[hash >> (64 - PLAIN_GRAPH_BITS)];
    if (*remembered == hash && trace_is_open()) {
        struct batch batch;
        batch_init(&batch);
        operation_report(&batch, ggml_operator("ggml_graph_compute", 0), run.stack);
        return;
    }
    if (!report_nodes(graph, count, run))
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
    struct tracked_tensor *entry = tracked_of(tensor);
    if (use & STRIDESCOPE_WRITE)
        entry->overwritten_in = 0;
    /* Only this value is gone, and the storage serves again in the next run. So another id stands in for it. */
    const char *lost_value = (const char *)tensor + 1;
    bool is_lost = latest_graph && entry->overwritten_in == latest_graph && !(operand->use & STRIDESCOPE_PARTIAL);
    if (is_lost) {
        operand->view = 0;
        operand->storage = (uintptr_t)lost_value;
        operand->storage_flags |= STORAGE_GONE;
    }
    batch_add(&batch);
    operation_report(&batch, ggml_operator(name, 0), stack);
    if (is_lost)
        report_storage_released(lost_value, tensor_data(tensor));
}
