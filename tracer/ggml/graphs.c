#include "tracer/ggml/graphs.h"

#include <string.h>
#include <sys/param.h>

#include "tracer/definitions.h"
#include "tracer/ggml/operators.h"
#include "tracer/ggml/tensors.h"
#include "tracer/stream.h"

enum { ROWS_PER_RECORD = 256, LARGE_GRAPH = 32, PLAIN_GRAPH_BITS = 10 };

/* Up to the view's offset in the versions tested, and the most that XXH3 hashes without setting up a secret. */
static const size_t HASHED_BYTES = 240;

static const struct blind_spot unknown_rows = {
    "indices", "ggml_set_rows writes into memory that it also reads, at rows that are not known before the graph runs",
    "Read from a copy made with ggml_dup(), or give the rows as an input tensor in host memory."};

struct node {
    const ggml_tensor *tensor;
    const struct node_rule *rule;
    uint64_t stack;
    struct batch batch;
    struct operand_record *sources[GGML_MAX_SOURCES];
};

/* SET and ACC in place touch only a region. Otherwise they copy all of `src0` first. */
static bool works_on_region(const struct node *node)
{
    bool has_region = node->rule->kind == NODE_SET || node->rule->kind == NODE_ADD_INTO;
    return has_region && (&FIELD(int32_t, node->tensor, ggml.parameters))[4];
}

static void narrow_to_region(const ggml_tensor *tensor, struct operand_record *operand)
{
    const int32_t *region = &FIELD(int32_t, tensor, ggml.parameters);
    int64_t strides[GGML_RANK] = {operand->itemsize, region[0], region[1], region[2]};
    operand->offset += region[3];
    operand_reshape(operand, tensor_type(tensor), tensor_sizes(tensor_source(tensor, 1)), strides);
}

/* A copy pairs elements by their order, so a contiguous side can take the shape of the other. */
static void pair_shapes(const ggml_tensor *tensor, const ggml_tensor *other, struct operand_record *operand)
{
    const int64_t *sizes = tensor_sizes(other);
    if (memcmp(tensor_sizes(tensor), sizes, GGML_RANK * sizeof *sizes) == 0 || operand->kind == STRIDESCOPE_OPAQUE ||
        !ggml.is_contiguous(tensor))
        return;
    int64_t strides[GGML_RANK] = {operand->itemsize};
    for (int dim = 1; dim < GGML_RANK; dim++)
        strides[dim] = strides[dim - 1] * sizes[dim - 1];
    operand_reshape(operand, tensor_type(tensor), sizes, strides);
}

static bool add_destination(struct node *node)
{
    struct operand_record *operand = batch_next(&node->batch);
    if (!tensor_describe(node->tensor, operand))
        return false;
    operand->use = STRIDESCOPE_WRITE | (node->rule->may_repeat ? STRIDESCOPE_MAY_REPEAT : 0);
    if (works_on_region(node)) {
        narrow_to_region(node->tensor, operand);
        operand->use |= node->rule->kind == NODE_ADD_INTO ? STRIDESCOPE_READ | STRIDESCOPE_MAY_REPEAT : 0;
    } else if (node->rule->kind == NODE_SET_ROWS) {
        operand->use |= STRIDESCOPE_PARTIAL;
    } else if (node->rule->kind == NODE_COPY && !ggml.is_contiguous(tensor_source(node->tensor, 0))) {
        pair_shapes(node->tensor, tensor_source(node->tensor, 0), operand);
    }
    batch_add(&node->batch);
    return true;
}

static void add_source(struct node *node, int index)
{
    const struct node_rule *rule = node->rule;
    const ggml_tensor *source = tensor_source(node->tensor, index);
    struct operand_record *operand = batch_next(&node->batch);
    unsigned bit = 1U << index;
    if (!source || rule->unread & bit || (index == 0 && works_on_region(node)) || !tensor_describe(source, operand))
        return;
    operand->parameter = (uint8_t)(1 + index);
    operand->use = STRIDESCOPE_READ | (rule->in_step & bit ? STRIDESCOPE_MAY_BE_OUTPUT : 0) |
                   (rule->partial & bit ? STRIDESCOPE_PARTIAL : 0) |
                   (rule->unjudged & bit ? STRIDESCOPE_MAY_OVERLAP : 0);
    if (rule->kind == NODE_COPY)
        pair_shapes(source, node->tensor, operand);
    node->sources[index] = operand;
    batch_add(&node->batch);
}

static int64_t row_at(const ggml_tensor *rows, size_t width, const int64_t *index)
{
    const char *at = tensor_data(rows);
    for (int dim = 0; dim < 3; dim++)
        at += index[dim] % tensor_sizes(rows)[dim] * tensor_strides(rows)[dim];
    return width == sizeof(int64_t) ? *(const int64_t *)at : *(const int32_t *)at;
}

