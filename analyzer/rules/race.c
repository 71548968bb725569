/* race: two threads touch the same bytes, one writes, and nothing orders them (see timelines.h). */
#include "analyzer/rules/rule.h"

enum { REMEMBERED_ACCESSES = 16 };

/* On an alias set. */
struct accesses {
    struct slot slot;
    struct epoch allocated;
    struct history history;
};

static void clear_accesses(void *slot)
{
    history_clear(&((struct accesses *)slot)->history);
}

static const struct slot_type accesses_type = {sizeof(struct accesses), clear_accesses};

static bool is_write(const struct past_access *past)
{
    return past->use & STRIDESCOPE_WRITE;
}

/* Whatever would race with the earlier one races with the later one too. */
static bool supersedes(const struct past_access *later, const struct past_access *earlier)
{
    return later->epoch.slot == earlier->epoch.slot && is_write(later) >= is_write(earlier) &&
           views_are_identical(later->view, earlier->view);
}

static void tell(struct finding *finding, const struct past_access *past, const char *remark)
{
    g_autofree char *text =
        g_strdup_printf("thread %u %s the bytes%s", past->at.thread, is_write(past) ? "wrote" : "read", remark);
    finding_step(finding, &past->at, text);
}

static void report(struct process *process, const struct past_access *earlier, const struct past_access *later,
                   int64_t byte)
{
    const struct past_access *write = is_write(later) ? later : earlier, *other = write == later ? earlier : later;
    struct finding *finding = finding_count(process, RULE_RACE, &write->at);
    if (!finding_is_new(finding))
        return;
    finding_say(finding, "%s writes bytes that another thread %s, and no start, join, lock or queue orders the two",
                write->at.op->name, is_write(other) ? "also writes" : "reads");
    finding_view(finding, write->view, "write", "in this thread");
    finding_view(finding, other->view, is_write(other) ? "write" : "read", "in the other thread");
    finding_witness_at(finding, write->view, other->view, byte, "this thread's view", "the other thread's", "");
    finding_step(finding, &write->view->storage->origin, "the memory was allocated");
    tell(finding, earlier, "");
    tell(finding, later, ", in no fixed order with that");
}

static void on_view_made(const struct operation *operation, struct view *view)
{
    const struct storage *storage = view->storage;
    if (view->parent || !timelines_are_several(operation->process->timelines) || !storage->aliases ||
        storage->origin.time != operation->at.time || storage->flags & STORAGE_BORROWED)
        return;
    struct accesses *accesses = slot_ensure(&storage->aliases->slots, &accesses_type);
    accesses->allocated = timeline_now(operation->thread->timeline);
}

/*
 * A thread that is not ordered after an allocation was handed the memory by unseen means, such as a list or a flag.
 * That may have been at any time before its own first access, so only what came after can be said to race with it.
 */
static unsigned first_rival(const struct accesses *accesses, const struct timeline *timeline)
{
    unsigned first = 0;
    if (!timeline_is_after(timeline, accesses->allocated))
        while (first < accesses->history.count && accesses->history.entries[first].epoch.slot != timeline->slot)
            first++;
    return first;
}

static void check_access(const struct operation *operation, const struct access *access)
{
    const struct timeline *timeline = operation->thread->timeline;
    struct accesses *accesses = slot_ensure(&access->view->storage->aliases->slots, &accesses_type);
    struct past_access now = {access->view, NULL, operation->at, access->use, timeline_now(timeline)};
    for (unsigned i = first_rival(accesses, timeline); i < accesses->history.count; i++) {
        const struct past_access *before = &accesses->history.entries[i];
        struct ss_witness witness;
        if ((is_write(before) || is_write(&now)) && !(before->use & now.use & USE_BOOKKEEPING) &&
            !timeline_is_after(timeline, before->epoch) &&
            accesses_surely_meet(access, &(struct access){before->view, .use = before->use}, &witness))
            report(operation->process, before, &now, witness.byte);
    }
    history_add(&accesses->history, REMEMBERED_ACCESSES, &now, supersedes);
}

static void on_operation(const struct operation *operation)
{
    if (operation->thread->timeline->slot == NO_SLOT)
        return;
    FOR_EACH_ACCESS(access, operation)
        if (touches_bytes(access) && access->view->storage->aliases)
            check_access(operation, access);
}

const struct observer race_rule = {
    .on_operation = on_operation,
    .operation_facts = OPERATION_AMONG_THREADS,
    .on_view_made = on_view_made,
};
