/* readonly: a write into memory that its owner declared read-only, or that the user froze. */
#include "analyzer/describe.h"
#include "analyzer/rules/rule.h"

struct frozen {
    struct watchpoint watchpoint;
    struct moment since;
};

static void report_owner(const struct operation *operation, const struct access *written)
{
    if (written->selection && !written->selection->offsets->len)
        return;
    struct finding *finding = finding_count(operation->process, RULE_READONLY, &operation->at);
    if (!finding_is_new(finding))
        return;
    g_autofree char *name = describe_parameter(operation, written);
    finding_say(finding, "%s writes `%s`, whose memory is borrowed from an owner that made it read-only",
                operation->at.op->name, name);
    finding_operand(finding, operation, written);
    finding_step(finding, &written->view->storage->origin, "the read-only memory was borrowed, not copied");
    finding_step(finding, &operation->at, "it was written");
}

static void on_frozen_write(struct watchpoint *watchpoint, const struct operation *operation,
                            const struct access *written)
{
    const struct moment *since = &CONTAINER_OF(watchpoint, struct frozen, watchpoint)->since;
    struct ss_witness witness;
    if (operation->at.time <= since->time ||
        !accesses_surely_meet(written, &(struct access){watchpoint->view}, &witness))
        return;
    struct finding *finding =
        finding_count_with(operation->process, RULE_READONLY, &operation->at, LEVEL_ERROR, since->site);
    if (!finding_is_new(finding))
        return;
    g_autofree char *name = describe_parameter(operation, written);
    g_autofree char *frozen = watchpoint->view->label ? g_strdup_printf("the frozen `%s`", watchpoint->view->label)
                                                      : g_strdup("a frozen tensor");
    finding_say(finding, "%s writes `%s`, which shares bytes with %s", operation->at.op->name, name, frozen);
    finding_operand(finding, operation, written);
    finding_view(finding, watchpoint->view, "other", "frozen");
    finding_witness(finding, &witness, "the destination", "the frozen tensor", "");
    finding_origin(finding, watchpoint->view, "the tensor");
    finding_step(finding, since, "it was frozen");
    finding_step(finding, &operation->at, "its bytes were written");
    finding_advise(finding, "Freeze a `clone()` if the tensor is meant as a snapshot, or thaw it before this write.");
}

static void thaw(struct watchpoint *watchpoint)
{
    watchpoint_remove(watchpoint);
    g_free(CONTAINER_OF(watchpoint, struct frozen, watchpoint));
}

static const struct watchpoint_type frozen_type = {on_frozen_write, thaw, .follows_moves = true};

static void on_write(const struct operation *operation, const struct access *written)
{
    static const struct blind_spot unknown_elements = {
        "indices", "a write to elements that are not known may have hit a frozen tensor",
        "Write to a slice that leaves the frozen part out, or freeze all of the target."};
    struct process *process = operation->process;
    if (written->view->storage->flags & STORAGE_READONLY)
        report_owner(operation, written);
    if (access_is_inexact(written) && process->last_error_time != operation->at.time &&
        watchpoints_may_meet(process, &frozen_type, written->view))
        analysis_add_unchecked(process->analysis, operation->at.site, &unknown_elements);
}

static void on_mark(struct process *process, struct view *view, const struct moment *at, const struct mark_record *mark,
                    const char *text G_GNUC_UNUSED)
{
    static const struct blind_spot unknown_storage = {
        "freeze", "memory that belongs to no known storage cannot be frozen", "Give the view a storage with an id."};
    if (mark->kind != MARK_FROZEN && mark->kind != MARK_THAWED)
        return;
    struct watchpoint *known = watchpoints_find(process, &frozen_type, view);
    if (mark->kind == MARK_THAWED) {
        if (known)
            thaw(known);
    } else if (!view->storage->aliases) {
        analysis_unchecked(process, at->site, &unknown_storage);
    } else if (view->shape->bytes && !known) {
        struct frozen *frozen = g_new(struct frozen, 1);
        frozen->since = *at;
        watchpoint_add(&frozen->watchpoint, &frozen_type, view);
    }
}

const struct observer readonly_rule = {.on_write = on_write, .on_mark = on_mark};