static void select_rows(const struct node *node)
{
    const ggml_tensor *rows = tensor_source(node->tensor, 1);
    const struct operand_record *written = (const void *)(node->batch.words + BEGIN_WORDS), *list = node->sources[1];
    if (!list || !node->sources[0] || list->device_type || list->storage_flags & STORAGE_GONE ||
        (list->view && list->view != list->storage) || strcmp(ggml.op_desc(rows), "NONE") != 0) {
        for (int i = 0; i < 2; i++)
            if (node->sources[i])
                node->sources[i]->use |= STRIDESCOPE_MAY_OVERLAP;
        report_unchecked(&unknown_rows, node->stack);
        return;
    }
    union {
        struct selection_record selection;
        uint64_t words[3 + ROWS_PER_RECORD];
    } record = {{.rank = 1}};
    int64_t *values = record.selection.values;
    values[0] = written->dims[written->rank - 1];
    values[1] = written->dims[2 * written->rank - 1];
    const int64_t *counts = tensor_sizes(tensor_source(node->tensor, 0)), *strides = tensor_strides(node->tensor);
    for (int64_t done = 0, total = counts[1] * counts[2] * counts[3]; done < total;) {
        size_t count = 2;
        for (; done < total && count < 2 + ROWS_PER_RECORD; done++) {
            int64_t index[] = {done % counts[1], done / counts[1] % counts[2], done / counts[1] / counts[2]};
            values[count++] =
                row_at(rows, list->itemsize, index) * strides[1] + index[1] * strides[2] + index[2] * strides[3];
        }
        stream_append(RECORD_SELECTION, 0, record.words, 1 + count);
    }
}

/* Neither the allocator's reuse of memory nor plain work in place is a cause for doubt. */
static bool is_doubtful(const struct node *node)
{
    const struct operand_record *written = (const void *)(node->batch.words + BEGIN_WORDS);
    struct ss_layout target = operand_layout(written);
    struct ss_span target_span, span;
    bool doubt =
        written->storage_flags & STORAGE_GONE || !ss_layout_span(&target, &target_span) || !strides_nest(&target);
    for (int i = 0; i < GGML_MAX_SOURCES && !doubt; i++) {
        const struct operand_record *read = node->sources[i];
        if (!read)
            continue;
        struct ss_layout source = operand_layout(read);
        bool may_share = read->storage == written->storage || !read->storage || !written->storage ||
                         (read->storage_flags | written->storage_flags) & STORAGE_BORROWED;
        doubt = read->storage_flags & STORAGE_GONE ||
                (may_share && ss_layout_span(&source, &span) && ss_spans_meet(span, target_span) &&
                 !(read->use & STRIDESCOPE_MAY_BE_OUTPUT && ss_layouts_are_identical(&source, &target)));
    }
    return doubt;
}

/* Returns whether the node is doubtful. */
static bool node_report(const ggml_tensor *tensor, uint64_t graph_stack)
{
    const char *name = ggml.op_desc(tensor);
    const struct note *note = note_of(tensor);
    struct node node;
    node.tensor = tensor;
    node.rule = node_rule_of(name);
    node.stack = note->builder ? note->stack : graph_stack;
    memset((void *)node.sources, 0, sizeof node.sources);
    for (int i = 0; node.rule->kind != NODE_IDLE && i < ggml.source_count; i++)
        if (tensor_source(tensor, i) && !(node.rule->unread >> i & 1))
            tensor_introduce(tensor_source(tensor, i), false, node.stack);
    tensor_introduce(tensor, true, node.stack);
    batch_init(&node.batch);
    if (node.rule->kind == NODE_IDLE || !add_destination(&node))
        return false;

    for (int i = 0; i < ggml.source_count; i++)
        add_source(&node, i);
    bool copies = node.rule->kind == NODE_COPY || (node.rule->kind == NODE_SET && works_on_region(&node));
    uint64_t id = ggml_operator(name, copies ? STRIDESCOPE_COPIES : 0);
    bool doubt = is_doubtful(&node);
    if (node.rule->kind == NODE_SET_ROWS && doubt)
        select_rows(&node);
    operation_report(&node.batch, id, node.stack);
    return doubt;
}

/* Covers all that node_report() looks at, unless the program reshapes a leaf by hand. */
static uint64_t hash_graph(void *graph, int count)
{
    uint64_t hash = id_mix(id_mix((uint64_t)count, lifetimes_epoch()), stream_thread());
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
    if (count >= LARGE_GRAPH && *remembered == hash && stream_is_open()) {
        struct batch batch;
        batch_init(&batch);
        operation_report(&batch, ggml_operator("ggml_graph_compute", 0), stack);
        return;
    }
    bool doubt = false;
    for (int i = 0; i < count; i++)
        doubt |= node_report(ggml.graph_node(graph, i), stack);
    if (!doubt)
        *remembered = hash;
}

void transfer_report(const char *name, const ggml_tensor *tensor, unsigned use, size_t bytes, uint64_t stack)
{
    if (!bytes)
        return;
    tensor_introduce(tensor, false, stack);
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
