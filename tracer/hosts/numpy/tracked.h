/*
 * Arrays as operands, and what the tracer remembers of those that it has reported. The GIL guards it.
 *
 * An array's address names its view, and the address of the array that owns the bytes names its storage.
 */
#pragma once

#include "core/support/address_map.h"
#include "tracer/hosts/numpy/abi.h"

/* `part` is NULL for all of the array. The operand's use and place among the parameters are left at zero. */
void describe_array(const struct array *array, const struct part *part, struct operand_record *operand);

struct tracked {
    struct address_entry entry;
    uint32_t generation; /* in which it was reported */
    bool is_large;       /* its references are counted */
    bool is_resized;     /* its bytes may have moved from under its views */
    bool is_copy;        /* see unread.h */
};

extern struct tracked_objects {
    struct address_map map;
    uint32_t generation; /* counts forks: a child has a trace of its own, which knows nothing */
    size_t resized_count;
} tracked;

static inline struct tracked *tracked_find(const void *object)
{
    return address_map_find(&tracked.map, object);
}

/* These note that the analyzer has been told of it. NULL if there is no memory. */
struct tracked *track(const void *object);
struct tracked *track_array(const struct array *array, const struct operand_record *whole);

/* Removes the entry of an object that ends, and returns what it held. */
struct tracked untrack(struct tracked *object);

/* Reports and follows an array whose birth was not seen. */
void introduce(const struct array *array, uint64_t stack);

/* For each use of an array, since it may be a small view that keeps a large one alive. */
void notice_references(const struct array *array, const struct operand_record *operand);

static inline bool is_known(const void *object)
{
    const struct tracked *found = tracked_find(object);
    return found && found->generation == tracked.generation;
}

static inline bool was_resized(const void *array)
{
    const struct tracked *found = __builtin_expect(tracked.resized_count != 0, 0) ? tracked_find(array) : NULL;
    return found && found->is_resized;
}
