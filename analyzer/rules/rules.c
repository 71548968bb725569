#include "analyzer/rules/rules.h"

#include "analyzer/graph/graph.h"
#include "analyzer/model/timelines.h"
#include "analyzer/rules/each.h"

/* In a copy between lists, the source has the same place in its list. */
static struct view *source_of_copy(const struct operation *operation, const struct access *written)
{
    if (!(operation->at.op->traits & STRIDESCOPE_COPIES) || operation->access_count % 2 ||
        written->use & STRIDESCOPE_PARTIAL)
        return NULL;
    size_t half = operation->access_count / 2, index = (size_t)(written - operation->accesses);
    const struct access *source = &operation->accesses[index < half ? index + half : index - half];
    bool is_plain = (source->use & (DATA_USES | STRIDESCOPE_PARTIAL)) == STRIDESCOPE_READ;
    return is_plain && source->item == written->item ? source->view : NULL;
}

static void check_copy(const struct operation *operation, const struct access *access)
{
    bool is_target = access->use & STRIDESCOPE_WRITE && touches_bytes(access) && access->view->storage->memory;
    struct view *source = is_target ? source_of_copy(operation, access) : NULL;
    if (source)
        swap_check(operation, access, source);
}

static bool overwrites(const struct deed *later, const struct deed *earlier)
{
    return later->view == earlier->view ||
           (later->at.site == earlier->at.site && later->view->parent == earlier->view->parent &&
            views_are_identical(later->view, earlier->view));
}

static void check_watch(const struct operation *operation, const struct access *written, struct watch *watch)
{
    if (watch->is_frozen) {
        readonly_check_frozen(operation, written, watch);
        return;
    }
    saved_notice_write(operation, written, watch);
    /* Only the first write after a keeping counts, and a buffer that is reused can have very many such views. */
    if (watch->latest.write.view && watch->latest.ticket == watch->ticket)
        watch_pause(watch);
}

static void judge_write(const struct operation *operation, const struct access *written)
{
    struct view *view = written->view;
    operation->process->write_count++;
    if (written->before_resize)
        outgrow_check(operation, written);
    if (view->storage->flags & STORAGE_READONLY)
        readonly_check_owner(operation, written);

    struct memory *memory = view->storage->memory;
    if (!memory)
        return;
    watches_visit(operation, written, check_watch);
    struct view *source = source_of_copy(operation, written);
    struct deed write = {view,
                         source,
                         operation->at,
                         written->use,
                         .is_error = operation->process->last_error_time == operation->at.time,
                         .is_vague = access_is_vague(written)};
    if (write.is_vague && !write.is_error)
        readonly_check_vague(operation, written);
    log_add(&memory->writes, LOGGED_WRITES, &write, overwrites);
    /* What is read before it is written has held data from its birth. */
    if (!memory->first_write)
        memory->first_write = view->storage->last_read ? view->storage->origin.time : operation->at.time;
    memory->last_write = MAX(memory->last_write, operation->at.time);
    view->was_written = true;
}

static void judge_access(const struct operation *operation, const struct access *access)
{
    struct storage *storage = access->view->storage;
    if (storage->temporary)
        lostwrite_notice_access(operation, access);
    if (storage->pin && access->use)
        pinned_notice_use(operation->process, storage);
    if (access->use & STRIDESCOPE_ESCAPES) {
        storage->has_escaped = true;
        access->view->escaped_at = operation->at.site;
    }
    if (operation->thread->spoiled && access->use & (STRIDESCOPE_READ | STRIDESCOPE_ESCAPES))
        saved_check_read(operation, access);
    if (access->is_stale && access->use & DATA_USES)
        stale_check(operation, access);
    if (!touches_bytes(access) || !storage->memory)
        return;
    if (clocks_have_several_threads(operation->process->clocks))
        race_check(operation, access);
    if (access->use & STRIDESCOPE_READ && storage->memory->last_write)
        clobber_check(operation, access);
}

void rules_judge(struct operation *operation)
{
    const struct access *begin = operation->accesses, *end = begin + operation->access_count;
    rules_judge_alone(operation);
    for (const struct access *access = begin; operation->at.op->traits & STRIDESCOPE_COPIES && access < end; access++)
        check_copy(operation, access);
    if (operation->at.op->traits & TRAIT_SERIALISES)
        pinned_check_saved(operation);
    for (const struct access *access = begin; access < end; access++)
        judge_access(operation, access);
    for (const struct access *access = begin; operation->writes && access < end; access++)
        if (access->use & STRIDESCOPE_WRITE && touches_bytes(access))
            judge_write(operation, access);
    for (const struct access *access = begin; access < end; access++) {
        if (access->use & (STRIDESCOPE_READ | STRIDESCOPE_ESCAPES))
            access->view->last_read = access->view->storage->last_read = operation->at.time;
        if (access->use & (DATA_USES | STRIDESCOPE_ESCAPES))
            operation->thread->last_data_operation = operation->at.time;
    }
}

void rules_view_born(const struct operation *operation, struct view *view)
{
    if (!view->parent && clocks_have_several_threads(operation->process->clocks))
        race_notice_allocation(operation, view->storage);
    if (!view->parent && operation->at.op->traits & STRIDESCOPE_LOOKS_LIKE_VIEW)
        lostwrite_notice_result(operation, view);
    if (view->parent &&
        (view->kind != view->parent->kind || view->shape->layout.itemsize != view->parent->shape->layout.itemsize))
        dtypealias_check(operation, view);
}

void rules_view_kept(struct process *process, struct view *view, const struct moment *at, uint64_t ticket)
{
    if (!view->is_live)
        return;
    view->storage->kept_views += !view->is_kept;
    view->is_kept = true;
    lostwrite_forget(view->storage);
    pinned_update(process, view->storage);
    if (view->storage->memory && view->shape->bytes)
        saved_keep(view, at, ticket);
    if (view->watch)
        watch_resume(view->watch);
}

void rules_mark(struct process *process, struct view *view, const struct moment *at, const struct mark_record *mark,
                const char *text)
{
    switch (mark->kind) {
    case MARK_SAVED:
        rules_view_kept(process, view, at, mark->value);
        break;
    case MARK_UNPACKED:
        saved_recall(process, view, at, mark->value, text);
        break;
    case MARK_FROZEN:
        readonly_freeze(process, view, at);
        break;
    case MARK_THAWED:
        readonly_thaw(process, view);
        break;
    case MARK_CONTENTS:
        view->storage->contents = mark->value;
        view->storage->contents_time = at->time;
        break;
    case MARK_STORAGE_SEEN:
        lostwrite_notice_sight(view->storage, at);
        break;
    case MARK_UNREAD:
        lostwrite_notice_unread(view->storage);
        break;
    case MARK_NAMED:
        view->label = g_intern_string(text);
        graph_view_labelled(process, view);
        break;
    default:
        break;
    }
}

void rules_recalls_end(struct thread *thread)
{
    g_clear_pointer(&thread->spoiled, g_array_unref);
}

void rules_reach_changed(struct process *process, struct storage *storage)
{
    pinned_update(process, storage);
}

void rules_storage_born(struct process *process, const struct storage *storage)
{
    pinned_notice_allocation(process, storage);
}

void rules_storage_released(struct process *process, struct storage *storage)
{
    if (storage->temporary)
        lostwrite_check(process, storage);
    pinned_forget(storage);
}

void rules_exiting(struct process *process)
{
    if (!process->is_exiting)
        pinned_check_at_exit(process);
    process->is_exiting = true;
}
