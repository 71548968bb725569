/* stale: a view is used after its memory was freed or moved. storages.c works out when that has happened. */
#include "analyzer/describe.h"
#include "analyzer/rules/each.h"

void stale_check(const struct operation *operation, const struct access *access)
{
    static const char *const causes[] = {
        [LOSS_NONE] = "its memory was taken away",
        [LOSS_FREED] = "its memory was freed",
        [LOSS_MOVED] = "the owner of its memory moved the data elsewhere",
        [LOSS_BY_OWNER] = "the owner of its memory moved or freed it",
        [LOSS_SHRUNK] = "its storage was shrunk",
    };
    struct finding *finding = finding_count(operation->process, RULE_STALE, &operation->at);
    if (!finding_is_new(finding))
        return;

    const struct storage *storage = access->view->storage;
    g_autofree char *name = describe_parameter(operation, access);
    finding_say(finding, "%s %s `%s` after %s", operation->at.op->name,
                access->use & STRIDESCOPE_WRITE ? "writes" : "reads", name, causes[storage->loss]);
    finding_operand(finding, operation, access);
    finding_origin(finding, access->view, "the view");
    finding_step(finding, storage->lost_at, causes[storage->loss]);
    finding_step(finding, &operation->at, "the view was used, and still points at the old memory");
}
