#include "analyzer/symbols/ranges.h"

/* Linkers keep the debug information of code that they drop, and move it to address 0 or 1. */
enum { LAST_TOMBSTONE = 1 };

GArray *code_ranges_create(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct code_range));
}

void code_ranges_add(GArray *ranges, uint64_t start, uint64_t end, uint64_t item)
{
    struct code_range range = {.start = start, .end = end, .item = item};
    if (start > LAST_TOMBSTONE && start < end)
        g_array_append_val(ranges, range);
}

void code_ranges_add_die(GArray *ranges, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        code_ranges_add(ranges, start, end, dwarf_dieoffset(die));
}

static int compare_starts(const void *left, const void *right)
{
    const struct code_range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void code_ranges_sort(GArray *ranges)
{
    g_array_sort(ranges, compare_starts);
    uint64_t furthest_end = 0;
    for (guint i = 0; i < ranges->len; i++) {
        struct code_range *range = &g_array_index(ranges, struct code_range, i);
        furthest_end = MAX(furthest_end, range->end);
        range->furthest_end = furthest_end;
    }
}

const struct code_range *code_ranges_find(const GArray *ranges, uint64_t address)
{
    guint low = 0, high = ranges->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(ranges, struct code_range, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0) {
        const struct code_range *range = &g_array_index(ranges, struct code_range, low);
        if (range->end > address)
            return range;
        if (range->furthest_end <= address)
            break;
    }
    return NULL;
}
