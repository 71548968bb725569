#include "tracer/hosts/ggml/nodes.h"

#include <string.h>

#include "core/layout/order.h"
#include "tracer/hosts/ggml/operators.h"
#include "tracer/hosts/ggml/tensors.h"
#include "tracer/record/selection_writer.h"

static const struct blind_spot unknown_rows = {
    "indices", "ggml_set_rows writes into memory that it also reads, at rows that are not known before the graph runs",
    "Read from a copy made with ggml_dup(), or give the rows as an input tensor in host memory."};
static const struct blind_spot custom_overlap = {
    "opaque", "a custom operation writes bytes that it also gets as other elements of a source",
    "Give it a copy made with ggml_dup(), or check by hand that it reads them in time."};

struct node {
    const ggml_tensor *tensor, *residual;
    const struct node_rule *rule;
    uint64_t stack;
    unsigned inputs;
    bool is_serial;
    struct batch batch;
    struct operand_record *destination, *sources[GGML_MAX_SOURCES];
};

static const struct node_rule *rule_of(const ggml_tensor *tensor)
{
    return node_rule_of(ggml.op_desc(tensor));
}

bool node_is_view(const ggml_tensor *tensor)
{
    return tensor_source(tensor, 0) && rule_of(tensor)->kind == NODE_IDLE;
}

static unsigned inputs_by_rule(const ggml_tensor *tensor, const struct node_rule *rule)
{
    unsigned sources = 0;
    for (int index = ggml.source_count; index-- > 0;)
        sources = 2 * sources + !!tensor_source(tensor, index);
    return sources & ~(unsigned)rule->unread;
}

unsigned node_inputs(const ggml_tensor *tensor)
{
    return inputs_by_rule(tensor, rule_of(tensor));
}

/* A copy into a tensor, or into a region of it, is made for the sake of those who read that tensor afterwards. */
const ggml_tensor *node_replaced(const ggml_tensor *tensor)
{
    const ggml_tensor *source = tensor_root(tensor) != tensor ? tensor_source(tensor, 0) : NULL;
    const struct node_rule *rule = source && tensor_data(source) == tensor_data(tensor) ? rule_of(tensor) : NULL;
    return rule && rule->kind == NODE_PLAIN && !(rule->unread & 1) ? source : NULL;
}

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
static OUT_OF_LINE void pair_shapes(const ggml_tensor *tensor, const ggml_tensor *other, struct operand_record *operand)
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
    struct operand_record *operand = node->destination = batch_next(&node->batch);
    if (!tensor_describe(node->tensor, operand))
        return false;
    operand->use = STRIDESCOPE_WRITE | (node->rule->may_repeat ? STRIDESCOPE_MAY_REPEAT : 0) |
                   (node->residual ? STRIDESCOPE_READ : 0);
    if (works_on_region(node)) {
        narrow_to_region(node->tensor, operand);
        /* Threads share out the rows of a sum, so rows that land on the same bytes add up only on one thread. */
        if (node->rule->kind == NODE_ADD_INTO)
            operand->use |= STRIDESCOPE_READ | (node->is_serial ? STRIDESCOPE_MAY_REPEAT : 0);
    } else if (node->rule->kind == NODE_SET_ROWS) {
        operand->use |= STRIDESCOPE_PARTIAL;
    } else if (node->rule->kind == NODE_COPY && !ggml.is_contiguous(tensor_source(node->tensor, 0))) {
        pair_shapes(node->tensor, tensor_source(node->tensor, 0), operand);
    }
    batch_add(&node->batch);
    return true;
}

static unsigned sources_in_step(const struct node *node)
{
    const struct node_rule *rule = node->rule;
    bool rereads = !node->destination->device_type && (!rule->reread_until || ggml.version_number < rule->reread_until);
    /* Out of place, SET and ACC fill `dst` from `src0` before they read `src1`. */
    if ((rule->kind == NODE_SET || rule->kind == NODE_ADD_INTO) && !works_on_region(node))
        return 1;
    return rule->in_step & ~(rereads ? rule->reread : 0U);
}

/*
 * The allocator puts a result right on top of a source that nothing else needs, if it believes that the operation can
 * work in place. The two are otherwise storages that never meet, so where it is wrong they are reported as one.
 */
static void join_if_reused(const struct operand_record *destination, struct operand_record *source)
{
    if (source->storage && destination->storage && source->storage != destination->storage &&
        source->data == destination->data && !source->device_type && !source->storage_flags &&
        !(source->use & (STRIDESCOPE_MAY_BE_OUTPUT | STRIDESCOPE_MAY_OVERLAP))) {
        source->view = 0;
        source->storage = destination->storage;
        source->storage_bytes = destination->storage_bytes;
    }
}

