/*
 * clobber: a write through one view changes another, older one that is read later.
 *
 * That is what views are for, so the work lies in ranking. The likely bug is a view that was taken as a snapshot:
 * never written through, changed once, then read. Caches, gates and flat buffers are changed and read over and over.
 */
#include "analyzer/rules/each.h"

enum { ROUTINE_TIMES = 3, LIKELIHOOD_OF_ROUTINE = 15 };

static bool descends_from(const struct view *view, const struct view *ancestor)
{
    while (view && view != ancestor)
        view = view->parent;
    return view;
}

static int likelihood_of(const struct view *victim, const struct view *writer, const struct deed *write)
{
    if (victim->times_clobbered >= ROUTINE_TIMES)
        return LIKELIHOOD_OF_ROUTINE;
    const struct operator_info *allocation = victim->storage->origin.op;
    bool fills_scratch = allocation && allocation->traits & TRAIT_MAKES_SCRATCH &&
                         victim->origin.time < victim->storage->memory->first_write && !victim->last_read &&
                         !(write->use & STRIDESCOPE_READ);
    if (fills_scratch)
        return 10;
    /* Writing into a part and then reading the whole is ordinary. A second name for the whole is less so. */
    if (descends_from(writer, victim))
        return views_are_identical(writer, victim) ? 45 : 20;
    if (victim->was_written)
        return 25;
    bool is_whole_alias = victim->parent && views_are_identical(victim, victim->parent);
    bool first_fill = !victim->last_read && !(write->use & STRIDESCOPE_READ);
    return 70 + (is_whole_alias ? 15 : 0) - (first_fill ? 15 : 0);
}

static void report(const struct operation *operation, const struct access *read, struct view *victim,
                   const struct deed *write, int64_t byte)
{
    struct view *writer = view_name_at(write->view, write->at.site);
    struct finding *finding = finding_count(operation->process, RULE_CLOBBER, &write->at);
    victim->times_clobbered++;
    if (finding_is_new(finding) || victim->times_clobbered >= ROUTINE_TIMES)
        finding_doubt(finding, likelihood_of(victim, writer, write));
    if (!finding_is_new(finding))
        return;

    g_autofree char *name =
        victim->label ? g_strdup_printf("`%s`, an older view", victim->label) : g_strdup("an older view");
    finding_say(finding, "%s also changes %s of the same bytes, which %s reads later", write->at.op->name, name,
                operation->at.op->name);
    finding_view(finding, write->view, "write", "written");
    finding_view(finding, read->view, "read", "read later");
    finding_witness_at(finding, write->view, read->view, byte, "the written view", "the older one", "");
    finding_origin(finding, victim, "the older view");
    finding_step(finding, &write->at, "its bytes were written through another view");
    finding_step(finding, &operation->at, "it was read, with the new values");
}

void clobber_check(const struct operation *operation, const struct access *read)
{
    const struct memory *memory = read->view->storage->memory;
    if (memory->storages.length == 1 && read->view->storage->views.length == 1 && memory->writes.count == 1 &&
        memory->writes.deeds->view == read->view)
        return;
    struct view *victim = view_name_at(read->view, operation->at.site);
    uint64_t since = victim->last_touched;
    victim->last_touched = operation->at.time;
    if (memory->last_write <= since || !victim->id)
        return;

    for (const struct deed *write = memory->writes.deeds; write < memory->writes.deeds + memory->writes.count;
         write++) {
        struct ss_witness witness;
        if (write->at.time > since && !write->is_error && !view_goes_by(write->view, write->at.site, victim) &&
            !view_goes_by(read->view, operation->at.site, view_name_at(write->view, write->at.site)) &&
            accesses_surely_meet(&(struct access){write->view, .use = write->use}, read, &witness)) {
            report(operation, read, victim, write, witness.byte);
            return;
        }
    }
}
