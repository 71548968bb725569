#include "analyzer/model/pairs.h"

#include <stdlib.h>

#include "analyzer/model/geometry.h"
#include "analyzer/model/observer.h"

enum { FEW_OPERANDS = 8 };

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
    bool a_is_first = a_writes && (!b_writes || a < b);
    NOTIFY(operation->process, on_pair, operation, a_is_first ? a : b, a_is_first ? b : a);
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
static OUT_OF_LINE void check_many_pairs(const struct operation *operation)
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

void pairs_notify(const struct operation *operation)
{
    if (operation->access_count > FEW_OPERANDS) {
        check_many_pairs(operation);
        return;
    }
    for (const struct access *a = operation->accesses, *end = a + operation->access_count; a < end; a++)
        for (const struct access *b = a + 1; b < end; b++)
            if (ss_spans_meet(view_span(a->view), view_span(b->view)) && touches_bytes(a) && touches_bytes(b))
                check_pair(operation, a, b);
}
