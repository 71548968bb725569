/* race: two threads touch the same bytes, one writes, and neither has heard from the other since (see clocks.h). */
#include "analyzer/model/timelines.h"
#include "analyzer/rules/each.h"

static bool is_write(const struct deed *deed)
{
    return deed->use & STRIDESCOPE_WRITE;
}

/* Whatever would race with the earlier one races with the later one too. */
static bool supersedes(const struct deed *later, const struct deed *earlier)
{
    return later->slot == earlier->slot && is_write(later) >= is_write(earlier) &&
           views_are_identical(later->view, earlier->view);
}

static void tell(struct finding *finding, const struct deed *deed, const char *remark)
{
    g_autofree char *text =
        g_strdup_printf("thread %u %s the bytes%s", deed->at.thread, is_write(deed) ? "wrote" : "read", remark);
    finding_step(finding, &deed->at, text);
}

static void report(struct process *process, const struct deed *earlier, const struct deed *later, int64_t byte)
{
    const struct deed *write = is_write(later) ? later : earlier, *other = write == later ? earlier : later;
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

void race_notice_allocation(const struct operation *operation, const struct storage *storage)
{
    if (!storage->memory || storage->origin.time != operation->at.time || storage->flags & STORAGE_BORROWED)
        return;
    const struct thread *thread = operation->thread;
    storage->memory->birth_slot = (int16_t)thread->slot;
    storage->memory->birth_epoch = clock_epoch(thread->clock, thread->slot);
}

/*
 * A thread that has not heard of a memory's allocation was handed it by unseen means, such as a list or a flag. That
 * may have been at any time before its own first touch, so only what came after can be said to race with it.
 */
static const struct deed *first_rival(const struct memory *memory, const struct thread *thread)
{
    const struct deed *deed = memory->touches.deeds, *end = deed + memory->touches.count;
    if (memory->birth_epoch > clock_epoch(thread->clock, memory->birth_slot))
        while (deed < end && deed->slot != thread->slot)
            deed++;
    return deed;
}

void race_check(const struct operation *operation, const struct access *access)
{
    const struct thread *thread = operation->thread;
    if (thread->slot == UNWATCHED)
        return;
    struct memory *memory = access->view->storage->memory;
    struct log *log = &memory->touches;
    struct deed now = {access->view, NULL,         operation->at,
                       access->use,  thread->slot, clock_epoch(thread->clock, thread->slot)};
    for (const struct deed *before = first_rival(memory, thread); before < log->deeds + log->count; before++) {
        struct ss_witness witness;
        if ((is_write(before) || is_write(&now)) && !(before->use & now.use & USE_BOOKKEEPING) &&
            before->epoch > clock_epoch(thread->clock, before->slot) &&
            accesses_surely_meet(access, &(struct access){before->view, .use = before->use}, &witness))
            report(operation->process, before, &now, witness.byte);
    }
    log_add(log, LOGGED_TOUCHES, &now, supersedes);
}
