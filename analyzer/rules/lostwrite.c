/*
 * lostwrite: a copy that can pass for a view is written, and released with no read since. It is an error if the
 * statement that made the copy wrote it and let it go, as `x[mask][0] = 1` does, so that nothing can have read it; and
 * a warning if the program has no further use for the copy, and goes on to read the original instead. It is also a
 * warning if an operation replaces the output that it was given with new memory, and nothing reads that.
 *
 * That a copy was not read in this run is not enough: the program may read it in another, or by means that are not
 * traced. So where the tracer can read the function's instructions, they must rule that out.
 */
#include "analyzer/model/code_facts.h"
#include "analyzer/rules/rule.h"
#include "analyzer/source/places.h"

enum { REMEMBERED_LOSSES = 8 };

/* On the storage of a copy. */
struct copy {
    struct slot slot;
    struct past_access write; /* the first since the last read. Its `source` is the original. */
    struct moment last_write;
    bool was_read;
    bool ends_unread; /* the host says that the instruction which wrote it has released it */
    bool has_lender;  /* the original's bytes outlive its storage */
};

/* On the storage of an original: writes to released copies of it, which are reported if it is read. */
struct losses {
    struct slot slot;
    struct history writes;
};

static void clear_copy(void *slot)
{
    past_access_clear(&((struct copy *)slot)->write);
}

static void clear_losses(void *slot)
{
    history_clear(&((struct losses *)slot)->writes);
}

static void on_copy_access(void *slot, const struct operation *operation, const struct access *access);
static void on_original_access(void *slot, const struct operation *operation, const struct access *access);

static const struct slot_type copy_type = {sizeof(struct copy), clear_copy, on_copy_access};
static const struct slot_type losses_type = {sizeof(struct losses), clear_losses, on_original_access};
static const struct slot_type facts_type = CODE_FACTS_SLOT;

static void report(struct process *process, const struct past_access *write, enum level level)
{
    const struct moment *made = &write->view->storage->origin;
    struct finding *finding = finding_count_with(process, RULE_LOSTWRITE, &write->at, level, NULL);
    if (!finding_is_new(finding))
        return;
    finding_say(finding, "%s writes into a copy made by %s, which nothing reads: the original stays as it was",
                write->at.op->name, moment_name(made));
    finding_view(finding, write->view, "write", "the copy");
    finding_view(finding, write->source, "other", "the original");
    finding_step(finding, made, "a copy was made, not a view");
    finding_step(finding, &write->at, "the copy was written, and later dropped unread");
}

/* ---- An output that was given new memory ---- */

/* On the new storage, until it is read. The write's `source` is the view that was meant. */
struct replacement {
    struct slot slot;
    struct past_access write;
};

static void clear_replacement(void *slot)
{
    past_access_clear(&((struct replacement *)slot)->write);
}

static void on_replacement_access(void *slot, const struct operation *operation, const struct access *access);

static const struct slot_type replacement_type = {sizeof(struct replacement), clear_replacement, on_replacement_access};

static void on_replacement_access(void *slot G_GNUC_UNUSED, const struct operation *operation G_GNUC_UNUSED,
                                  const struct access *access)
{
    /* Making another view of it counts as a use too. */
    if (access->use & STRIDESCOPE_READ || !(access->use & (STRIDESCOPE_WRITE | STRIDESCOPE_RESULT)))
        slot_remove(&access->view->storage->slots, &replacement_type);
}

/* A view that has been read before may be a variable that is used again for something else. */
static void follow_replacement(const struct operation *operation, struct view *view)
{
    struct view *meant = operation->access_count ? operation->accesses[0].view : NULL;
    if (!meant || meant->last_read || meant->id != view->id || slot_find(view->storage->slots, &replacement_type))
        return;
    struct replacement *replacement = slot_ensure(&view->storage->slots, &replacement_type);
    replacement->write = (struct past_access){view_ref(view), view_ref(meant), operation->at};
}

