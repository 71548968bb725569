/*
 * saved: a view that the host kept for later is overwritten, and the host then reads it, taking it for unchanged.
 *
 * One view is often kept many times, as a weight is in each step. Tickets order those, so it is enough to remember the
 * latest write that followed a keeping: it harms each reader from before that keeping.
 *
 * Where the host hashes the bytes, writes that leave them as they were do no harm. Nor do writes to a view that is
 * recalled only for its shape, so the finding waits for an operation to read it.
 */
#include "analyzer/rules/rule.h"

enum { MOST_CONTENTS = 1 << 16 };

/* Readers with an earlier sequence, back to that of the entry before, kept the view while it had this hash. */
struct contents {
    uint64_t sequence, hash;
};

static const struct blind_spot unhashed = {
    "unhashed", "a write was repeated on a tensor that was saved for backward, and its values could not be compared",
    "It is harmless if it changes nothing the second time. A run on the CPU can tell."};
static const struct blind_spot unknown_elements = {
    "indices", "a write to elements that are not known may have hit a tensor that was saved for backward",
    "Write after the backward pass, or save a `clone()`."};
static const struct blind_spot unhashed_data = {
    "unhashed", "a tensor that was saved for backward was given other data, and the values could not be compared",
    "It is harmless if the values are the same. A run on the CPU can tell."};

/* The first write to a saved view after one save. */
struct overwrite {
    struct past_access write;
    int64_t byte;
    struct moment kept;
    uint64_t sequence;
    bool may_change_nothing;
};

/* On a view that has been saved. */
struct watch {
    struct slot slot;
    struct watchpoint watchpoint;
    struct moment since;
    uint64_t sequence;
    bool sequences_compare;
    struct overwrite latest, last_change; /* the second is the latest before it that is known to have changed a byte */
    GArray *contents;                     /* what it held for each sequence from `contents_from` on; may be NULL */
    uint64_t contents_from;
};

static void clear_watch(void *slot)
{
    struct watch *watch = slot;
    past_access_clear(&watch->latest.write);
    past_access_clear(&watch->last_change.write);
    g_clear_pointer(&watch->contents, g_array_unref);
    watchpoint_remove(&watch->watchpoint);
}

static const struct slot_type watch_type = {sizeof(struct watch), clear_watch};

/* On a storage: a hash of its bytes, and when the host took it. */
struct checksum {
    struct slot slot;
    uint64_t hash, time;
};

static const struct slot_type checksum_type = {sizeof(struct checksum)};

/* On a storage: when it last shrank. Sharding frees a saved weight so, and fills it again before backward. */
struct shrinking {
    struct slot slot;
    uint64_t time;
};

static const struct slot_type shrinking_type = {sizeof(struct shrinking)};

static void on_storage_moved(struct process *process, struct storage *storage)
{
    if (storage->loss == LOSS_SHRUNK)
        ((struct shrinking *)slot_ensure(&storage->slots, &shrinking_type))->time = process->time;
}

static bool was_freed_since_save(const struct watch *watch)
{
    const struct shrinking *shrinking = slot_find(watch->watchpoint.view->storage->slots, &shrinking_type);
    return shrinking && shrinking->time >= watch->since.time;
}

static const struct checksum *checksum_of(const struct storage *storage)
{
    return slot_find(storage->slots, &checksum_type);
}

/* On a thread. */
struct unpacked {
    struct slot slot;
    GArray *spoiled;
    uint64_t reported_time; /* of the last write that was reported: the host may unpack its victim in two ways */
};

static void clear_unpacked(void *slot)
{
    g_array_unref(((struct unpacked *)slot)->spoiled);
}

static const struct slot_type unpacked_type = {sizeof(struct unpacked), clear_unpacked};

/* A view that was recalled after a write. Holds references. */
struct spoiled {
    struct view *view;
    struct overwrite culprit;
    struct moment recalled;
    const char *reader;             /* interned */
    const struct blind_spot *doubt; /* NULL, or why the write can be neither blamed nor cleared */
    bool is_reassigned;             /* the view itself stands for the write */
};

