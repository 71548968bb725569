/* Finds the operands of one operation that may collide, for the rules that need nothing but that operation. */
#include "analyzer/analysis.h"
#include "analyzer/rules/each.h"
#include "analyzer/rules/rules.h"

enum { FEW_OPERANDS = 8 };

bool is_proven(const struct operation *operation, enum ss_verdict verdict)
{
    if (verdict == SS_UNDECIDED)
        analysis_unchecked(operation->process, operation->at.site, "undecided",
                           "the solver reached its work limit before it could tell whether operands overlap",
                           "Ask `stridescope overlap --work` about the layouts, or clone one operand.", true);
    return verdict == SS_OVERLAP;
}

static void check_pair(const struct operation *operation, const struct access *a, const struct access *b)
{
    bool a_writes = a->use & STRIDESCOPE_WRITE, b_writes = b->use & STRIDESCOPE_WRITE;
    if ((!a_writes && !b_writes) || !views_may_meet(a->view, b->view))
        return;
    if (a_writes && b_writes)
        fanout_check(operation, a < b ? a : b, a < b ? b : a);
    else
        overlap_check(operation, a_writes ? a : b, a_writes ? b : a);
}

static gint by_start(gconstpointer first, gconstpointer second)
{
    int64_t a = view_span((*(const struct access *const *)first)->view).begin;
    int64_t b = view_span((*(const struct access *const *)second)->view).begin;
    return (a > b) - (a < b);
}

/* A foreach operation has thousands of operands, so they are sorted and each is compared with those that reach it. */
static void check_many_pairs(const struct operation *operation)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new((guint)operation->access_count);
    for (size_t i = 0; i < operation->access_count; i++)
        if (touches_bytes(&operation->accesses[i]))
            g_ptr_array_add(sorted, &operation->accesses[i]);
    g_ptr_array_sort(sorted, by_start);
    const struct access *const *list = (const void *)sorted->pdata;
    for (guint i = 0; i < sorted->len; i++)
        for (guint j = i + 1; j < sorted->len && view_span(list[j]->view).begin < view_span(list[i]->view).end; j++)
            check_pair(operation, list[i], list[j]);
}

void rules_judge_alone(struct operation *operation)
{
    if (!operation->writes || operation->is_half_checked)
        return;
    operation->is_half_checked = true;
    const struct access *accesses = operation->accesses;
    size_t count = operation->access_count;
    for (size_t i = 0; i < count; i++) {
        if (!touches_bytes(&accesses[i]))
            continue;
        if (accesses[i].use & STRIDESCOPE_WRITE)
            selfoverlap_check(operation, &accesses[i]);
        for (size_t j = i + 1; count <= FEW_OPERANDS && j < count; j++)
            if (touches_bytes(&accesses[j]))
                check_pair(operation, &accesses[i], &accesses[j]);
    }
    if (count > FEW_OPERANDS)
        check_many_pairs(operation);
}
