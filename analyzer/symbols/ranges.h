/* An index from address ranges to what lies there: a symbol, a compilation unit or a function. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdint.h>

struct code_range {
    uint64_t start, end;
    uint64_t furthest_end; /* of this range and all before it, which bounds the search when ranges nest */
    uint64_t item;         /* what the owner of the index makes of it */
};

GArray *code_ranges_create(void);
void code_ranges_add(GArray *ranges, uint64_t start, uint64_t end, uint64_t item);
/* Adds all the code of `die`, with its offset as the item. */
void code_ranges_add_die(GArray *ranges, Dwarf_Die *die);

/* Call once, after the last addition and before the first search. */
void code_ranges_sort(GArray *ranges);

/* The range that starts last among those that hold `address` (of equal ones, the last added), or NULL. */
const struct code_range *code_ranges_find(const GArray *ranges, uint64_t address);