static void report_replacement(struct process *process, const struct past_access *write)
{
    struct finding *finding = finding_count_with(process, RULE_LOSTWRITE, &write->at, LEVEL_WARNING, NULL);
    if (!finding_is_new(finding))
        return;
    finding_say(finding, "%s gives its output new memory, which nothing reads: the original stays as it was",
                write->at.op->name);
    finding_view(finding, write->view, "write", "the result");
    finding_view(finding, write->source, "other", "the output that was passed");
    finding_step(finding, &write->at, "the output did not have the size or type of the result, and was replaced");
    finding_advise(finding, "Pass an output that has the size and type of the result.");
}

/* ---- Following a copy ---- */

static void on_view_made(const struct operation *operation, struct view *view)
{
    struct storage *storage = view->storage;
    if (operation->at.op->traits & TRAIT_REPLACES_OUTPUT)
        follow_replacement(operation, view);
    if (!(operation->at.op->traits & STRIDESCOPE_LOOKS_LIKE_VIEW) || view->parent || !operation->access_count ||
        storage->origin.time != operation->at.time || !storage->is_live || slot_find(storage->slots, &copy_type))
        return;
    /* A framework's copy is its own affair. For exposed memory, the host itself says whose statement has lost a write.
     */
    bool is_exposed = storage->flags & STORAGE_EXPOSED;
    if (!is_exposed && !site_is_direct(operation->at.site))
        return;
    struct copy *copy = slot_ensure(&storage->slots, &copy_type);
    copy->write.source = view_ref(operation->accesses[0].view);
    copy->has_lender = is_exposed && copy->write.source->storage->flags & STORAGE_BORROWED;
}

static void on_copy_access(void *slot, const struct operation *operation, const struct access *access)
{
    struct copy *copy = slot;
    struct storage *storage = access->view->storage;
    bool writes = access->use & STRIDESCOPE_WRITE;
    if (operation->is_self_copy) {
        copy->last_write = operation->at;
    } else if (!writes && access->use & STRIDESCOPE_READ) {
        /* A later write can still be lost, as in `a[mask][0] += 1`. */
        view_unref(g_steal_pointer(&copy->write.view));
        copy->was_read = true;
    } else if (!writes) {
        if (access->use & STRIDESCOPE_ESCAPES)
            slot_remove(&storage->slots, &copy_type);
    } else if (operation->at.site == storage->origin.site ||
               !(copy->write.source->storage->is_live || copy->has_lender)) {
        /* One call both made and wrote it, as a backward pass does; or there is no original that was meant. */
        slot_remove(&storage->slots, &copy_type);
    } else if (access->view->shape->bytes) {
        copy->last_write = operation->at;
        if (!copy->write.view)
            copy->write = (struct past_access){view_ref(access->view), copy->write.source, operation->at};
    }
}

static void on_mark(struct process *process G_GNUC_UNUSED, struct view *view, const struct moment *at G_GNUC_UNUSED,
                    const struct mark_record *mark, const char *text G_GNUC_UNUSED)
{
    struct copy *copy = slot_find(view->storage->slots, &copy_type);
    if (copy && mark->kind == MARK_UNREAD)
        copy->ends_unread = true;
    else if (copy && mark->kind == MARK_SAVED)
        slot_remove(&view->storage->slots, &copy_type);
}

/* ---- Judging it when it is released ---- */

/* What the function that made the copy does with it, and where that function was at the last write. */
struct code {
    const struct result_use_record *use; /* NULL if its instructions are not known */
    int64_t position;
    bool wrote_itself; /* and not through another function */
};

static struct code find_code(const struct process *process, struct site *made, const struct site *written)
{
    for (size_t depth = 0; depth < made->frame_count; depth++) {
        const struct result_use_record *use = code_facts_find(process, &facts_type, made, depth);
        if (!use)
            continue;
        const struct place *own = site_location(made);
        bool is_own = own->claim != NOT_OWN && own->line == (int)made->frames[depth]->line;
        return (struct code){use, is_own ? position_in_caller(made, depth, written) : -1,
                             written->frame_count == made->frame_count - depth};
    }
    return (struct code){0};
}