static void add_source(struct node *node, int index)
{
    const struct node_rule *rule = node->rule;
    const ggml_tensor *source = tensor_source(node->tensor, index);
    struct operand_record *operand = batch_next(&node->batch);
    unsigned bit = 1U << index;
    if (source == node->residual || (index == 0 && works_on_region(node)) || !tensor_describe(source, operand))
        return;
    operand->parameter = (uint8_t)(1 + index);
    operand->use = STRIDESCOPE_READ | (sources_in_step(node) & bit ? STRIDESCOPE_MAY_BE_OUTPUT : 0) |
                   (rule->written & bit ? STRIDESCOPE_WRITE : 0) | (rule->partial & bit ? STRIDESCOPE_PARTIAL : 0) |
                   (rule->unjudged & bit ? STRIDESCOPE_MAY_OVERLAP : 0);
    if (rule->reread & bit)
        join_if_reused(node->destination, operand);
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

/* Whether the list is in host memory, and nothing in the graph is still to compute it. */
static bool rows_are_known(const struct node *node)
{
    const struct operand_record *list = node->sources[1];
    return list && !list->device_type && !(list->storage_flags & STORAGE_GONE) &&
           (!list->view || list->view == list->storage) &&
           strcmp(ggml.op_desc(tensor_source(node->tensor, 1)), "NONE") == 0;
}

static OUT_OF_LINE void select_rows(const struct node *node)
{
    const ggml_tensor *rows = tensor_source(node->tensor, 1);
    const struct operand_record *written = node->destination, *list = node->sources[1];
    if (!node->sources[0] || !rows_are_known(node)) {
        for (int i = 0; i < 2; i++)
            if (node->sources[i])
                node->sources[i]->use |= STRIDESCOPE_MAY_OVERLAP;
        report_unchecked(&unknown_rows, node->stack);
        return;
    }
    struct selection_writer writer;
    struct ss_layout whole = operand_layout(written);
    selection_writer_start(&writer, written,
                           (struct ss_layout){.rank = 1, &whole.sizes[whole.rank - 1], &whole.strides[whole.rank - 1]});
    const int64_t *counts = tensor_sizes(tensor_source(node->tensor, 0)), *strides = tensor_strides(node->tensor);
    for (int64_t row = 0; row < counts[1] * counts[2] * counts[3]; row++) {
        int64_t index[] = {row % counts[1], row / counts[1] % counts[2], row / counts[1] / counts[2]};
        selection_writer_add(&writer, row_at(rows, list->itemsize, index) * strides[1] + index[1] * strides[2] +
                                          index[2] * strides[3]);
    }
    selection_writer_flush(&writer);
}

/* Neither the allocator's reuse of memory nor plain work in place counts. */
static bool may_collide(const struct operand_record *written, const struct operand_record *other)
{
    struct ss_layout target = operand_layout(written), source = operand_layout(other);
    bool may_share = other->storage == written->storage || !other->storage || !written->storage ||
                     (other->storage_flags | written->storage_flags) & STORAGE_BORROWED;
    return may_share &&
           !(other->use & (STRIDESCOPE_MAY_BE_OUTPUT | STRIDESCOPE_MAY_OVERLAP) &&
             layouts_are_identical(source, target)) &&
           layouts_may_meet(source, target);
}

static bool is_suspicious(const struct node *node)
{
    batch_for_each(operand, &node->batch) {
        struct ss_layout layout = operand_layout(operand);
        if (operand->storage_flags & STORAGE_GONE)
            return true;
        if (!(operand->use & STRIDESCOPE_WRITE))
            continue;
        if (!strides_nest(&layout))
            return true;
        batch_for_each(other, &node->batch)
            if (other != operand && may_collide(operand, other))
                return true;
    }
    return false;
}

static OUT_OF_LINE void list_custom_overlap(const struct node *node)
{
    struct ss_layout target = operand_layout(node->destination);
    for (int i = 0; i < GGML_MAX_SOURCES; i++) {
        struct ss_layout source = node->sources[i] ? operand_layout(node->sources[i]) : target;
        if (node->sources[i] && may_collide(node->destination, node->sources[i]) &&
            ss_overlap(&target, &source, SHALLOW_WORK, NULL) != SS_DISJOINT)
            report_unchecked(&custom_overlap, node->stack);
    }
}

/*
 * To ggml a node is a new value, and its source the old one, even where both have the same bytes. So a node that
 * destroys a residual works through a view of its own alone, and the residual is an older view that it changes.
 */
static void introduce_operands(const struct node *node)
{
    for (unsigned inputs = node->inputs; inputs; inputs &= inputs - 1) {
        const ggml_tensor *source = tensor_source(node->tensor, __builtin_ctz(inputs));
        tensor_introduce(source, source == node->residual ? MADE_ANEW : MADE_ONCE, node->stack);
    }
    tensor_introduce(node->tensor, node->residual ? MADE_APART : MADE_ANEW, node->stack);
}

bool node_report(const ggml_tensor *tensor, const ggml_tensor *residual, struct graph_run run)
{
    const char *name = ggml.op_desc(tensor);
    const struct tracked_tensor *entry = tracked_of(tensor);
    struct node node; /* an initializer would clear the whole batch */
    node.tensor = tensor;
    node.residual = residual;
    node.rule = node_rule_of(name);
    node.inputs = node.rule->kind == NODE_IDLE ? 0 : inputs_by_rule(tensor, node.rule);
    node.stack = entry->builder ? entry->stack : run.stack;
    node.is_serial = run.is_serial;
    memset((void *)node.sources, 0, sizeof node.sources);
    introduce_operands(&node);
    batch_init(&node.batch);
    if (node.rule->kind == NODE_IDLE || !add_destination(&node))
        return false;

    for (unsigned inputs = node.inputs; inputs; inputs &= inputs - 1)
        add_source(&node, __builtin_ctz(inputs));
    bool copies = node.rule->kind == NODE_COPY || (node.rule->kind == NODE_SET && works_on_region(&node));
    uint64_t id = ggml_operator(name, copies ? STRIDESCOPE_COPIES : 0);
    bool needs_care = is_suspicious(&node);
    if (needs_care && node.rule->kind == NODE_SET_ROWS)
        select_rows(&node);
    if (needs_care && node.rule->unjudged)
        list_custom_overlap(&node);
    operation_report(&node.batch, id, node.stack);
    return needs_care;
}
