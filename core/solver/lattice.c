/*
 * A lattice whose points only graze a face or a corner of the box is slow to enumerate, because the basis suits the
 * whole box and not that sliver. So searches of growing patience take turns with shaving the box down to the sliver.
 */
#include "core/solver/lattice.h"

#include "core/solver/box.h"

enum { GROWTH = 4 };

static bool can_be_shaved(const struct box *box)
{
    for (int k = 0; k < box->equation->count; k++)
        if (worth_shaving(box->ranges[k]))
            return true;
    return false;
}

static enum ss_verdict search_and_shave(struct box *box)
{
    int rank = box->equation->count;
    uint64_t patience = rank * rank * rank * rank / 8 + 512; /* about the cost of one reduction for each term */
    for (; patience < box->work / GROWTH && can_be_shaved(box); patience *= GROWTH) {
        enum ss_verdict verdict = ss_box_search(box, patience);
        if (verdict != SS_UNDECIDED)
            return verdict;
        for (int k = 0; k < rank; k++)
            if (ss_box_shave(box, k, patience / GROWTH / rank))
                return SS_OVERLAP;
    }
    return ss_box_search(box, box->work);
}

enum ss_verdict ss_lattice_solve(const struct equation *equation, enum solution_kind kind, uint64_t *work)
{
    uint64_t kept = *work / 8;
    struct box box;
    if (!ss_box_init(&box, equation, kind, *work - kept))
        return SS_DISJOINT;
    enum ss_verdict verdict = search_and_shave(&box);
    *work = kept + box.work;
    return verdict;
}
