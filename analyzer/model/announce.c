#include "analyzer/model/announce.h"

#include "analyzer/model/alias_sets.h"
#include "analyzer/model/geometry.h"
#include "analyzer/model/observer.h"
#include "analyzer/model/pairs.h"
#include "analyzer/model/watchpoints.h"

static bool writes_bytes(const struct access *access)
{
    return access->use & STRIDESCOPE_WRITE && touches_bytes(access);
}

void announce_before_write(struct operation *operation)
{
    if (!operation->writes || operation->pre_write_checked)
        return;
    operation->pre_write_checked = true;
    FOR_EACH_ACCESS(access, operation)
        if (writes_bytes(access))
            NOTIFY(operation->process, before_write, operation, access);
    pairs_notify(operation);
}

static void announce_to_slots(const struct operation *operation, const struct access *access)
{
    for (struct slot *slot = access->view->storage->slots, *next; slot; slot = next) {
        next = slot->next;
        if (slot->type->on_access)
            slot->type->on_access(slot, operation, access);
    }
}

static unsigned facts_of(const struct operation *operation, unsigned uses)
{
    unsigned facts = 0, traits = operation->at.op->traits;
    FOR_EACH_ACCESS(access, operation) {
        const struct alias_set *set = access->view->storage->aliases;
        if (G_UNLIKELY(access->is_stale))
            facts |= OPERATION_USES_STALE;
        if (access->use & STRIDESCOPE_READ && set && set->last_write)
            facts |= OPERATION_READS_WRITTEN;
    }
    return facts | (uses & STRIDESCOPE_READ ? OPERATION_READS : 0) | (uses & STRIDESCOPE_WRITE ? OPERATION_WRITES : 0) |
           (uses & STRIDESCOPE_ESCAPES ? OPERATION_ESCAPES : 0) | (traits & STRIDESCOPE_COPIES ? OPERATION_COPIES : 0) |
           (traits & TRAIT_SERIALISES ? OPERATION_SERIALISES : 0) |
           (uses & DATA_USES && timelines_are_several(operation->process->timelines) ? OPERATION_AMONG_THREADS : 0);
}

static bool overwrites(const struct past_access *later, const struct past_access *earlier)
{
    return later->view == earlier->view ||
           (later->at.site == earlier->at.site && later->view->parent == earlier->view->parent &&
            views_are_identical(later->view, earlier->view));
}

static void announce_write(const struct operation *operation, const struct access *written)
{
    struct process *process = operation->process;
    struct view *view = written->view;
    struct alias_set *set = view->storage->aliases;
    process->write_count++;
    if (set && set->watchpoints)
        watchpoints_notify(operation, written);
    NOTIFY(process, on_write, operation, written);
    if (!set)
        return;

    struct past_access write = {view,
                                source_of_copy(operation, written),
                                operation->at,
                                written->use,
                                .is_error = process->last_error_time == operation->at.time,
                                .is_inexact = access_is_inexact(written)};
    history_add(&set->writes, REMEMBERED_WRITES, &write, overwrites);
    /* What is read before it is written has held data from its birth. */
    if (!set->first_write)
        set->first_write = view->storage->last_read ? view->storage->origin.time : operation->at.time;
    set->last_write = MAX(set->last_write, operation->at.time);
    set->write_count++;
    view->was_written = true;
}

void announce_operation(struct operation *operation)
{
    announce_before_write(operation);
    unsigned uses = 0;
    FOR_EACH_ACCESS(access, operation) {
        uses |= access->use;
        announce_to_slots(operation, access);
    }
    /* Most operations only make a view. */
    unsigned facts = operation->facts = uses ? facts_of(operation, uses) : 0;
    if (!facts && !operation->process->subscribers->want_every_operation)
        return;
    FOR_EACH_SUBSCRIBER(each, operation->process, on_operation)
        if ((*each)->operation_facts & facts || !(*each)->operation_facts)
            (*each)->on_operation(operation);
    if (!(facts & (OPERATION_READS | OPERATION_WRITES | OPERATION_ESCAPES)))
        return;

    if (operation->writes)
        FOR_EACH_ACCESS(access, operation)
            if (writes_bytes(access))
                announce_write(operation, access);
    FOR_EACH_ACCESS(access, operation) {
        if (access->use & (STRIDESCOPE_READ | STRIDESCOPE_ESCAPES))
            access->view->last_read = access->view->storage->last_read = operation->at.time;
        if (access->use & STRIDESCOPE_ESCAPES)
            access->view->storage->has_escaped = true;
    }
    operation->thread->last_data_operation = operation->at.time;
}
