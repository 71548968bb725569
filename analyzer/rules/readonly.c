/* readonly: a write into memory that its owner declared read-only, or that the user froze. */
#include "analyzer/analysis.h"
#include "analyzer/describe.h"
#include "analyzer/rules/each.h"

void readonly_check_owner(const struct operation *operation, const struct access *written)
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

void readonly_check_frozen(const struct operation *operation, const struct access *written, const struct watch *watch)
{
    struct ss_witness witness;
    if (operation->at.time <= watch->since.time ||
        !accesses_surely_meet(written, &(struct access){watch->view}, &witness))
        return;
    struct finding *finding = finding_count(operation->process, RULE_READONLY, &operation->at);
    if (!finding_is_new(finding))
        return;
    g_autofree char *name = describe_parameter(operation, written);
    g_autofree char *frozen =
        watch->view->label ? g_strdup_printf("the frozen `%s`", watch->view->label) : g_strdup("a frozen tensor");
    finding_say(finding, "%s writes `%s`, which shares bytes with %s", operation->at.op->name, name, frozen);
    finding_operand(finding, operation, written);
    finding_view(finding, watch->view, "other", "frozen");
    finding_witness(finding, &witness, "the destination", "the frozen tensor", "");
    finding_origin(finding, watch->view, "the tensor");
    finding_step(finding, &watch->since, "it was frozen");
    finding_step(finding, &operation->at, "its bytes were written");
    finding_advise(finding, "Freeze a `clone()` if the tensor is meant as a snapshot, or thaw it before this write.");
}

void readonly_check_vague(const struct operation *operation, const struct access *written)
{
    static const struct blind_spot unknown_elements = {
        "indices", "a write to elements that are not known may have hit a frozen tensor",
        "Write to a slice that leaves the frozen part out, or freeze all of the target."};
    if (watches_may_meet_frozen(operation->process, written->view))
        analysis_add_unchecked(operation->process->analysis, operation->at.site, &unknown_elements);
}

void readonly_freeze(struct process *process, struct view *view, const struct moment *at)
{
    static const struct blind_spot unknown_storage = {
        "freeze", "memory that belongs to no known storage cannot be frozen", "Give the view a storage with an id."};
    if (!view->storage->memory)
        analysis_unchecked(process, at->site, &unknown_storage);
    else if (view->shape->bytes && !watches_find_frozen(process, view))
        memory_watch(view, at, true);
}

void readonly_thaw(struct process *process, const struct view *view)
{
    struct watch *watch = watches_find_frozen(process, view);
    if (watch)
        memory_unwatch(watch);
}
