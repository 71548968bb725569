/*
 * saved: a view that the host kept for later is overwritten, and the host then reads it, taking it for unchanged.
 *
 * One view is often kept many times, as a weight is in each step. Tickets order those, so it is enough to remember the
 * latest write that followed a keeping: it harms each reader from before that keeping.
 *
 * Where the host hashes the bytes, writes that leave them as they were do no harm. Nor do writes to a view that is
 * recalled only for its shape, so the finding waits for an operation to read it.
 */
#include "analyzer/analysis.h"
#include "analyzer/rules/each.h"

enum { MOST_CONTENTS = 1 << 16 };

/* Readers with an earlier ticket, back to that of the entry before, kept the view while it had this hash. */
struct contents {
    uint64_t ticket, hash;
};

static const struct blind_spot unhashed = {
    "unhashed", "a write was repeated on a tensor that was saved for backward, and its values could not be compared",
    "It is harmless if it changes nothing the second time. A run on the CPU can tell."};
static const struct blind_spot unknown_elements = {
    "indices", "a write to elements that are not known may have hit a tensor that was saved for backward",
    "Write after the backward pass, or save a `clone()`."};

/* A view that was recalled after a write. Holds references. */
struct spoiled {
    struct view *view;
    struct overwrite culprit;
    struct moment recalled;
    const char *reader;             /* interned */
    const struct blind_spot *doubt; /* NULL, or why the write can be neither blamed nor cleared */
};

static bool contents_are_known(const struct storage *storage)
{
    return storage->contents_time && storage->contents_time >= storage->memory->last_write;
}

static void remember_contents(struct watch *watch)
{
    const struct storage *storage = watch->view->storage;
    if (!storage->memory || !contents_are_known(storage) ||
        (watch->contents && watch->contents->len == MOST_CONTENTS)) {
        g_clear_pointer(&watch->contents, g_array_unref);
        watch->contents_from = watch->ticket;
        return;
    }
    if (!watch->contents)
        watch->contents = g_array_new(FALSE, FALSE, sizeof(struct contents));
    g_array_append_vals(watch->contents, &(struct contents){watch->ticket, storage->contents}, 1);
}

static bool is_unchanged(const struct watch *watch, uint64_t ticket)
{
    const struct storage *storage = watch->view->storage;
    if (!watch->contents || ticket < watch->contents_from || !storage->memory || !contents_are_known(storage))
        return false;
    guint entry = watch->contents->len - 1;
    while (entry > 0 && g_array_index(watch->contents, struct contents, entry - 1).ticket > ticket)
        entry--;
    return g_array_index(watch->contents, struct contents, entry).hash == storage->contents;
}

void saved_keep(struct view *view, const struct moment *at, uint64_t ticket)
{
    struct watch *watch = view->watch;
    if (!watch) {
        watch = view->watch = memory_watch(view, at, false);
        watch->tickets_compare = true;
    }
    watch->tickets_compare &= watch->since.thread == at->thread && watch->ticket <= ticket;
    watch->since = *at;
    watch->ticket = ticket;
}

/*
 * A mask or a clamp that is applied before each use changes nothing the second time, but only a hash can tell it from
 * an update that does. This is such a write, to memory that the host could not hash.
 */
static bool repeats_last_write_unhashed(const struct operation *operation, const struct view *written,
                                        const struct storage *kept)
{
    if (written->storage != kept || contents_are_known(kept) || !kept->memory->writes.count ||
        operation->at.op->traits & STRIDESCOPE_COPIES)
        return false;
    const struct deed *last = &kept->memory->writes.deeds[kept->memory->writes.count - 1];
    return last->at.op == operation->at.op && sites_share_location(last->at.site, operation->at.site) &&
           views_are_identical(last->view, written);
}

