/*
 * pinned: a small view is all that keeps a large storage alive.
 *
 * That is so for a moment in most programs, between taking a slice and cloning it. It is reported when such storages
 * pile up, when one lasts to the end, or when a sliver of one is used again and again. A small view that is
 * saved pins its storage too: all of it goes into the file, and comes back when that is loaded.
 */
#include "analyzer/rules/each.h"

enum {
    MIB = 1 << 20,
    LEAST_RATIO = 32,
    PILE_COUNT = 3,
    PILE_BYTES = 12 * MIB,
    LASTING_BYTES = 8 * MIB,
    SAVED_BYTES = 4 * MIB,
    LASTING_RATIO = 100,
    SLIVER_RATIO = 500,
    SLIVER_USES = 2,
    MOST_VIEWS_TRIED = 4,
};

/* The storages that are pinned by views from one call site. */
struct pile {
    GQueue pins;
    int64_t wasted_bytes;
};

struct pin {
    GList link; /* its data is the storage */
    struct pile *pile;
    struct view *keeper; /* a reference */
    int64_t wasted_bytes;
    unsigned uses;
    bool is_reported;
};

void pinned_forget(struct storage *storage)
{
    g_autofree struct pin *pin = g_steal_pointer(&storage->pin);
    if (pin) {
        g_queue_unlink(&pin->pile->pins, &pin->link);
        pin->pile->wasted_bytes -= pin->wasted_bytes;
        view_unref(pin->keeper);
    }
}

static bool has_ratio(const struct storage *storage, int64_t ratio)
{
    return storage->reachable_bytes <= storage->bytes / ratio;
}

static struct view *find_keeper(const struct storage *storage)
{
    const GList *link = storage->views.head;
    for (int tried = 0; link && tried < MOST_VIEWS_TRIED; tried++, link = link->next) {
        struct view *view = link->data;
        if (!view->is_unnamed && view->origin.op && view->parent)
            return view;
    }
    return NULL;
}

void pinned_update(struct process *process, struct storage *storage)
{
    /* What a host keeps for itself, it lets go of by itself. */
    bool is_pinned = storage->bytes >= REFCOUNTS_LEAST_BYTES && storage->is_live &&
                     !(storage->flags & STORAGE_BORROWED) && !storage->kept_views && storage->reachable_bytes > 0 &&
                     has_ratio(storage, LEAST_RATIO) && !process->is_exiting;
    if (storage->pin && (!is_pinned || !storage->pin->keeper->is_live))
        pinned_forget(storage);
    struct view *keeper = is_pinned && !storage->pin ? find_keeper(storage) : NULL;
    if (!keeper)
        return;

    struct pile *pile = g_hash_table_lookup(process->pins, keeper->origin.site);
    if (!pile)
        g_hash_table_insert(process->pins, keeper->origin.site, pile = g_new0(struct pile, 1));
    struct pin *pin = storage->pin = g_new(struct pin, 1);
    *pin = (struct pin){{storage}, pile, view_ref(keeper), storage->bytes - storage->reachable_bytes};
    g_queue_push_tail_link(&pile->pins, &pin->link);
    pile->wasted_bytes += pin->wasted_bytes;
}

static char *format_bytes(int64_t bytes)
{
    return g_format_size_full((guint64)bytes, G_FORMAT_SIZE_IEC_UNITS);
}

void pinned_check_saved(const struct operation *operation)
{
    int64_t saved_bytes = 0;
    for (size_t i = 1; i < operation->access_count; i++)
        saved_bytes +=
            MIN(operation->accesses[i].view->shape->bytes, operation->accesses->view->storage->bytes - saved_bytes);
    if (!saved_bytes)
        return;
    struct view *view = operation->accesses[1].view;
    if (view->storage->bytes < SAVED_BYTES || saved_bytes > view->storage->bytes / LEAST_RATIO)
        return;
    struct finding *finding = finding_count(operation->process, RULE_PINNED, &operation->at);
    if (!finding_is_new(finding))
        return;
    g_autofree char *small = format_bytes(saved_bytes), *large = format_bytes(view->storage->bytes);
    finding_say(finding, "%s writes out a whole storage of %s for a view of %s", operation->at.op->name, large, small);
    finding_view(finding, view, "read", "the small view");
    finding_step(finding, &view->storage->origin, "the storage was allocated");
    finding_origin(finding, view, "the small view");
    finding_step(finding, &operation->at, "it was saved, with all of its storage");
    finding_advise(finding, "Save a `clone()` of the view.");
}

static void report(struct process *process, const struct storage *storage)
{
    struct pin *pin = storage->pin;
    if (pin->is_reported)
        return;
    pin->is_reported = true;
    /* The blame lies with the slice, not with a later `detach()` of it. */
    struct view *slice = pin->keeper;
    while (slice->parent && slice->parent->origin.op && slice->parent->shape->bytes == slice->shape->bytes)
        slice = slice->parent;
    struct finding *finding = finding_count(process, RULE_PINNED, &slice->origin);
    if (!finding_is_new(finding))
        return;
    g_autofree char *small = format_bytes(storage->reachable_bytes);
    g_autofree char *large = format_bytes(storage->bytes);
    finding_say(finding, "a view of %s made by %s is all that keeps a storage of %s alive", small,
                moment_name(&slice->origin), large);
    finding_view(finding, slice, "other", "the small view");
    finding_step(finding, &storage->origin, "the storage was allocated");
    finding_step(finding, &slice->origin, "the small view was made, and it outlives the tensor that it came from");
}

static void check_pile(struct process *process, const struct pile *pile)
{
    if (pile->pins.length < PILE_COUNT || pile->wasted_bytes < PILE_BYTES)
        return;
    for (const GList *link = pile->pins.tail; link && !((struct storage *)link->data)->pin->is_reported;
         link = link->prev)
        report(process, link->data);
}

void pinned_notice_use(struct process *process, struct storage *storage)
{
    check_pile(process, storage->pin->pile);
    if (++storage->pin->uses >= SLIVER_USES && storage->bytes >= LASTING_BYTES && has_ratio(storage, SLIVER_RATIO))
        report(process, storage);
}

void pinned_notice_allocation(struct process *process, const struct storage *storage)
{
    if (storage->bytes < REFCOUNTS_LEAST_BYTES)
        return;
    GHashTableIter piles;
    g_hash_table_iter_init(&piles, process->pins);
    for (gpointer pile; g_hash_table_iter_next(&piles, NULL, &pile);) {
        check_pile(process, pile);
        if (!((struct pile *)pile)->pins.length)
            g_hash_table_iter_remove(&piles);
    }
}

void pinned_check_at_exit(struct process *process)
{
    g_autoptr(GList) piles = g_hash_table_get_values(process->pins);
    for (const GList *each = piles; each; each = each->next) {
        const struct pile *pile = each->data;
        check_pile(process, pile);
        for (const GList *link = pile->pins.head; link && pile->wasted_bytes >= LASTING_BYTES; link = link->next)
            if (has_ratio(link->data, LASTING_RATIO))
                report(process, link->data);
    }
}
