/*
 * saved: the host saves a view to read it later, its bytes are changed, and the host then unpacks and reads it as if
 * they were not. The first write after the save is blamed, unless a checksum shows that the bytes are as they were.
 *
 * One view is saved many times, as a weight is in each step, and sequence numbers pair each unpack with its save. A
 * write harms every save before it, so it is enough to remember the latest write that followed a save.
 */
#include "analyzer/rules/rule.h"

/* A gradient check saves once, and then changes and restores each element in turn. So the oldest are kept too. */
enum { MOST_VERSIONS = 1 << 10, OLDEST_VERSIONS = 1 << 6 };

/* What the view held at the saves up to `sequence`, back to those of the version before. */
struct version {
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
    struct moment saved_at;
    uint64_t sequence;
    bool may_change_nothing;
};

/* On a view that has been saved. */
struct saved_view {
    struct slot slot;
    struct watchpoint watchpoint;
    struct moment saved_at;
    uint64_t sequence;
    bool sequences_compare;
    struct overwrite latest, last_change; /* the second is the latest before it that is known to have changed a byte */
    GArray *versions;                     /* for the saves from `versions_from` on; may be NULL */
    uint64_t versions_from;
};

static void clear_saved_view(void *slot)
{
    struct saved_view *saved = slot;
    past_access_clear(&saved->latest.write);
    past_access_clear(&saved->last_change.write);
    g_clear_pointer(&saved->versions, g_array_unref);
    watchpoint_remove(&saved->watchpoint);
}

static const struct slot_type saved_view_type = {sizeof(struct saved_view), clear_saved_view};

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

static bool was_freed_since_save(const struct saved_view *saved)
{
    const struct shrinking *shrinking = slot_find(saved->watchpoint.view->storage->slots, &shrinking_type);
    return shrinking && shrinking->time >= saved->saved_at.time;
}

static const struct checksum *checksum_of(const struct storage *storage)
{
    return slot_find(storage->slots, &checksum_type);
}

/* On a thread. */
struct unpacked {
    struct slot slot;
    GArray *suspects;
    uint64_t reported_time; /* of the last write that was reported: the host may unpack its victim in two ways */
};

static void clear_unpacked(void *slot)
{
    g_array_unref(((struct unpacked *)slot)->suspects);
}

static const struct slot_type unpacked_type = {sizeof(struct unpacked), clear_unpacked};

/* A view that was unpacked after a write. It may be needed only for its shape, so the finding waits for a read. */
struct suspect {
    struct view *view;
    struct overwrite culprit;
    struct moment unpacked_at;
    const char *reader;             /* interned */
    const struct blind_spot *doubt; /* NULL, or why the write can be neither blamed nor cleared */
    bool is_reassigned;             /* the view itself stands for the write */
};

static bool contents_are_known(const struct storage *storage)
{
    return checksum_of(storage) && checksum_of(storage)->time >= storage->aliases->last_write;
}

/* Call it before a write. */
static void remember_version(struct saved_view *saved)
{
    const struct storage *storage = saved->watchpoint.view->storage;
    if (!storage->aliases || !contents_are_known(storage)) {
        g_clear_pointer(&saved->versions, g_array_unref);
        saved->versions_from = saved->sequence;
        return;
    }
    if (!saved->versions)
        saved->versions = g_array_new(FALSE, FALSE, sizeof(struct version));
    GArray *versions = saved->versions;
    struct version now = {saved->sequence, checksum_of(storage)->hash};
    if (versions->len && g_array_index(versions, struct version, versions->len - 1).hash == now.hash)
        versions->len--;
    if (versions->len == MOST_VERSIONS) {
        g_array_remove_range(versions, OLDEST_VERSIONS, MOST_VERSIONS / 2);
        g_array_index(versions, struct version, OLDEST_VERSIONS).hash = 0;
    }
    g_array_append_val(versions, now);
}

/* Whether the view is known to hold what it did at the first save after `sequence`. */
static bool is_unchanged(const struct saved_view *saved, uint64_t sequence)
{
    const struct storage *storage = saved->watchpoint.view->storage;
    if (!saved->versions || sequence < saved->versions_from || !storage->aliases || !contents_are_known(storage))
        return false;
    const struct version *first = (const void *)saved->versions->data, *version = first + saved->versions->len - 1;
    while (version > first && version[-1].sequence > sequence)
        version--;
    return version->hash == checksum_of(storage)->hash;
}

