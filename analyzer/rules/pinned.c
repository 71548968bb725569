/*
 * pinned: small views from one place are all that keeps much memory alive. That is so for a moment in most programs,
 * between taking a slice and cloning it, so it must also last: such storages pile up, or a mere sliver of one is used
 * again and again or kept to the end.
 *
 * A small view that is serialised pins its storage too: all of it goes into the file.
 */
#include "analyzer/rules/rule.h"

enum {
    LEAST_BYTES = 8 << 20,
    SMALL_RATIO = 32,
    SLIVER_RATIO = 500,
    PILE_COUNT = 3,
    MOST_VIEWS_TRIED = 4,
};

/* The storages that are pinned by views from one call site. */
struct pile {
    GQueue pins;
    int64_t bytes;
};

struct pin {
    struct slot slot;
    GList link; /* its data is the storage */
    struct pile *pile;
    struct view *keeper; /* a reference */
    int64_t bytes;
    bool was_used, is_reported;
};

/* On the process. */
struct piles {
    struct slot slot;
    GHashTable *by_site;
};

static void clear_piles(void *slot)
{
    g_hash_table_destroy(((struct piles *)slot)->by_site);
}

static GHashTable *piles_of(struct process *process)
{
    static const struct slot_type piles_type = {sizeof(struct piles), clear_piles};
    struct piles *piles = slot_ensure(&process->slots, &piles_type);
    if (!piles->by_site)
        piles->by_site = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return piles->by_site;
}

static void clear_pin(void *slot)
{
    struct pin *pin = slot;
    g_queue_unlink(&pin->pile->pins, &pin->link);
    pin->pile->bytes -= pin->bytes;
    view_unref(pin->keeper);
}

static void on_access(void *slot, const struct operation *operation, const struct access *access);

static const struct slot_type pin_type = {sizeof(struct pin), clear_pin, on_access};

static struct pin *pin_of(const struct storage *storage)
{
    return slot_find(storage->slots, &pin_type);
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

G_GNUC_NO_INLINE static void update_pin(struct process *process, struct storage *storage)
{
    /* What a host keeps for itself, it lets go of by itself. */
    bool is_pinned = storage->bytes >= REFCOUNTS_LEAST_BYTES && storage->is_live &&
                     !(storage->flags & STORAGE_BORROWED) && !storage->saved_views && storage->reachable_bytes > 0 &&
                     has_ratio(storage, SMALL_RATIO) && !process->is_exiting;
    if (pin_of(storage) && (!is_pinned || !pin_of(storage)->keeper->is_live))
        slot_remove(&storage->slots, &pin_type);
    struct view *keeper = is_pinned && !pin_of(storage) ? find_keeper(storage) : NULL;
    if (!keeper)
        return;

    struct pile *pile = g_hash_table_lookup(piles_of(process), keeper->origin.site);
    if (!pile)
        g_hash_table_insert(piles_of(process), keeper->origin.site, pile = g_new0(struct pile, 1));
    struct pin *pin = slot_ensure(&storage->slots, &pin_type);
    *pin = (struct pin){pin->slot, {storage}, pile, view_ref(keeper), storage->bytes};
    g_queue_push_tail_link(&pile->pins, &pin->link);
    pile->bytes += pin->bytes;
}

static void on_reach_changed(struct process *process, struct storage *storage, int64_t before G_GNUC_UNUSED)
{
    if (storage->bytes >= REFCOUNTS_LEAST_BYTES || storage->slots)
        update_pin(process, storage);
}

static char *format_bytes(int64_t bytes)
{
    return g_format_size_full((guint64)bytes, G_FORMAT_SIZE_IEC_UNITS);
}

static void on_serialise(const struct operation *operation)
{
    int64_t saved_bytes = 0;
    for (size_t i = 1; i < operation->access_count; i++)
        saved_bytes +=
            MIN(operation->accesses[i].view->shape->bytes, operation->accesses->view->storage->bytes - saved_bytes);
    if (!saved_bytes)
        return;
    struct view *view = operation->accesses[1].view;
    if (view->storage->bytes < LEAST_BYTES || saved_bytes > view->storage->bytes / SMALL_RATIO)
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
    struct pin *pin = pin_of(storage);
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

/* `has_lasted` says that they are not just on their way to a clone. */
static void check_pile(struct process *process, const struct pile *pile, bool has_lasted)
{
    if (pile->bytes < LEAST_BYTES ||
        (pile->pins.length < PILE_COUNT && !(has_lasted && has_ratio(pile->pins.tail->data, SLIVER_RATIO))))
        return;
    for (const GList *link = pile->pins.tail; link && !pin_of(link->data)->is_reported; link = link->prev)
        report(process, link->data);
}

static void on_access(void *slot, const struct operation *operation, const struct access *access)
{
    struct pin *pin = slot;
    if (!access->use)
        return;
    check_pile(operation->process, pin->pile, pin->was_used);
    pin->was_used = true;
}

static void on_storage_seen(struct process *process, struct storage *storage)
{
    if (storage->bytes < REFCOUNTS_LEAST_BYTES)
        return;
    GHashTableIter piles;
    g_hash_table_iter_init(&piles, piles_of(process));
    for (gpointer pile; g_hash_table_iter_next(&piles, NULL, &pile);) {
        check_pile(process, pile, false);
        if (!((struct pile *)pile)->pins.length)
            g_hash_table_iter_remove(&piles);
    }
}

static void check_at_exit(struct process *process)
{
    g_autoptr(GList) piles = g_hash_table_get_values(piles_of(process));
    for (const GList *each = piles; each; each = each->next)
        check_pile(process, each->data, true);
}

static void on_mark(struct process *process G_GNUC_UNUSED, struct view *view, const struct moment *at G_GNUC_UNUSED,
                    const struct mark_record *mark, const char *text G_GNUC_UNUSED)
{
    if (mark->kind == MARK_SAVED)
        slot_remove(&view->storage->slots, &pin_type);
}

const struct observer pinned_rule = {
    .on_operation = on_serialise,
    .operation_facts = OPERATION_SERIALISES,
    .on_mark = on_mark,
    .on_storage_seen = on_storage_seen,
    .on_reach_changed = on_reach_changed,
    .on_exit = check_at_exit,
};
