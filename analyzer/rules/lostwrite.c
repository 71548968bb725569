/*
 * lostwrite: the user's code takes a copy for a view, as in `x[mask][0] = 1`, writes into it, and nothing ever reads
 * it.
 *
 * The copy must be written and dropped on the line that made it, or else the program must go on to read the original.
 * Where reads can go unseen, there must also be proof that there was none: from the host, or from the source text.
 */
#include "analyzer/rules/rule.h"
#include "analyzer/source/statements.h"

struct temporary {
    struct slot slot;
    struct view *original;    /* a reference */
    struct past_access write; /* the first */
    uint64_t last_write;
    struct site *dropped_at; /* if the host says */
    bool was_read, is_surely_unread;
    bool has_lender; /* the original's bytes outlive its storage */
};

static void clear_temporary(void *slot)
{
    struct temporary *temporary = slot;
    view_unref(temporary->original);
    past_access_clear(&temporary->write);
}

static void on_access(void *slot, const struct operation *operation, const struct access *access);

static const struct slot_type temporary_type = {sizeof(struct temporary), clear_temporary, on_access};

static void on_view_made(const struct operation *operation, struct view *view)
{
    struct storage *storage = view->storage;
    if (view->parent || !(operation->at.op->traits & STRIDESCOPE_LOOKS_LIKE_VIEW) ||
        storage->origin.time != operation->at.time || !operation->access_count ||
        slot_find(storage->slots, &temporary_type) || !storage->is_live)
        return;
    /* A framework's copy is its own affair, unless the host can prove that the user's statement lost a write in it. */
    bool needs_proof = storage->flags & STORAGE_EXPOSED;
    if (!needs_proof && !site_is_direct(operation->at.site))
        return;
    struct view *original = operation->accesses[0].view;
    struct temporary *temporary = slot_ensure(&storage->slots, &temporary_type);
    temporary->original = view_ref(original);
    temporary->has_lender = needs_proof && original->storage->flags & STORAGE_BORROWED;
}

static void notice_read(struct temporary *temporary)
{
    past_access_clear(&temporary->write);
    temporary->was_read = true;
}

static void on_access(void *slot, const struct operation *operation, const struct access *access)
{
    struct storage *storage = access->view->storage;
    struct temporary *temporary = slot;
    if (operation->is_self_copy) {
        temporary->last_write = operation->at.time;
        return;
    }
    if (!(access->use & STRIDESCOPE_WRITE)) {
        /* A write that follows a read on the same line can still be lost, as in `a[mask][0] += 1`. */
        if (access->use & STRIDESCOPE_READ &&
            (storage->flags & STORAGE_EXPOSED || sites_share_location(operation->at.site, storage->origin.site)))
            notice_read(temporary);
        else if (access->use & (STRIDESCOPE_READ | STRIDESCOPE_ESCAPES))
            slot_remove(&storage->slots, &temporary_type);
    } else if (operation->at.site == storage->origin.site ||
               !(temporary->original->storage->is_live || temporary->has_lender)) {
        /* One call both made and wrote it, as a backward pass does; or there is no original that was meant. */
        slot_remove(&storage->slots, &temporary_type);
    } else if (access->view->shape->bytes) {
        temporary->last_write = operation->at.time;
        if (!temporary->write.view)
            past_access_set(&temporary->write, &(struct past_access){access->view, .at = operation->at});
    }
}

static void on_mark(struct process *process G_GNUC_UNUSED, struct view *view, const struct moment *at,
                    const struct mark_record *mark, const char *text G_GNUC_UNUSED)
{
    struct temporary *temporary = slot_find(view->storage->slots, &temporary_type);
    if (!temporary)
        return;
    if (mark->kind == MARK_UNREAD)
        temporary->is_surely_unread = true;
    else if (mark->kind == MARK_STORAGE_SEEN)
        temporary->dropped_at = at->site;
    else if (mark->kind == MARK_SAVED)
        slot_remove(&view->storage->slots, &temporary_type);
}

/* `y = x.float().div_(255)` also writes on the line of the copy, but keeps the result. */
static bool is_dropped_at_once(struct process *process, const struct storage *storage)
{
    const struct temporary *temporary = slot_find(storage->slots, &temporary_type);
    return !process->is_over &&
           process_thread(process, temporary->write.at.thread)->last_data_operation == temporary->last_write &&
           (!temporary->dropped_at || sites_share_location(temporary->dropped_at, storage->origin.site));
}

static bool is_original_read_instead(const struct storage *storage)
{
    const struct temporary *temporary = slot_find(storage->slots, &temporary_type);
    return (!temporary->was_read || storage->flags & STORAGE_EXPOSED) &&
           temporary->original->storage->last_read > temporary->write.at.time;
}

static bool is_lost(struct process *process, const struct storage *storage)
{
    const struct temporary *temporary = slot_find(storage->slots, &temporary_type);
    const struct past_access *write = &temporary->write;
    /* What could not be checked may have read it, and so may a twin. */
    if (!write->view || process->last_blind_time > write->at.time ||
        (storage->aliases && storage->aliases->storages.length > 1))
        return false;
    bool is_on_one_line = sites_share_location(write->at.site, storage->origin.site);
    if (!(storage->flags & STORAGE_EXPOSED))
        return is_on_one_line ? is_dropped_at_once(process, storage)
                              : is_original_read_instead(storage) &&
                                    variable_fate(&storage->origin, write->at.site) != VARIABLE_IS_USED;
    if (is_on_one_line)
        return temporary->is_surely_unread;
    return is_original_read_instead(storage) &&
           (temporary->is_surely_unread || variable_fate(&storage->origin, write->at.site) == VARIABLE_IS_ONLY_WRITTEN);
}

static void on_storage_released(struct process *process, struct storage *storage)
{
    const struct temporary *temporary = slot_find(storage->slots, &temporary_type);
    if (!temporary)
        return;
    const struct past_access *write = &temporary->write;
    struct finding *finding = is_lost(process, storage) ? finding_count(process, RULE_LOSTWRITE, &write->at) : NULL;
    if (finding && finding_is_new(finding)) {
        finding_say(finding, "%s writes into a copy made by %s, which nothing reads: the original stays as it was",
                    write->at.op->name, moment_name(&storage->origin));
        finding_view(finding, write->view, "write", "the copy");
        finding_view(finding, temporary->original, "other", "the original");
        finding_step(finding, &storage->origin, "a copy was made, not a view");
        finding_step(finding, &write->at, "the copy was written, and later dropped unread");
    }
}

const struct observer lostwrite_rule = {
    .on_mark = on_mark,
    .on_view_made = on_view_made,
    .on_storage_released = on_storage_released,
};