static bool contents_are_known(const struct storage *storage)
{
    return checksum_of(storage) && checksum_of(storage)->time >= storage->aliases->last_write;
}

static void remember_contents(struct watch *watch)
{
    const struct storage *storage = watch->watchpoint.view->storage;
    if (!storage->aliases || !contents_are_known(storage) ||
        (watch->contents && watch->contents->len == MOST_CONTENTS)) {
        g_clear_pointer(&watch->contents, g_array_unref);
        watch->contents_from = watch->sequence;
        return;
    }
    if (!watch->contents)
        watch->contents = g_array_new(FALSE, FALSE, sizeof(struct contents));
    g_array_append_vals(watch->contents, &(struct contents){watch->sequence, checksum_of(storage)->hash}, 1);
}

static bool is_unchanged(const struct watch *watch, uint64_t sequence)
{
    const struct storage *storage = watch->watchpoint.view->storage;
    if (!watch->contents || sequence < watch->contents_from || !storage->aliases || !contents_are_known(storage))
        return false;
    guint entry = watch->contents->len - 1;
    while (entry > 0 && g_array_index(watch->contents, struct contents, entry - 1).sequence > sequence)
        entry--;
    return g_array_index(watch->contents, struct contents, entry).hash == checksum_of(storage)->hash;
}

static void on_write(struct watchpoint *watchpoint, const struct operation *operation, const struct access *written);

static void on_end(struct watchpoint *watchpoint)
{
    slot_remove(&watchpoint->view->slots, &watch_type);
}

static void save(struct view *view, const struct moment *at, uint64_t sequence)
{
    static const struct watchpoint_type saved_type = {on_write, on_end, .follows_moves = true};
    if (!view->storage->aliases || !view->shape->bytes)
        return;
    struct watch *watch = slot_find(view->slots, &watch_type);
    if (!watch) {
        watch = slot_ensure(&view->slots, &watch_type);
        watchpoint_add(&watch->watchpoint, &saved_type, view);
        watch->since = *at;
        watch->sequences_compare = true;
    }
    watch->sequences_compare &= watch->since.thread == at->thread && watch->sequence <= sequence;
    watch->since = *at;
    watch->sequence = sequence;
    watchpoint_resume(&watch->watchpoint);
}

/*
 * A mask or a clamp that is applied before each use changes nothing the second time, but only a hash can tell it from
 * an update that does. This is such a write, to memory that the host could not hash.
 */
static bool repeats_last_write_unhashed(const struct operation *operation, const struct view *written,
                                        const struct storage *kept)
{
    if (written->storage != kept || contents_are_known(kept) || !kept->aliases->writes.count ||
        operation->at.op->traits & STRIDESCOPE_COPIES)
        return false;
    const struct past_access *last = &kept->aliases->writes.entries[kept->aliases->writes.count - 1];
    return last->at.op == operation->at.op && sites_share_location(last->at.site, operation->at.site) &&
           views_are_identical(last->view, written);
}

static void on_write(struct watchpoint *watchpoint, const struct operation *operation, const struct access *written)
{
    struct watch *watch = CONTAINER_OF(watchpoint, struct watch, watchpoint);
    struct ss_witness witness;
    /* The first write after a keeping is the one to blame. */
    if ((watch->latest.write.view && watch->latest.sequence == watch->sequence) ||
        operation->at.time <= watch->since.time || was_freed_since_save(watch) ||
        !accesses_surely_meet(written, &(struct access){watch->watchpoint.view}, &witness))
        return;
    if (watch->contents && !is_unchanged(watch, watch->latest.sequence - 1)) {
        past_access_clear(&watch->last_change.write);
        watch->last_change = watch->latest;
    } else {
        past_access_clear(&watch->latest.write);
    }
    remember_contents(watch);
    watchpoint_pause(watchpoint);
    watch->latest =
        (struct overwrite){{view_ref(written->view), .at = operation->at},
                           witness.byte,
                           watch->since,
                           watch->sequence,
                           repeats_last_write_unhashed(operation, written->view, watch->watchpoint.view->storage)};
}