static void on_write(struct watchpoint *watchpoint, const struct operation *operation, const struct access *written);

static void on_end(struct watchpoint *watchpoint)
{
    slot_remove(&watchpoint->view->slots, &saved_view_type);
}

static void save(struct view *view, const struct moment *at, uint64_t sequence)
{
    static const struct watchpoint_type saved_type = {on_write, on_end, .follows_moves = true};
    if (!view->storage->aliases || !view->shape->bytes)
        return;
    struct saved_view *saved = slot_find(view->slots, &saved_view_type);
    if (!saved) {
        saved = slot_ensure(&view->slots, &saved_view_type);
        watchpoint_add(&saved->watchpoint, &saved_type, view);
        saved->saved_at = *at;
        saved->sequences_compare = true;
    }
    saved->sequences_compare &= saved->saved_at.thread == at->thread && saved->sequence <= sequence;
    saved->saved_at = *at;
    saved->sequence = sequence;
    watchpoint_resume(&saved->watchpoint);
}

/*
 * A mask or a clamp that is applied before each use changes nothing the second time, but only a hash can tell it from
 * an update that does. This is such a write, to memory that the host could not hash.
 */
static bool repeats_last_write_unhashed(const struct operation *operation, const struct view *written,
                                        const struct storage *storage)
{
    if (written->storage != storage || contents_are_known(storage) || !storage->aliases->writes.count ||
        operation->at.op->traits & STRIDESCOPE_COPIES)
        return false;
    const struct past_access *last = &storage->aliases->writes.entries[storage->aliases->writes.count - 1];
    return last->at.op == operation->at.op && sites_share_location(last->at.site, operation->at.site) &&
           views_are_identical(last->view, written);
}

static void on_write(struct watchpoint *watchpoint, const struct operation *operation, const struct access *written)
{
    struct saved_view *saved = CONTAINER_OF(watchpoint, struct saved_view, watchpoint);
    struct ss_witness witness;
    /* The first write after a save is the one to blame. */
    if ((saved->latest.write.view && saved->latest.sequence == saved->sequence) ||
        operation->at.time <= saved->saved_at.time || was_freed_since_save(saved) ||
        !accesses_surely_meet(written, &(struct access){saved->watchpoint.view}, &witness))
        return;
    if (saved->versions && !is_unchanged(saved, saved->latest.sequence - 1)) {
        past_access_clear(&saved->last_change.write);
        saved->last_change = saved->latest;
    } else {
        past_access_clear(&saved->latest.write);
    }
    remember_version(saved);
    watchpoint_pause(watchpoint);
    saved->latest =
        (struct overwrite){{view_ref(written->view), .at = operation->at},
                           witness.byte,
                           saved->saved_at,
                           saved->sequence,
                           repeats_last_write_unhashed(operation, written->view, saved->watchpoint.view->storage)};
}

static void clear_suspect(gpointer data)
{
    struct suspect *suspect = data;
    view_unref(suspect->view);
    past_access_clear(&suspect->culprit.write);
}

static void await_read(struct process *process, const struct suspect *suspect)
{
    struct unpacked *unpacked =
        slot_ensure(&process_thread(process, suspect->unpacked_at.thread)->slots, &unpacked_type);
    if (!unpacked->suspects) {
        unpacked->suspects = g_array_new(FALSE, FALSE, sizeof(struct suspect));
        g_array_set_clear_func(unpacked->suspects, clear_suspect);
    }
    view_ref(suspect->view);
    view_ref(suspect->culprit.write.view);
    g_array_append_vals(unpacked->suspects, suspect, 1);
}

/* The latest write since the save whose unknown elements lie partly in the view; or NULL. */
static const struct past_access *find_inexact_write(const struct saved_view *saved)
{
    const struct history *writes = &saved->watchpoint.view->storage->aliases->writes;
    for (unsigned i = writes->count; i-- > 0 && writes->entries[i].at.time > saved->saved_at.time;) {
        const struct past_access *write = &writes->entries[i];
        if (write->is_inexact && !view_covers(saved->watchpoint.view, write->view) &&
            views_meet(saved->watchpoint.view, write->view, NULL) != SS_DISJOINT)
            return write;
    }
    return NULL;
}

