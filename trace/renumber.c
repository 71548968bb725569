#include "trace/renumber.h"

#include "trace/id_table.h"
#include "trace/records.h"

/* New ids have this bit, which no address has. */
static const uint64_t NEW_ID = UINT64_C(1) << 63;

struct numbers {
    struct id_table live; /* the ids in the archive, by the host's */
    GSequence *free;      /* the lowest is used first, so that the order of releases does not matter */
    uint64_t count;
};

struct renumbering {
    struct numbers views, storages;
};

struct renumbering *renumbering_create(void)
{
    struct renumbering *renumbering = g_new(struct renumbering, 1);
    *renumbering = (struct renumbering){{.free = g_sequence_new(NULL)}, {.free = g_sequence_new(NULL)}};
    return renumbering;
}

static void numbers_clear(struct numbers *numbers)
{
    id_table_clear(&numbers->live, NULL);
    g_sequence_free(numbers->free);
}

void renumbering_destroy(struct renumbering *renumbering)
{
    numbers_clear(&renumbering->views);
    numbers_clear(&renumbering->storages);
    g_free(renumbering);
}

static gint by_value(gconstpointer a, gconstpointer b, gpointer unused)
{
    (void)unused;
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static uint64_t lowest_free(struct numbers *numbers)
{
    if (g_sequence_is_empty(numbers->free))
        return NEW_ID | numbers->count++;
    GSequenceIter *first = g_sequence_get_begin_iter(numbers->free);
    uint64_t id = GPOINTER_TO_SIZE(g_sequence_get(first));
    g_sequence_remove(first);
    return id;
}

static void renumber(struct numbers *numbers, uint64_t *id, bool may_change)
{
    if (!*id)
        return;
    uint64_t number = GPOINTER_TO_SIZE(id_table_find(&numbers->live, *id));
    if (!number)
        id_table_set(&numbers->live, *id, GSIZE_TO_POINTER(number = may_change ? lowest_free(numbers) : *id));
    *id = number;
}

static bool release(struct numbers *numbers, uint64_t *id, bool ends)
{
    void *number = ends ? id_table_remove(&numbers->live, *id) : id_table_find(&numbers->live, *id);
    if (number && ends && GPOINTER_TO_SIZE(number) != *id)
        g_sequence_insert_sorted(numbers->free, number, by_value, NULL);
    *id = GPOINTER_TO_SIZE(number);
    return number;
}

/* An id that no operand has had stays as it is. */
static void translate(const struct numbers *numbers, uint64_t *id)
{
    void *number = id_table_find(&numbers->live, *id);
    if (number)
        *id = GPOINTER_TO_SIZE(number);
}

bool renumber_record(struct renumbering *renumbering, union record_header header, uint64_t *body)
{
    if (header.kind == RECORD_VIEW_RELEASED || header.kind == RECORD_VIEW_UNNAMED)
        return release(&renumbering->views, body, header.kind == RECORD_VIEW_RELEASED);
    if (header.kind == RECORD_STORAGE_RELEASED)
        return release(&renumbering->storages, body, true);
    struct record_parts parts;
    const struct record_layout *layout = &record_layouts[header.kind];
    if (!layout->name || !record_split(header, body, &parts))
        return false;
    for (size_t i = 0; i < layout->field_count; i++)
        if (layout->fields[i].type == FIELD_VIEW || layout->fields[i].type == FIELD_STORAGE)
            translate(layout->fields[i].type == FIELD_VIEW ? &renumbering->views : &renumbering->storages, &body[i]);
    for (struct operand_record *operand; (operand = (struct operand_record *)operands_next(&parts.operands));) {
        /* Where a view can outlive its storage, the old id is how a use after the release is recognised. */
        bool may_change = operand->storage_flags & STORAGE_COUNTED;
        renumber(&renumbering->views, &operand->view, may_change);
        renumber(&renumbering->storages, &operand->storage, may_change);
    }
    return true;
}
