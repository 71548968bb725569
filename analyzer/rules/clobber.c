/*
 * clobber: a write through one view changes another, older one that is read later.
 *
 * That is what views are for, and `snapshot` reports the cases that have more evidence. So this is a note, and it is
 * shown only where the sharing is of a kind that programs seldom mean.
 */
#include "analyzer/rules/rule.h"

enum { LIKELY = 80, UNLIKELY = 20 };

/* On the view by which the program reads: see view_name_at(). */
struct reader {
    struct slot slot;
    uint64_t last_touched;
};

static const struct slot_type reader_type = {sizeof(struct reader)};

static struct reader *reader_of(struct view *view)
{
    return slot_ensure(&view->slots, &reader_type);
}

static bool is_seldom_meant(const struct view *victim, const struct view *writer, const struct past_access *write)
{
    /* One repeat of an expanded view is written, or a statement overwrites what it has only just taken. */
    if (victim == writer ||
        (victim->parent && victim->origin.op && sites_share_location(victim->origin.site, write->at.site) &&
         victim->origin.site != write->at.site && !victim->last_read && site_is_direct(write->at.site)))
        return true;
    /* Where variables cannot be read, a second view of all of a tensor is the only sign of a value put aside. */
    return !site_runs_python(write->at.site) && views_are_identical(writer, victim) && !victim->was_written;
}

static void report(const struct operation *operation, const struct access *read, struct view *victim,
                   const struct past_access *write, int64_t byte)
{
    struct view *writer = view_name_at(write->view, write->at.site);
    struct finding *finding =
        finding_count_with(operation->process, RULE_CLOBBER, &write->at, LEVEL_NOTE, victim->origin.site);
    if (!finding_is_new(finding))
        return;
    finding_doubt(finding, is_seldom_meant(victim, writer, write) ? LIKELY : UNLIKELY);

    g_autofree char *name =
        victim->label ? g_strdup_printf("`%s`, an older view", victim->label) : g_strdup("an older view");
    if (victim == writer) {
        finding_say(finding,
                    "%s writes a part of an expanded view, and so changes all its repeats, which %s reads later",
                    write->at.op->name, operation->at.op->name);
        finding_advise(finding, "To give each repeat memory of its own, `clone()` the expanded view.");
    } else {
        finding_say(finding, "%s also changes %s of the same bytes, which %s reads later", write->at.op->name, name,
                    operation->at.op->name);
        finding_advise_about(finding, victim);
    }
    finding_view(finding, write->view, "write", "written");
    finding_view(finding, read->view, "read", "read later");
    finding_witness_at(finding, write->view, read->view, byte, "the written view", "the older one", "");
    finding_origin(finding, victim, "the older view");
    finding_step(finding, &write->at, "its bytes were written through another view");
    finding_step(finding, &operation->at, "it was read, with the new values");
}

/* In `a[0], a[1], a[2] = a[1], a[2], a[0]` even the line's own slices are older than its writes. */
static struct view *find_victim(struct view *view, struct site *site, uint64_t last_write)
{
    struct view *name = view_name_at(view, site);
    if (view == name || !site_is_direct(site))
        return name;
    while (view != name && (view->origin.time >= last_write || !view->id))
        view = view->parent;
    return view;
}

/* `m[0] = 1` changes every row of an expanded `m`. */
static bool writes_one_of_repeats(const struct view *name, const struct view *written)
{
    int repeats = 0;
    for (int dim = 0; dim < name->shape->layout.rank; dim++)
        repeats += name->shape->layout.sizes[dim] > 1 && !name->shape->layout.strides[dim];
    for (int dim = 0; repeats && dim < written->shape->layout.rank; dim++)
        repeats -= written->shape->layout.sizes[dim] > 1 && !written->shape->layout.strides[dim];
    return repeats > 0;
}

static bool is_through_another_view(const struct past_access *write, const struct view *read, struct site *site,
                                    const struct view *victim)
{
    if (view_goes_by(write->view, write->at.site, victim))
        return site_is_direct(write->at.site) && writes_one_of_repeats(victim, write->view);
    return site_is_direct(site) || !view_goes_by(read, site, view_name_at(write->view, write->at.site));
}

static void check_read(const struct operation *operation, const struct access *read)
{
    const struct alias_set *set = read->view->storage->aliases;
    if (set->storages.length == 1 && read->view->storage->views.length == 1 && set->writes.count == 1 &&
        set->writes.entries->view == read->view)
        return;
    struct view *victim = find_victim(read->view, operation->at.site, set->last_write);
    const struct reader *reader = slot_find(victim->slots, &reader_type);
    uint64_t since = reader ? reader->last_touched : victim->origin.time;
    if (set->last_write > since || operation->writes)
        reader_of(victim)->last_touched = operation->at.time;
    if (set->last_write <= since || !victim->id || operation->process->last_error_time == operation->at.time)
        return;

    for (const struct past_access *write = set->writes.entries; write < set->writes.entries + set->writes.count;
         write++) {
        struct ss_witness witness;
        /* The history does not keep which elements a partial write hit. For a note it is enough that it may have. */
        if (write->at.time > since && !write->is_error &&
            is_through_another_view(write, read->view, operation->at.site, victim) &&
            accesses_meet(&(struct access){write->view}, read, &witness) == SS_OVERLAP) {
            report(operation, read, victim, write, witness.byte);
            return;
        }
    }
}

static void on_operation(const struct operation *operation)
{
    FOR_EACH_ACCESS(access, operation) {
        const struct alias_set *set = access->view->storage->aliases;
        if (access->use & STRIDESCOPE_READ && set && set->last_write && touches_bytes(access))
            check_read(operation, access);
    }
}

const struct observer clobber_rule = {.on_operation = on_operation, .operation_facts = OPERATION_READS_WRITTEN};