static void unpack(struct process *process, struct view *view, const struct moment *at, uint64_t sequence,
                   const char *reader)
{
    const struct saved_view *saved = slot_find(view->slots, &saved_view_type);
    if (!saved || was_freed_since_save(saved))
        return;
    if (saved->latest.write.view && saved->sequences_compare && sequence < saved->latest.sequence &&
        !is_unchanged(saved, sequence)) {
        bool latest_is_harmless = saved->last_change.write.view && is_unchanged(saved, saved->latest.sequence - 1);
        const struct overwrite *culprit = latest_is_harmless ? &saved->last_change : &saved->latest;
        bool is_doubtful = culprit->may_change_nothing && saved->sequence > culprit->sequence;
        await_read(process,
                   &(struct suspect){view, *culprit, *at, g_intern_string(reader), is_doubtful ? &unhashed : NULL});
        return;
    }
    const struct past_access *inexact = find_inexact_write(saved);
    if (inexact)
        await_read(process,
                   &(struct suspect){view, {{inexact->view, .at = inexact->at}}, *at, .doubt = &unknown_elements});
}

static void report_reassignment(struct finding *finding, const struct suspect *suspect)
{
    finding_say(finding, "a tensor that was saved for backward is given other data, so the gradient is computed from "
                         "the new values");
    finding_view(finding, suspect->view, "read", "the saved tensor");
    finding_step(finding, &suspect->culprit.write.at, "its `.data` was assigned");
    g_autofree char *text = g_strdup_printf("%s read it", suspect->reader);
    finding_step(finding, &suspect->unpacked_at, text);
    finding_advise(finding, "Assign `.data` after the backward pass, or put the old values back before it.");
}

static void report(struct process *process, const struct suspect *suspect)
{
    const struct overwrite *culprit = &suspect->culprit;
    const struct past_access *write = &culprit->write;
    struct view *view = suspect->view;
    if (suspect->doubt) {
        analysis_unchecked(process, write->at.site, suspect->doubt);
        return;
    }
    struct finding *finding = finding_count_with(process, RULE_SAVED, &write->at, LEVEL_ERROR, culprit->saved_at.site);
    if (!finding_is_new(finding))
        return;
    if (suspect->is_reassigned) {
        report_reassignment(finding, suspect);
        return;
    }

    finding_say(finding, "%s overwrites a tensor that was saved for backward, and autograd does not notice",
                write->at.op->name);
    finding_view(finding, write->view, "write", "the alias");
    finding_view(finding, view, "read", "the saved tensor");
    finding_witness_at(finding, write->view, view, culprit->byte, "the alias", "the saved tensor",
                       ", so the gradient is computed from the new value");

    bool alias_is_older = write->view->origin.time < culprit->saved_at.time;
    if (alias_is_older)
        finding_origin(finding, write->view, "the alias");
    finding_step(finding, &culprit->saved_at, "the tensor was saved for backward");
    if (!alias_is_older)
        finding_origin(finding, write->view, "the alias");
    finding_step(finding, &write->at, "its bytes were overwritten");
    g_autofree char *text = g_strdup_printf("%s read it", *suspect->reader ? suspect->reader : "backward");
    finding_step(finding, &suspect->unpacked_at, text);
}

/* The alias may have ended by now, so it is compared by address alone. */
static bool reads_overwritten_bytes(const struct view *read, const struct suspect *suspect)
{
    struct ss_layout layout = view_layout(read), written = view_layout(suspect->culprit.write.view);
    return views_meet(read, suspect->view, NULL) != SS_DISJOINT &&
           ss_overlap(&layout, &written, SS_DEFAULT_WORK, NULL) != SS_DISJOINT;
}

static void check_read(const struct operation *operation, const struct access *read, struct unpacked *unpacked)
{
    GArray *list = unpacked->suspects;
    for (guint i = 0; i < list->len;) {
        const struct suspect *suspect = &g_array_index(list, struct suspect, i);
        if (!reads_overwritten_bytes(read->view, suspect)) {
            i++;
            continue;
        }
        if (suspect->is_reassigned)
            g_array_index(list, struct suspect, i).unpacked_at = operation->at;
        if (suspect->is_reassigned || suspect->culprit.write.at.time != unpacked->reported_time)
            report(operation->process, suspect);
        unpacked->reported_time = suspect->culprit.write.at.time;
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
            &(struct suspect){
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
