/*
 * overlap: an operation writes bytes that it also reads through another element mapping.
 *
 * Where an input may be the output, an index at which both are the same element is harmless: `m[:, 0] += m[0]` shares
 * only its corner. Such an index is called fixed here. A copy leaves a fixed element as it was, so it may also be read
 * for other indices, as in `m[:] = m[0]`. Where the host promises the order of its loop, only a read after the write
 * does harm.
 */
#include <string.h>

#include "analyzer/describe.h"
#include "analyzer/rules/rule.h"
#include "core/layout/order.h"

enum { MOST_FIXED_SLABS = 1 << 16 };

/* The indices from `from` up to, not including, `to`. */
struct box {
    int64_t from[SS_MAX_RANK], to[SS_MAX_RANK];
};

struct search {
    struct ss_layout written, read; /* of one shape */
    bool is_copy;
    struct box whole;
    GArray *pending; /* boxes of written indices */
    struct ss_witness *witness;
};

static struct ss_layout part_of(const struct ss_layout *layout, const struct box *box, int64_t *sizes)
{
    for (int dim = 0; dim < layout->rank; dim++)
        sizes[dim] = box->to[dim] - box->from[dim];
    return (struct ss_layout){layout_address(layout, box->from), layout->itemsize, layout->rank, sizes,
                              layout->strides};
}

static enum ss_verdict boxes_meet(const struct search *search, const struct box *written, const struct box *read)
{
    int64_t written_sizes[SS_MAX_RANK], read_sizes[SS_MAX_RANK];
    struct ss_layout a = part_of(&search->written, written, written_sizes),
                     b = part_of(&search->read, read, read_sizes);
    enum ss_verdict verdict = ss_overlap(&a, &b, SS_DEFAULT_WORK, search->witness);
    for (int dim = 0; verdict == SS_OVERLAP && dim < a.rank; dim++) {
        search->witness->first[dim] += written->from[dim];
        search->witness->second[dim] += read->from[dim];
    }
    return verdict;
}

/*
 * Whether an index is fixed depends only on the dimensions whose strides differ. Narrows `box` to the slab that agrees
 * with `index` in those, and adds the rest of it to `rest`.
 */
static void cut_slab(const struct search *search, struct box *box, const int64_t *index, GArray *rest)
{
    for (int dim = 0; dim < search->written.rank; dim++) {
        if (search->written.strides[dim] == search->read.strides[dim])
            continue;
        struct box below = *box, above = *box;
        below.to[dim] = box->from[dim] = index[dim];
        above.from[dim] = box->to[dim] = index[dim] + 1;
        if (below.from[dim] < below.to[dim])
            g_array_append_val(rest, below);
        if (above.from[dim] < above.to[dim])
            g_array_append_val(rest, above);
    }
}

static enum ss_verdict slab_is_read_elsewhere(const struct search *search, const struct box *slab, const int64_t *index)
{
    g_autoptr(GArray) elsewhere = g_array_new(FALSE, FALSE, sizeof(struct box));
    struct box whole = search->whole;
    cut_slab(search, &whole, index, elsewhere);
    enum ss_verdict verdict = SS_DISJOINT;
    for (guint i = 0; i < elsewhere->len && verdict == SS_DISJOINT; i++)
        verdict = boxes_meet(search, slab, &g_array_index(elsewhere, struct box, i));
    return verdict;
}

static bool is_fixed(const struct search *search, const int64_t *index)
{
    return layout_address(&search->written, index) == layout_address(&search->read, index);
}

static enum ss_verdict search_beyond_fixed(struct search *search)
{
    g_array_append_val(search->pending, search->whole);
    for (int slabs = 0; search->pending->len;) {
        struct box box = g_array_index(search->pending, struct box, --search->pending->len);
        enum ss_verdict verdict = boxes_meet(search, &box, &search->whole);
        if (verdict == SS_DISJOINT)
            continue;
        int64_t index[SS_MAX_RANK];
        memcpy(index, search->witness->first, sizeof index);
        if (verdict == SS_UNDECIDED || !is_fixed(search, index))
            return verdict;
        cut_slab(search, &box, index, search->pending);
        verdict = search->is_copy ? SS_DISJOINT : slab_is_read_elsewhere(search, &box, index);
        if (verdict != SS_DISJOINT)
            return verdict;
        if (++slabs == MOST_FIXED_SLABS)
            return SS_UNDECIDED;
    }
    return SS_DISJOINT;
}

/* `strides` must last as long as the search. False if the input cannot be broadcast to the output. */
static bool search_init(struct search *search, const struct operation *operation, const struct access *written,
                        const struct access *read, int64_t *strides)
{
    struct ss_layout written_layout = view_layout(written->view), read_layout = view_layout(read->view), spread;
    if (!layout_broadcast(&read_layout, &written_layout, strides, &spread))
        return false;
    search->written = written_layout;
    search->read = spread;
    search->is_copy = operation->at.op->traits & STRIDESCOPE_COPIES && written->view->kind == read->view->kind;
    memcpy(search->whole.to, search->written.sizes, (size_t)search->written.rank * sizeof(int64_t));
    return true;
}

