/*
 * swap: after A <- B, B is copied from a view of A, with neither written in between. The second copy changes nothing,
 * and what A held is gone.
 *
 * Saving and restoring looks the same when nothing happens to be edited in between. So there must also be a sign that
 * the old contents of A were wanted.
 */
#include "analyzer/rules/rule.h"
#include "analyzer/source/statements.h"

/* The first copy, if it is still the last thing written to either side. */
static const struct past_access *find_opposite_copy(const struct view *target, const struct view *source)
{
    const struct history *history = &source->storage->aliases->writes;
    const struct past_access *copy = history->entries + history->count;
    do {
        if (copy == history->entries)
            return NULL;
    } while (views_meet((--copy)->view, source, NULL) == SS_DISJOINT);
    if (!copy->source || !copy->source->storage->aliases || !views_are_identical(copy->view, source) ||
        !views_are_identical(copy->source, target))
        return NULL;

    /* There and back through another type rounds the values. */
    if (source->kind != target->kind || source->shape->layout.itemsize != target->shape->layout.itemsize)
        return NULL;

    history = &target->storage->aliases->writes;
    for (const struct past_access *write = history->entries; write < history->entries + history->count; write++)
        if (write->at.time > copy->at.time && views_meet(write->view, target, NULL) != SS_DISJOINT)
            return NULL;
    return history->complete_since <= copy->at.time ? copy : NULL;
}

/* The view of A that the program took before the first copy. Assignment wraps it in further views of the same bytes. */
static struct view *view_taken_before(struct view *source, const struct past_access *copy)
{
    while (source->origin.time > copy->at.time && source->parent && views_are_identical(source, source->parent))
        source = source->parent;
    return source->origin.time <= copy->at.time ? source : NULL;
}

/*
 * Whether one side exists to hold copies of the other: it was made as scratch memory, or has been restored from, or
 * the call at `back` is the other's usual update, which this time changes nothing.
 */
static bool is_backup_pair(const struct past_access *copy, const struct site *back)
{
    const struct operator_info *first = copy->view->storage->origin.op, *second = copy->source->storage->origin.op;
    if (first != second && ((first ? first->traits : 0) | (second ? second->traits : 0)) & TRAIT_MAKES_SCRATCH)
        return true;
    const struct history *history = &copy->source->storage->aliases->writes;
    for (const struct past_access *write = history->entries; write < history->entries + history->count; write++)
        if (views_are_identical(write->view, copy->source) &&
            (write->at.site == back || (write->source && views_are_identical(write->source, copy->view))))
            return true;
    return false;
}

/*
 * Whether untraced code may have used or edited either side between the copies. For exposed memory (NumPy's) the host
 * has ruled out an edit, and two parts of one array are seldom copied there and back just to be read.
 */
static bool may_be_used_unseen(const struct past_access *copy)
{
    const struct storage *first = copy->view->storage, *second = copy->source->storage;
    return first->has_escaped || second->has_escaped || (first->flags & STORAGE_EXPOSED && first != second);
}

static bool was_meant_as_swap(const struct operation *operation, const struct past_access *copy,
                              const struct view *taken)
{
    struct site *there = copy->at.site, *back = operation->at.site;
    /* Copies from two turns of a loop are no exchange. */
    if (there == back || site_follows(there, back))
        return false;
    bool is_adjacent = operation->thread->last_data_operation == copy->at.time;
    /* a[i], a[j] = a[j], a[i] */
    if (sites_share_lines(there, back) && (is_adjacent || (site_is_direct(back) && taken->last_read <= copy->at.time)))
        return true;
    /* tmp = a[i]; a[i] = a[j]; a[j] = tmp */
    if (!taken->last_read && !taken->was_written && taken->origin.op && !view_goes_by(copy->view, there, taken))
        return !may_be_used_unseen(copy) || statements_are_consecutive(there, back);
    /* a.copy_(b); b.copy_(a). If the first is in a loop or a branch of its own, the second restores from it. */
    return is_adjacent && !is_backup_pair(copy, back) && statements_are_consecutive(there, back);
}

static void check_copy(const struct operation *operation, const struct access *written, struct view *source)
{
    const struct past_access *copy = source->storage->aliases ? find_opposite_copy(written->view, source) : NULL;
    struct view *taken = copy ? view_taken_before(source, copy) : NULL;
    if (!taken || !was_meant_as_swap(operation, copy, taken))
        return;
    struct finding *finding = finding_count(operation->process, RULE_SWAP, &operation->at);
    if (!finding_is_new(finding))
        return;

    finding_say(finding,
                "%s copies back from a view that the opposite copy has just overwritten, so both sides end up equal",
                operation->at.op->name);
    finding_view(finding, copy->view, "write", "first destination");
    finding_view(finding, written->view, "write", "second destination");
    finding_view(finding, taken, "read", "second source");
    struct ss_witness witness;
    if (views_meet(copy->view, taken, &witness) == SS_OVERLAP)
        finding_witness(finding, &witness, "the first destination", "the second source", ", so its old value is gone");
    finding_origin(finding, taken, "the source of the second copy");
    finding_step(finding, &copy->at, "its bytes were overwritten");
    finding_step(finding, &operation->at, "it was copied back, with the new values");
}

static void on_operation(const struct operation *operation)
{
    FOR_EACH_ACCESS(access, operation) {
        bool is_target = access->use & STRIDESCOPE_WRITE && touches_bytes(access) && access->view->storage->aliases;
        struct view *source = is_target ? source_of_copy(operation, access) : NULL;
        if (source)
            check_copy(operation, access, source);
    }
}

const struct observer swap_rule = {.on_operation = on_operation, .operation_facts = OPERATION_COPIES};