/* `f(x[mask])` may keep its argument, so the release must also come at once. */
static bool is_discarded_by_its_statement(const struct process *process, const struct copy *copy, struct code code)
{
    const struct thread *thread = process_find_thread(process, copy->last_write.thread);
    return code.use && code.use->fate == RESULT_DISCARDED && code_range_has(code.use->last_use, code.position) &&
           (code.wrote_itself || !copy->was_read) && !process->is_over && thread &&
           thread->last_data_operation == copy->last_write.time;
}

static bool has_no_further_use(const struct storage *storage, const struct copy *copy, struct code code)
{
    const struct result_use_record *use = code.use;
    bool is_exposed = storage->flags & STORAGE_EXPOSED;
    /* One that has been read is a working copy, whose last update may well be in vain. */
    if (!is_exposed && copy->was_read)
        return false;
    if (!use)
        return !is_exposed;
    if (use->fate < RESULT_NAMED || code.position < use->statement.end)
        return false;
    bool last_use_wrote = code_range_has(use->last_use, code.position);
    /* Any other use of exposed memory may have kept an alias, or read it unseen. */
    if (is_exposed)
        return use->fate == RESULT_NAMED && use->use_count == last_use_wrote;
    return last_use_wrote || use->last_use.end <= code.position;
}

static bool is_same_loss(const struct past_access *later, const struct past_access *earlier)
{
    return later->at.site == earlier->at.site;
}

static void on_storage_released(struct process *process, struct storage *storage)
{
    const struct replacement *replacement = slot_find(storage->slots, &replacement_type);
    if (replacement && process->last_blind_time <= replacement->write.at.time)
        report_replacement(process, &replacement->write);
    const struct copy *copy = slot_find(storage->slots, &copy_type);
    /* What could not be checked may have read it, and so may an alias. */
    if (!copy || !copy->write.view || process->last_blind_time > copy->write.at.time ||
        (storage->aliases && storage->aliases->storages.length > 1))
        return;
    struct storage *original = copy->write.source->storage;
    struct code code = find_code(process, storage->origin.site, copy->last_write.site);
    /* The host marks a library's statements too, and only the user's count. */
    bool ends_unread = copy->ends_unread && (code.use ? code.position >= 0 : site_is_direct(storage->origin.site));
    if (ends_unread) {
        report(process, &copy->write, site_is_direct(copy->last_write.site) ? LEVEL_ERROR : LEVEL_WARNING);
    } else if (!(storage->flags & STORAGE_EXPOSED) && is_discarded_by_its_statement(process, copy, code)) {
        report(process, &copy->write, code.wrote_itself ? LEVEL_ERROR : LEVEL_WARNING);
    } else if (!has_no_further_use(storage, copy, code)) {
        return;
    } else if (original->last_read > copy->write.at.time) {
        report(process, &copy->write, LEVEL_WARNING);
    } else if (original->is_live) {
        struct losses *losses = slot_ensure(&original->slots, &losses_type);
        history_add(&losses->writes, REMEMBERED_LOSSES, &copy->write, is_same_loss);
    }
}

static void on_original_access(void *slot, const struct operation *operation, const struct access *access)
{
    const struct history *writes = &((struct losses *)slot)->writes;
    if (!(access->use & STRIDESCOPE_READ))
        return;
    for (unsigned i = 0; i < writes->count; i++)
        report(operation->process, &writes->entries[i], LEVEL_WARNING);
    slot_remove(&access->view->storage->slots, &losses_type);
}

static void on_record(const struct observed_record *record)
{
    code_facts_add(record, &facts_type);
}

const struct observer lostwrite_rule = {
    .on_mark = on_mark,
    .on_record = on_record,
    .record_kinds = RECORD_BIT(RECORD_RESULT_USE),
    .on_view_made = on_view_made,
    .on_storage_released = on_storage_released,
};