/* Turns the witness's second index from the broadcast shape into the input's own. */
static bool index_in_source(const struct access *read, struct ss_witness *witness)
{
    struct ss_layout layout = view_layout(read->view);
    return layout_index_of(&layout, witness->byte, witness->second);
}

static bool pairs_by_index(const struct access *written, const struct access *read)
{
    return read->use & STRIDESCOPE_MAY_BE_OUTPUT && read->item == written->item &&
           read->view->shape->layout.itemsize == written->view->shape->layout.itemsize;
}

/* On SS_OVERLAP, `order` says whether the byte is read for a later index (1), an earlier one (-1), or neither is known.
 */
static enum ss_verdict find_hazard(const struct operation *operation, const struct access *written,
                                   const struct access *read, struct ss_witness *witness, int *order)
{
    *order = 0;
    bool is_paired = pairs_by_index(written, read);
    if (is_paired && views_are_identical(written->view, read->view))
        return SS_DISJOINT;
    enum ss_verdict verdict = accesses_meet(written, read, witness);
    if (verdict != SS_OVERLAP || !is_paired || written->selection || read->selection)
        return verdict;
    struct search search = {.witness = witness};
    int64_t strides[SS_MAX_RANK];
    if (!search_init(&search, operation, written, read, strides))
        return verdict;

    g_autoptr(GArray) pending = search.pending = g_array_new(FALSE, FALSE, sizeof(struct box));
    verdict = search_beyond_fixed(&search);
    if (verdict != SS_OVERLAP)
        return verdict;
    /* An input that is broadcast is read again and again: the last time counts. */
    for (int dim = 0; dim < search.read.rank && !*order; dim++) {
        int64_t last_read = strides[dim] ? witness->second[dim] : search.read.sizes[dim] - 1;
        *order = (last_read > witness->first[dim]) - (last_read < witness->first[dim]);
    }
    return index_in_source(read, witness) ? SS_OVERLAP : SS_UNDECIDED;
}

/* A reversal has both kinds of witness, and only one that is read later shows that it is wrong in any case. */
static bool take_later_witness(const struct operation *operation, const struct access *written,
                               const struct access *read, struct ss_witness *witness)
{
    struct ss_witness later;
    struct search search = {0};
    int64_t strides[SS_MAX_RANK];
    bool is_found = search_init(&search, operation, written, read, strides) &&
                    layout_reads_after_write(&search.written, &search.read, SS_DEFAULT_WORK, &later) == SS_OVERLAP &&
                    !(search.is_copy && is_fixed(&search, later.first)) && index_in_source(read, &later);
    if (is_found)
        *witness = later;
    return is_found;
}

static bool is_read_in_time(const struct access *written, const struct access *read)
{
    int64_t strides[SS_MAX_RANK];
    struct ss_layout to = view_layout(written->view), from = view_layout(read->view);
    return read->use & STRIDESCOPE_IN_ORDER && layout_broadcast(&from, &to, strides, &from) &&
           layout_reads_after_write(&to, &from, SS_DEFAULT_WORK, NULL) == SS_DISJOINT;
}

enum ss_verdict overlap_out_of_step(const struct operation *operation, const struct access *written,
                                    const struct access *other, struct ss_witness *witness)
{
    return find_hazard(operation, written, other, witness, &(int){0});
}

static void on_pair(const struct operation *operation, const struct access *written, const struct access *read)
{
    struct ss_witness witness;
    int order;
    if (read->use & (STRIDESCOPE_WRITE | STRIDESCOPE_MAY_OVERLAP) || is_read_in_time(written, read) ||
        !is_proven(operation, find_hazard(operation, written, read, &witness, &order)))
        return;
    struct finding *finding = finding_count(operation->process, RULE_OVERLAP, &operation->at);
    if (!finding_is_new(finding))
        return;
    if (order < 0 && take_later_witness(operation, written, read, &witness))
        order = 1;

    static const char *const remarks[] = {
        ", read earlier only as long as the kernel runs in order, on one thread",
        ", which the operation may read after writing it",
        ", read later",
    };
    g_autofree char *target = describe_parameter(operation, written), *source = describe_parameter(operation, read);
    finding_say(finding, "%s writes `%s` over bytes that it also reads as `%s`", operation->at.op->name, target,
                source);
    finding_operand(finding, operation, written);
    finding_operand(finding, operation, read);
    finding_witness(finding, &witness, "the destination", "the source", remarks[order + 1]);
    if (!(written->use & USE_RESIZABLE))
        finding_advise(finding, "Read from a `clone()` of the source, made before the operation.");
}

const struct observer overlap_rule = {.on_pair = on_pair};
