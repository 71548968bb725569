/* selfoverlap: an order-dependent write through a view in which two indices share bytes. */
#include <string.h>

#include "analyzer/describe.h"
#include "analyzer/rules/rule.h"
#include "core/layout/order.h"

enum { MOST_SELECTED_ELEMENTS = 1 << 18 };

/* A copy gives the same result in any order if the indices that meet in the destination also meet in the source. */
static bool copies_equal_values(const struct operation *operation, const struct access *written)
{
    if (!(operation->at.op->traits & STRIDESCOPE_COPIES) || operation->access_count != 2)
        return false;
    const struct view *source = operation->accesses[written == operation->accesses].view;
    return layout_repeats_get_equal_values(&written->view->shape->layout, &source->shape->layout, SS_DEFAULT_WORK);
}

struct element_search {
    struct ss_layout whole;
    struct ss_witness *witness;
    int budget;
};

/* Looks for a second index at the element's bytes, in the parts of the view that leave out the first. */
static enum ss_verdict find_other_index(struct element_search *search, const struct ss_layout *element)
{
    int64_t index[SS_MAX_RANK], sizes[SS_MAX_RANK], from[SS_MAX_RANK] = {0};
    const struct ss_layout *whole = &search->whole;
    if (!layout_index_of(whole, element->offset, index))
        return SS_UNDECIDED;
    memcpy(sizes, whole->sizes, (size_t)whole->rank * sizeof *sizes);
    for (int side = 0; side < 2 * whole->rank; side++) {
        int dim = side / 2;
        from[dim] = side % 2 ? index[dim] + 1 : 0;
        sizes[dim] = side % 2 ? whole->sizes[dim] - from[dim] : index[dim];
        struct ss_layout part = {sizes[dim] ? layout_address(whole, from) : 0, whole->itemsize, whole->rank, sizes,
                                 whole->strides};
        enum ss_verdict verdict = ss_overlap(element, &part, SS_DEFAULT_WORK, search->witness);
        for (int i = 0; verdict == SS_OVERLAP && i < whole->rank; i++) {
            search->witness->first[i] = index[i];
            search->witness->second[i] += from[i];
        }
        if (verdict != SS_DISJOINT)
            return verdict;
        from[dim] = index[dim];
        sizes[dim] = 1;
    }
    return SS_DISJOINT;
}

static enum ss_verdict search_piece(const struct ss_layout *piece, void *context)
{
    struct element_search *search = context;
    struct ss_span span;
    if (!ss_layout_span(piece, &span))
        return SS_UNDECIDED;
    int64_t index[SS_MAX_RANK] = {0};
    enum ss_verdict verdict = SS_DISJOINT;
    for (bool more = span.begin < span.end; more && verdict == SS_DISJOINT; more = layout_next_index(piece, index))
        verdict = search->budget-- > 0
                      ? find_other_index(search, &(struct ss_layout){layout_address(piece, index), piece->itemsize})
                      : SS_UNDECIDED;
    return verdict;
}

static void before_write(const struct operation *operation, const struct access *written)
{
    if (written->use & STRIDESCOPE_MAY_REPEAT || shape_never_repeats(written->view->shape))
        return;
    struct ss_witness witness;
    struct element_search search = {view_layout(written->view), &witness, MOST_SELECTED_ELEMENTS};
    if (!is_proven(operation, ss_self_overlap(&search.whole, SS_DEFAULT_WORK, &witness)) ||
        copies_equal_values(operation, written) ||
        (written->selection && !is_proven(operation, for_each_piece(written, search_piece, &search))))
        return;
    struct finding *finding = finding_count(operation->process, RULE_SELFOVERLAP, &operation->at);
    if (!finding_is_new(finding))
        return;

    g_autofree char *name = describe_parameter(operation, written);
    finding_say(finding, "%s writes `%s`, a view in which different indices share bytes", operation->at.op->name, name);
    finding_operand(finding, operation, written);
    finding_witness(finding, &witness, "the destination", "the same view", ", so a write to one changes the other");
}

const struct observer selfoverlap_rule = {.before_write = before_write};