static void clear_spoiled(gpointer data)
{
    struct spoiled *spoiled = data;
    view_unref(spoiled->view);
    past_access_clear(&spoiled->culprit.write);
}

static void await_read(struct process *process, const struct spoiled *spoiled)
{
    struct unpacked *unpacked = slot_ensure(&process_thread(process, spoiled->recalled.thread)->slots, &unpacked_type);
    if (!unpacked->spoiled) {
        unpacked->spoiled = g_array_new(FALSE, FALSE, sizeof(struct spoiled));
        g_array_set_clear_func(unpacked->spoiled, clear_spoiled);
    }
    view_ref(spoiled->view);
    view_ref(spoiled->culprit.write.view);
    g_array_append_vals(unpacked->spoiled, spoiled, 1);
}

/* The latest write since the keeping whose unknown elements lie partly in the view; or NULL. */
static const struct past_access *find_vague_write(const struct watch *watch)
{
    const struct history *writes = &watch->watchpoint.view->storage->aliases->writes;
    for (unsigned i = writes->count; i-- > 0 && writes->entries[i].at.time > watch->since.time;) {
        const struct past_access *write = &writes->entries[i];
        if (write->is_inexact && !view_covers(watch->watchpoint.view, write->view) &&
            views_meet(watch->watchpoint.view, write->view, NULL) != SS_DISJOINT)
            return write;
    }
    return NULL;
}

static void unpack(struct process *process, struct view *view, const struct moment *at, uint64_t sequence,
                   const char *reader)
{
    const struct watch *watch = slot_find(view->slots, &watch_type);
    if (!watch || was_freed_since_save(watch))
        return;
    if (watch->latest.write.view && watch->sequences_compare && sequence < watch->latest.sequence &&
        !is_unchanged(watch, sequence)) {
        bool latest_is_harmless = watch->last_change.write.view && is_unchanged(watch, watch->latest.sequence - 1);
        const struct overwrite *culprit = latest_is_harmless ? &watch->last_change : &watch->latest;
        bool is_doubtful = culprit->may_change_nothing && watch->sequence > culprit->sequence;
        await_read(process,
                   &(struct spoiled){view, *culprit, *at, g_intern_string(reader), is_doubtful ? &unhashed : NULL});
        return;
    }
    const struct past_access *vague = find_vague_write(watch);
    if (vague)
        await_read(process, &(struct spoiled){view, {{vague->view, .at = vague->at}}, *at, .doubt = &unknown_elements});
}

static void report_reassignment(struct finding *finding, const struct spoiled *spoiled)
{
    finding_say(finding, "a tensor that was saved for backward is given other data, so the gradient is computed from "
                         "the new values");
    finding_view(finding, spoiled->view, "read", "the saved tensor");
    finding_step(finding, &spoiled->culprit.write.at, "its `.data` was assigned");
    g_autofree char *text = g_strdup_printf("%s read it", spoiled->reader);
    finding_step(finding, &spoiled->recalled, text);
    finding_advise(finding, "Assign `.data` after the backward pass, or put the old values back before it.");
}

