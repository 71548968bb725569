/* What the tracer remembers of the arrays and records that it has reported. The GIL guards it. */
#pragma once

#include "core/support/address_map.h"
#include "tracer/hosts/numpy/abi.h"

struct followed {
    struct address_entry entry;
    uint32_t stream; /* in which it was reported */
    bool is_large;   /* its holders are counted */
    bool is_resized; /* its bytes may have moved from under its views */
    bool is_copy;    /* see unread.h */
};

extern struct followed_objects {
    struct address_map map;
    uint32_t stream; /* counts forks: a child has a stream of its own, which knows nothing */
    size_t resized_count;
} followed;

static inline struct followed *followed_find(const void *object)
{
    return address_map_find(&followed.map, object);
}

/* These note that the analyzer has been told of it. NULL if there is no memory. */
struct followed *follow(const void *object);
struct followed *follow_array(const struct array *array, const struct operand_record *whole);

/* Removes the entry of an object that ends, and returns what it held. */
struct followed unfollow(struct followed *object);

/* Reports and follows an array whose birth was not seen. */
void introduce(const struct array *array, uint64_t stack);

/* For each use of an array, since it may be a small view that keeps a large one alive. */
void notice_holders(const struct array *array, const struct operand_record *operand);

static inline bool is_known(const void *object)
{
    const struct followed *found = followed_find(object);
    return found && found->stream == followed.stream;
}

static inline bool was_resized(const void *array)
{
    const struct followed *found = __builtin_expect(followed.resized_count != 0, 0) ? followed_find(array) : NULL;
    return found && found->is_resized;
}
