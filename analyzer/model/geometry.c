#include "analyzer/model/geometry.h"

#include <string.h>

/* Two selections are compared piece by piece. */
static const uint64_t MOST_PIECE_PAIRS = 1 << 22;

bool views_are_identical(const struct view *a, const struct view *b)
{
    if (a == b)
        return true;
    return a->storage->data + a->offset == b->storage->data + b->offset && views_may_meet(a, b) &&
           (a->shape == b->shape || ss_layouts_are_identical(&a->shape->layout, &b->shape->layout));
}

static bool is_dense(const struct view *view)
{
    return view->shape->bytes == view->shape->span.end - view->shape->span.begin && shape_never_repeats(view->shape);
}

bool view_covers(const struct view *outer, const struct view *inner)
{
    struct ss_span big = view_span(outer), small = view_span(inner);
    return views_are_identical(outer, inner) ||
           (views_may_meet(outer, inner) && big.begin <= small.begin && small.end <= big.end && is_dense(outer));
}

bool layout_index_of(const struct ss_layout *layout, int64_t byte, int64_t *index)
{
    struct ss_witness witness;
    if (ss_overlap(layout, &(struct ss_layout){byte, 1}, SS_DEFAULT_WORK, &witness) != SS_OVERLAP)
        return false;
    memcpy(index, witness.first, (size_t)layout->rank * sizeof *index);
    return true;
}

bool views_may_meet(const struct view *a, const struct view *b)
{
    const struct storage *first = a->storage, *second = b->storage;
    /* Two storages that own their bytes have the same address only until one is written, or after one has ended. */
    return (first == second ||
            (first->device == second->device && (first->flags | second->flags) & STORAGE_BORROWED)) &&
           ss_spans_meet(view_span(a), view_span(b));
}

enum ss_verdict views_meet(const struct view *a, const struct view *b, struct ss_witness *witness)
{
    if (!views_may_meet(a, b))
        return SS_DISJOINT;
    struct ss_layout first = view_layout(a), second = view_layout(b);
    return ss_overlap(&first, &second, SS_DEFAULT_WORK, witness);
}

guint piece_count(const struct selection *selection)
{
    return selection->offsets->len >> selection->has_runs;
}

static struct ss_layout piece_at(const struct access *access, guint index)
{
    const struct selection *selection = access->selection;
    const int64_t *values = &g_array_index(selection->offsets, int64_t, index << selection->has_runs);
    struct ss_layout whole = view_layout(access->view), piece = selection->piece;
    piece.itemsize = whole.itemsize;
    piece.offset = (int64_t)((uint64_t)whole.offset + (uint64_t)values[0]);
    if (selection->has_runs)
        piece.sizes = &values[1];
    return piece;
}

enum ss_verdict for_each_piece(const struct access *access,
                               enum ss_verdict (*visit)(const struct ss_layout *piece, void *context), void *context)
{
    struct ss_layout whole = view_layout(access->view);
    if (!access->selection)
        return visit(&whole, context);
    enum ss_verdict verdict = SS_DISJOINT;
    for (guint i = 0; i < piece_count(access->selection) && verdict == SS_DISJOINT; i++) {
        struct ss_layout piece = piece_at(access, i);
        verdict = visit(&piece, context);
    }
    return verdict;
}

/* Runs ascend, so one pass over both lists is enough. */
static enum ss_verdict runs_meet(const struct access *a, const struct access *b, struct ss_witness *witness)
{
    enum ss_verdict verdict = SS_DISJOINT;
    for (guint i = 0, j = 0;
         i < piece_count(a->selection) && j < piece_count(b->selection) && verdict == SS_DISJOINT;) {
        struct ss_layout first = piece_at(a, i), second = piece_at(b, j);
        struct ss_span first_span, second_span;
        if (!ss_layout_span(&first, &first_span) || !ss_layout_span(&second, &second_span))
            return SS_UNDECIDED;
        verdict = ss_overlap(&first, &second, SS_DEFAULT_WORK, witness);
        if (first_span.end < second_span.end)
            i++;
        else
            j++;
    }
    return verdict;
}

struct piece_search {
    const struct access *other;
    const struct ss_layout *piece;
    struct ss_witness *witness;
};

static enum ss_verdict meet_pieces(const struct ss_layout *other_piece, void *context)
{
    const struct piece_search *search = context;
    return ss_overlap(search->piece, other_piece, SS_DEFAULT_WORK, search->witness);
}

static enum ss_verdict meet_other(const struct ss_layout *piece, void *context)
{
    struct piece_search search = *(const struct piece_search *)context;
    search.piece = piece;
    return for_each_piece(search.other, meet_pieces, &search);
}

enum ss_verdict accesses_meet(const struct access *a, const struct access *b, struct ss_witness *witness)
{
    enum ss_verdict verdict = views_meet(a->view, b->view, witness);
    if (verdict == SS_DISJOINT || (!a->selection && !b->selection))
        return verdict;
    struct piece_search search = {b, NULL, witness};
    bool both_select = a->selection && b->selection;
    if (both_select && a->selection->has_runs && b->selection->has_runs)
        verdict = runs_meet(a, b, witness);
    else if (both_select && (uint64_t)piece_count(a->selection) * piece_count(b->selection) > MOST_PIECE_PAIRS)
        verdict = SS_UNDECIDED;
    else
        verdict = for_each_piece(a, meet_other, &search);
    if (verdict != SS_OVERLAP)
        return verdict;
    struct ss_layout first = view_layout(a->view), second = view_layout(b->view);
    return layout_index_of(&first, witness->byte, witness->first) &&
                   layout_index_of(&second, witness->byte, witness->second)
               ? SS_OVERLAP
               : SS_UNDECIDED;
}

bool access_is_inexact(const struct access *access)
{
    return access->use & STRIDESCOPE_PARTIAL && !access->selection;
}

bool accesses_surely_meet(const struct access *a, const struct access *b, struct ss_witness *witness)
{
    if (access_is_inexact(a) && (b->use & STRIDESCOPE_PARTIAL || !view_covers(b->view, a->view)))
        return false;
    if (access_is_inexact(b) && (a->use & STRIDESCOPE_PARTIAL || !view_covers(a->view, b->view)))
        return false;
    return accesses_meet(a, b, witness) == SS_OVERLAP;
}

/* In a copy between lists, the source has the same place in its list. */
struct view *source_of_copy(const struct operation *operation, const struct access *written)
{
    if (!(operation->at.op->traits & STRIDESCOPE_COPIES) || operation->access_count % 2 ||
        written->use & STRIDESCOPE_PARTIAL)
        return NULL;
    size_t half = operation->access_count / 2, index = (size_t)(written - operation->accesses);
    const struct access *source = &operation->accesses[index < half ? index + half : index - half];
    bool is_plain = (source->use & (DATA_USES | STRIDESCOPE_PARTIAL)) == STRIDESCOPE_READ;
    return is_plain && source->item == written->item ? source->view : NULL;
}