static void report(struct process *process, const struct spoiled *spoiled)
{
    const struct overwrite *culprit = &spoiled->culprit;
    const struct past_access *write = &culprit->write;
    struct view *view = spoiled->view;
    if (spoiled->doubt) {
        analysis_unchecked(process, write->at.site, spoiled->doubt);
        return;
    }
    struct finding *finding = finding_count(process, RULE_SAVED, &write->at);
    if (!finding_is_new(finding))
        return;
    if (spoiled->is_reassigned) {
        report_reassignment(finding, spoiled);
        return;
    }

    finding_say(finding,
                "%s overwrites a tensor that was saved for backward, through an alias that autograd does not follow",
                write->at.op->name);
    finding_view(finding, write->view, "write", "the alias");
    finding_view(finding, view, "read", "the saved tensor");
    finding_witness_at(finding, write->view, view, culprit->byte, "the alias", "the saved tensor",
                       ", so the gradient is computed from the new value");

    bool alias_is_older = write->view->origin.time < culprit->kept.time;
    if (alias_is_older)
        finding_origin(finding, write->view, "the alias");
    finding_step(finding, &culprit->kept, "the tensor was saved for backward");
    if (!alias_is_older)
        finding_origin(finding, write->view, "the alias");
    finding_step(finding, &write->at, "its bytes were overwritten");
    g_autofree char *text = g_strdup_printf("%s read it", *spoiled->reader ? spoiled->reader : "backward");
    finding_step(finding, &spoiled->recalled, text);
}

/* The alias may have ended by now, so it is compared by address alone. */
static bool reads_overwritten_bytes(const struct view *read, const struct spoiled *spoiled)
{
    struct ss_layout layout = view_layout(read), written = view_layout(spoiled->culprit.write.view);
    return views_meet(read, spoiled->view, NULL) != SS_DISJOINT &&
           ss_overlap(&layout, &written, SS_DEFAULT_WORK, NULL) != SS_DISJOINT;
}

static void check_read(const struct operation *operation, const struct access *read, struct unpacked *unpacked)
{
    GArray *list = unpacked->spoiled;
    for (guint i = 0; i < list->len;) {
        const struct spoiled *spoiled = &g_array_index(list, struct spoiled, i);
        if (!reads_overwritten_bytes(read->view, spoiled)) {
            i++;
            continue;
        }
        if (spoiled->is_reassigned)
            g_array_index(list, struct spoiled, i).recalled = operation->at;
        if (spoiled->is_reassigned || spoiled->culprit.write.at.time != unpacked->reported_time)
            report(operation->process, spoiled);
        unpacked->reported_time = spoiled->culprit.write.at.time;
        g_array_remove_index_fast(list, i);
    }
}

static void on_operation(const struct operation *operation)
{
    struct unpacked *unpacked = slot_find(operation->thread->slots, &unpacked_type);
    if (!unpacked)
        return;
    FOR_EACH_ACCESS(access, operation)
        if (access->use & (STRIDESCOPE_READ | STRIDESCOPE_ESCAPES) && !(access->use & USE_BOOKKEEPING))
            check_read(operation, access, unpacked);
}

static void on_mark(struct process *process, struct view *view, const struct moment *at, const struct mark_record *mark,
                    const char *text)
{
    if (mark->kind == MARK_SAVED) {
        save(view, at, mark->value);
    } else if (mark->kind == MARK_UNPACKED) {
        unpack(process, view, at, mark->value, text);
    } else if (mark->kind == MARK_REASSIGNED) {
        struct moment assigned = *at;
        assigned.op = analysis_operator(process->analysis, "Tensor.data", "", 0, NULL, 0);
        await_read(
            process,
            &(struct spoiled){
                view, {{view, .at = assigned}}, *at, g_intern_string(text), mark->value ? NULL : &unhashed_data, true});
    } else if (mark->kind == MARK_CONTENTS) {
        struct checksum *checksum = slot_ensure(&view->storage->slots, &checksum_type);
        checksum->hash = mark->value;
        checksum->time = at->time;
    }
}

static void on_unpacks_end(const struct observed_record *record)
{
    slot_remove(&record->thread->slots, &unpacked_type);
}

const struct observer saved_rule = {
    .on_operation = on_operation,
    .operation_facts = OPERATION_READS | OPERATION_ESCAPES,
    .on_storage_moved = on_storage_moved,
    .on_mark = on_mark,
    .on_record = on_unpacks_end,
    .record_kinds = RECORD_BIT(RECORD_UNPACKS_END),
};
