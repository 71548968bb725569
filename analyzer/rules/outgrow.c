/* outgrow: an output is resized, which also resets its strides, and so comes to cover bytes of other live views. */
#include "analyzer/describe.h"
#include "analyzer/model/siblings.h"
#include "analyzer/rules/rule.h"

/* An output with gaps gains its first byte early, and a dense one is settled by its span. */
enum { MOST_ELEMENTS_TRIED = 1 << 16 };

/* A byte that the new layout covers and the old one did not. */
static bool find_gained_byte(const struct view *before, const struct view *after, int64_t *byte)
{
    if (view_covers(before, after))
        return false;
    struct ss_layout old = view_layout(before), new = view_layout(after);
    int64_t index[SS_MAX_RANK] = {0}, unused[SS_MAX_RANK];
    int tried = 0;
    do {
        *byte = layout_address(&new, index);
        if (!layout_index_of(&old, *byte, unused))
            return true;
    } while (++tried < MOST_ELEMENTS_TRIED && layout_next_index(&new, index));
    *byte = view_span(before).end;
    return layout_index_of(&new, *byte, unused);
}

static struct view *find_neighbour(struct process *process, const struct access *written, int64_t *byte)
{
    siblings_find(process, written->view, process->found);
    for (guint i = 0; i < process->found->len; i++) {
        struct view *other = process->found->pdata[i];
        struct ss_layout layout = view_layout(other);
        struct ss_witness witness;
        if (other == written->view)
            continue;
        if (layout_index_of(&layout, *byte, witness.first))
            return other;
        if (views_meet(other, written->before_resize, NULL) == SS_DISJOINT &&
            views_meet(other, written->view, &witness) == SS_OVERLAP) {
            *byte = witness.byte;
            return other;
        }
    }
    return NULL;
}

/*
 * An empty output is how a caller asks for the resize, and then it may fill the room that it had before. But an empty
 * slice of a larger tensor has no room, unless that tensor is scratch memory which is reused from its start.
 */
static bool asks_for_resize(const struct view *output)
{
    const struct storage *storage = output->storage;
    bool is_scratch = storage->origin.op && storage->origin.op->traits & TRAIT_MAKES_SCRATCH &&
                      (!output->offset || !storage->aliases || !storage->aliases->last_write);
    return !output->shape->bytes && (!output->parent || output->parent->id == output->id || is_scratch);
}

static void on_write(const struct operation *operation, const struct access *written)
{
    struct view *before = written->before_resize;
    int64_t byte;
    if (!before || asks_for_resize(before) || before->storage != written->view->storage ||
        !find_gained_byte(before, written->view, &byte))
        return;
    struct view *neighbour = find_neighbour(operation->process, written, &byte);
    struct finding *finding = neighbour ? finding_count(operation->process, RULE_OUTGROW, &operation->at) : NULL;
    if (!finding || !finding_is_new(finding))
        return;

    g_autofree char *name = describe_parameter(operation, written);
    finding_say(finding, "%s resizes `%s` to the shape of its result, and so writes outside the view that was passed",
                operation->at.op->name, name);
    finding_view(finding, written->view, "write", "as resized");
    finding_view(finding, before, "other", "as passed");
    finding_view(finding, neighbour, "other", "its neighbour");
    finding_witness_at(finding, written->view, neighbour, byte, "the resized output", "its neighbour",
                       ", and was not part of the output that was passed");
    finding_origin(finding, before, "the output");
    finding_step(finding, &operation->at, "it was resized and written");
}

const struct observer outgrow_rule = {.on_write = on_write};
