/*
 * strides: compiled code treats a strided view as packed.
 *
 * The tracer brings the evidence, with the view and the layout through which the code reached its elements.
 */
#include <inttypes.h>

#include "analyzer/describe.h"
#include "analyzer/rules/rule.h"

static const char *kind_of_view(const struct view *view)
{
    struct ss_layout layout = view_layout(view);
    for (int dim = 0; dim < layout.rank; dim++)
        if (layout.sizes[dim] > 1 && layout.strides[dim] <= 0)
            return layout.strides[dim] ? "a reversed view" : "an expanded view";
    struct ss_span span = view_span(view);
    return span.end - span.begin == view->shape->bytes ? "a transposed view" : "a strided view";
}

static const char *const accounts[] = {
    [STRIDES_CHANGED_GAP] = "it changed bytes between the view's elements",
    [STRIDES_LOADS_GAP] = "it loads from bytes that the view does not have",
    [STRIDES_STORES_GAP] = "it stores to bytes that the view does not have",
    [STRIDES_UNTOLD] = "it got the view's address and size, but not its strides",
    [STRIDES_OTHER_ORDER] = "it reaches it at the same offsets as an operand whose elements lie in another order",
    [STRIDES_PACKED_STEP] = "it steps from row to row by the length of a row, and not by the view's stride",
};

/* The first index at which the two layouts part, which is one step along some dimension. */
static void find_misplaced_element(struct ss_layout own, struct ss_layout assumed, int64_t *index)
{
    memset(index, 0, (size_t)own.rank * sizeof *index);
    for (int dim = own.rank - 1; dim >= 0; dim--) {
        if (own.sizes[dim] > 1 && own.strides[dim] != assumed.strides[dim]) {
            index[dim] = 1;
            return;
        }
    }
}

static void add_witness(struct finding *finding, const struct view *view, const struct view *touched,
                        const struct misuse_record *misuse)
{
    struct ss_layout own = view_layout(view), assumed = view_layout(touched);
    int64_t index[SS_MAX_RANK], stray = (int64_t)((uint64_t)own.offset + (uint64_t)misuse->byte);
    if (misuse->evidence > STRIDES_STORES_GAP || !layout_index_of(&assumed, stray, index))
        find_misplaced_element(own, assumed, index);
    int64_t taken = layout_address(&assumed, index), start = view->storage->data;
    g_autofree char *remark = g_strdup_printf(" lies at byte %" PRId64 ", but the code looks for it at byte %" PRId64,
                                              layout_address(&own, index) - start, taken - start);
    finding_witness_element(finding, index, taken, "the view", remark);
}

static void report(const struct observed_record *record, const struct operand_record *operand, struct view *view,
                   struct view *touched)
{
    const struct misuse_record *misuse = record->body;
    struct finding *finding = finding_count(record->process, RULE_STRIDES, &record->at);
    if (!finding_is_new(finding))
        return;
    g_autofree char *name = describe_parameter(
        &(struct operation){record->at}, &(struct access){.parameter = operand->parameter, .item = operand->item});
    bool writes = misuse->evidence == STRIDES_CHANGED_GAP || misuse->evidence == STRIDES_STORES_GAP;
    finding_say(finding, "%s treats `%s`, %s, as packed: %s", record->at.op->name, name, kind_of_view(view),
                accounts[misuse->evidence]);
    finding_view(finding, view, "other", name);
    finding_view(finding, touched, writes ? "write" : "read", "as the code takes it");
    add_witness(finding, view, touched, misuse);
    finding_origin(finding, view, "the view");
    finding_step(finding, &record->at, "compiled code took it for packed");
}

static void on_record(const struct observed_record *record)
{
    const struct misuse_record *misuse = record->body;
    struct operands operands = record->parts.operands;
    const struct operand_record *own = operands_next(&operands), *assumed = own ? operands_next(&operands) : NULL;
    if (!assumed || assumed->rank != own->rank || misuse->evidence >= G_N_ELEMENTS(accounts) ||
        !accounts[misuse->evidence])
        return;
    struct view *view = view_see(record->process, own, &record->at, NULL);
    struct view *touched = view_see(record->process, assumed, &record->at, NULL);
    if (view && touched && view->shape->bytes && memcmp(own->dims, assumed->dims, own->rank * sizeof *own->dims) == 0)
        report(record, own, view, touched);
    view_unref(view);
    view_unref(touched);
}

const struct observer strides_rule = {.on_record = on_record, .record_kinds = RECORD_BIT(RECORD_STRIDES_IGNORED)};
