/* stale: a view is used after its memory was freed or moved, which storages.c works out, or outside its storage. */
#include <inttypes.h>

#include "analyzer/describe.h"
#include "analyzer/model/streams.h"
#include "analyzer/rules/rule.h"

static void tell_out_of_bounds(struct finding *finding, const struct operation *operation, const struct access *access)
{
    const struct view *view = access->view;
    g_autofree char *name = describe_parameter(operation, access);
    finding_say(finding, "%s %s `%s`, which spans bytes %" PRId64 " to %" PRId64 " of a storage of %" PRId64 " bytes",
                operation->at.op->name, access->use & STRIDESCOPE_WRITE ? "writes" : "reads", name,
                view->offset + view->shape->span.begin, view->offset + view->shape->span.end, view->storage->bytes);
    finding_operand(finding, operation, access);
    finding_step(finding, &view->storage->origin, "the storage was allocated");
    finding_origin(finding, view, "the view");
    finding_step(finding, &operation->at, "the view was used, and reaches outside the storage");
    finding_advise(finding, "Keep the view's offset, sizes and strides within its storage.");
}

static void tell_loss(struct finding *finding, const struct operation *operation, const struct access *access)
{
    static const char *const causes[] = {
        [LOSS_NONE] = "its memory was taken away",
        [LOSS_FREED] = "its memory was freed",
        [LOSS_MOVED] = "the owner of its memory moved the data elsewhere",
        [LOSS_BY_OWNER] = "the owner of its memory moved or freed it",
        [LOSS_RETURNED] = "the call that had its memory on the stack returned",
        [LOSS_SHRUNK] = "its storage was shrunk",
    };
    const struct storage *storage = access->view->storage;
    g_autofree char *name = describe_parameter(operation, access);
    finding_say(finding, "%s %s `%s` after %s", operation->at.op->name,
                access->use & STRIDESCOPE_WRITE ? "writes" : "reads", name, causes[storage->loss]);
    finding_operand(finding, operation, access);
    finding_origin(finding, access->view, "the view");
    finding_step(finding, storage->lost_at, causes[storage->loss]);
    finding_step(finding, &operation->at, "the view was used, and still points at the old memory");
}

static void report(const struct operation *operation, const struct access *access)
{
    struct finding *finding = finding_count(operation->process, RULE_STALE, &operation->at);
    if (!finding_is_new(finding))
        return;
    const struct storage *storage = access->view->storage;
    if (storage->loss == LOSS_NONE && storage->flags & STORAGE_EXACT)
        tell_out_of_bounds(finding, operation, access);
    else
        tell_loss(finding, operation, access);
}

static void on_operation(const struct operation *operation)
{
    FOR_EACH_ACCESS(access, operation)
        if (access->is_stale && access->use & DATA_USES)
            report(operation, access);
}

static void on_stream_access(struct process *process, const struct streams *streams, const struct stream_access *access)
{
    (void)streams;
    if (!access->is_stale)
        return;
    const struct storage *storage = access->view->storage;
    struct finding *finding = finding_count_with(process, RULE_STALE, &access->at, LEVEL_ERROR, storage->origin.site);
    if (!finding_is_new(finding))
        return;
    bool writes = access->use & STRIDESCOPE_WRITE;
    const char *loss = storage->is_live ? "moved" : "freed";
    finding_say(finding, "a graph replay %s a tensor whose memory was %s after %s was captured",
                writes ? "writes" : "reads", loss, moment_name(&access->captured_at));
    struct placed_view room;
    finding_view(finding, stream_access_view(access, &room), writes ? "write" : "read", "in the graph");
    finding_step(finding, &storage->origin, "the tensor was allocated");
    finding_step(finding, &access->captured_at, "the graph captured its address");
    finding_step(finding, storage->lost_at, storage->is_live ? "its memory was moved" : "its memory was freed");
    finding_step(finding, &access->at, "the graph was replayed, and still uses the old address");
    finding_advise(finding, "Keep the tensor alive for as long as the graph is replayed, and copy new values into it.");
}

const struct observer stale_rule = {
    .on_operation = on_operation,
    .operation_facts = OPERATION_USES_STALE,
    .on_stream_access = on_stream_access,
};
