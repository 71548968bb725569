/* Finds the operands of one operation that may collide, for the rules that need nothing but that operation. */
#include <stdlib.h>

#include "analyzer/analysis.h"
#include "analyzer/rules/each.h"
#include "analyzer/rules/rules.h"

enum { FEW_OPERANDS = 8 };

bool is_proven(const struct operation *operation, enum ss_verdict verdict)
{
    static const struct blind_spot undecided = {
        "undecided", "the solver reached its work limit before it could tell whether operands overlap",
        "Ask `stridescope overlap --work` about the layouts, or clone one operand.", true};
    if (verdict == SS_UNDECIDED)
        analysis_unchecked(operation->process, operation->at.site, &undecided);
    return verdict == SS_OVERLAP;
}

struct candidate {
    struct index_entry entry;
    const struct access *access;
};

static bool is_written(const struct access *access)
{
    return access->use & STRIDESCOPE_WRITE;
}

static void check_pair(const struct operation *operation, const struct access *a, const struct access *b)
{
    bool a_writes = is_written(a), b_writes = is_written(b);
    if ((!a_writes && !b_writes) || !views_may_meet(a->view, b->view))
        return;
    if (a_writes && b_writes)
        fanout_check(operation, a < b ? a : b, a < b ? b : a);
    else
        overlap_check(operation, a_writes ? a : b, a_writes ? b : a);
}

static gint by_start(gconstpointer first, gconstpointer second)
{
    int64_t a = ((const struct candidate *)first)->entry.region.span.begin;
    int64_t b = ((const struct candidate *)second)->entry.region.span.begin;
    return (a > b) - (a < b);
}

/* Each is compared with the written ones that it may meet. The spans of these all cross, as those of columns do. */
static void check_cluster(const struct operation *operation, struct candidate *begin, struct candidate *end)
{
    struct footprint_index written = {0};
    for (struct candidate *each = begin; each < end; each++)
        if (is_written(each->access))
            index_add(&written, &each->entry);
    GPtrArray *found = operation->process->found;
    for (struct candidate *each = begin; each < end; each++) {
        index_find_meeting(&written, each->entry.region, found);
        for (guint i = 0; i < found->len; i++) {
            const struct candidate *other = CONTAINER_OF(found->pdata[i], struct candidate, entry);
            if (other > each || !is_written(each->access))
                check_pair(operation, each->access, other->access);
        }
    }
    for (struct candidate *each = begin; each < end; each++)
        if (is_written(each->access))
            index_remove(&written, &each->entry);
}

/* A foreach operation has thousands of operands. Sorted by address, nearly all turn out to stand alone. */
static void check_many_pairs(const struct operation *operation)
{
    g_autofree struct candidate *sorted = g_new(struct candidate, operation->access_count);
    struct candidate *end = sorted;
    for (const struct access *access = operation->accesses; access < operation->accesses + operation->access_count;
         access++)
        if (touches_bytes(access))
            *end++ = (struct candidate){{view_region(access->view)}, access};
    qsort(sorted, (size_t)(end - sorted), sizeof *sorted, by_start);
    for (struct candidate *first = sorted, *next; first < end; first = next) {
        int64_t reach = first->entry.region.span.end;
        for (next = first + 1; next < end && next->entry.region.span.begin < reach; next++)
            reach = MAX(reach, next->entry.region.span.end);
        if (next > first + 1)
            check_cluster(operation, first, next);
    }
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
        if (is_written(&accesses[i]))
            selfoverlap_check(operation, &accesses[i]);
        for (size_t j = i + 1; count <= FEW_OPERANDS && j < count; j++)
            if (touches_bytes(&accesses[j]))
                check_pair(operation, &accesses[i], &accesses[j]);
    }
    if (count > FEW_OPERANDS)
        check_many_pairs(operation);
}