void saved_notice_write(const struct operation *operation, const struct access *written, struct watch *watch)
{
    struct ss_witness witness;
    /* The first write after a keeping is the one to blame. */
    if ((watch->latest.write.view && watch->latest.ticket == watch->ticket) ||
        operation->at.time <= watch->since.time ||
        !accesses_surely_meet(written, &(struct access){watch->view}, &witness))
        return;
    if (watch->contents && !is_unchanged(watch, watch->latest.ticket - 1)) {
        deed_clear(&watch->last_change.write);
        watch->last_change = watch->latest;
    } else {
        deed_clear(&watch->latest.write);
    }
    remember_contents(watch);
    watch->latest = (struct overwrite){{view_ref(written->view), .at = operation->at},
                                       witness.byte,
                                       watch->since,
                                       watch->ticket,
                                       repeats_last_write_unhashed(operation, written->view, watch->view->storage)};
}

static void clear_spoiled(gpointer data)
{
    struct spoiled *spoiled = data;
    view_unref(spoiled->view);
    deed_clear(&spoiled->culprit.write);
}

static void await_read(struct process *process, const struct spoiled *spoiled)
{
    struct thread *thread = process_thread(process, spoiled->recalled.thread);
    if (!thread->spoiled) {
        thread->spoiled = g_array_new(FALSE, FALSE, sizeof(struct spoiled));
        g_array_set_clear_func(thread->spoiled, clear_spoiled);
    }
    view_ref(spoiled->view);
    view_ref(spoiled->culprit.write.view);
    g_array_append_vals(thread->spoiled, spoiled, 1);
}

/* The latest write since the keeping whose unknown elements lie partly in the view; or NULL. */
static const struct deed *find_vague_write(const struct watch *watch)
{
    const struct log *writes = &watch->memory->writes;
    for (unsigned i = writes->count; i-- > 0 && writes->deeds[i].at.time > watch->since.time;) {
        const struct deed *write = &writes->deeds[i];
        if (write->is_vague && !view_covers(watch->view, write->view) &&
            views_meet(watch->view, write->view, NULL) != SS_DISJOINT)
            return write;
    }
    return NULL;
}

void saved_recall(struct process *process, struct view *view, const struct moment *at, uint64_t ticket,
                  const char *reader)
{
    const struct watch *watch = view->watch;
    if (!watch)
        return;
    if (watch->latest.write.view && watch->tickets_compare && ticket < watch->latest.ticket &&
        !is_unchanged(watch, ticket)) {
        bool latest_is_harmless = watch->last_change.write.view && is_unchanged(watch, watch->latest.ticket - 1);
        const struct overwrite *culprit = latest_is_harmless ? &watch->last_change : &watch->latest;
        bool is_doubtful = culprit->may_change_nothing && watch->ticket > culprit->ticket;
        await_read(process,
                   &(struct spoiled){view, *culprit, *at, g_intern_string(reader), is_doubtful ? &unhashed : NULL});
        return;
    }
    const struct deed *vague = find_vague_write(watch);
    if (vague)
        await_read(process, &(struct spoiled){view, {{vague->view, .at = vague->at}}, *at, .doubt = &unknown_elements});
}

static void report(struct process *process, const struct spoiled *spoiled)
{
    const struct overwrite *culprit = &spoiled->culprit;
    const struct deed *write = &culprit->write;
    struct view *view = spoiled->view;
    if (spoiled->doubt) {
        analysis_unchecked(process, write->at.site, spoiled->doubt);
        return;
    }
    struct finding *finding = finding_count(process, RULE_SAVED, &write->at);
    if (!finding_is_new(finding))
        return;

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

void saved_check_read(const struct operation *operation, const struct access *read)
{
    GArray *list = operation->thread->spoiled;
    for (guint i = 0; i < list->len;) {
        const struct spoiled *spoiled = &g_array_index(list, struct spoiled, i);
        if (!reads_overwritten_bytes(read->view, spoiled)) {
            i++;
            continue;
        }
        report(operation->process, spoiled);
        g_array_remove_index_fast(list, i);
    }
}
