/*
 * Hosts, operators, frames and stacks go into the stream once, under an id. What has been defined is kept in a cache
 * that may forget, so it needs no lock; a forked child starts with an empty one.
 */
#pragma once

#include "core/support/address_slot.h"
#include "core/support/hot_paths.h"
#include "trace/format.h"

enum { DEFINED_SLOTS = 1 << 16, RECENT_SLOTS = 1 << 9 };

extern _Atomic uint64_t defined_ids[DEFINED_SLOTS];

/* Some of them again. There a loop's ids would each lie on a page of its own, and here they share one. */
extern _Atomic uint64_t recent_ids[RECENT_SLOTS];

/* Adds a value to an id in the making, which must be 0 or come from here: small numbers would cancel out. */
static inline uint64_t id_mix(uint64_t id, uint64_t value)
{
    id = (id ^ value) * 0x9e3779b97f4a7c15U;
    return id ^ id >> 29;
}

/* Begins an id with the kind of its record and a first value. */
static inline uint64_t id_of_kind(enum record_kind kind, uint64_t value)
{
    return id_mix(id_mix(0, kind), value);
}

/* A copy of the definition of a frame or a stack. */
struct kept_record;

extern __thread struct kept_record **kept_definitions;

/*
 * Until it is called with NULL, nothing counts as defined for this thread, and what it defines is also added to
 * `*list`. That last call returns false if memory ran out.
 */
bool definitions_keep(struct kept_record **list);
void definitions_repeat(const struct kept_record *list);

static inline bool is_defined(uint64_t id)
{
    if (__builtin_expect(kept_definitions != NULL, 0))
        return false;
    _Atomic uint64_t *recent = &recent_ids[id % RECENT_SLOTS];
    if (__builtin_expect(atomic_load_explicit(recent, memory_order_acquire) == id, 1))
        return true;
    size_t slot = id % DEFINED_SLOTS;
    if (atomic_load_explicit(&defined_ids[slot], memory_order_acquire) != id &&
        atomic_load_explicit(&defined_ids[slot ^ 1], memory_order_acquire) != id)
        return false;
    atomic_store_explicit(recent, id, memory_order_release);
    return true;
}

RARE void mark_defined(uint64_t id);

/* For when the addresses that ids are made from may have come to mean something else. */
void forget_definitions(void);

/* From 1, and rises with each of those calls. While it stays the same, what was defined need not be looked up. */
extern _Atomic uint64_t definitions_epoch;

/* Whether hosts of different names have been defined. Each is, before it reports anything. */
extern atomic_bool has_several_hosts;

/* `problem` is NULL, or says why the host runs untraced. */
RARE void define_host(const struct stridescope_host *host, const char *problem);

/* `texts` holds the operator's name, then its parameters'. Defines the host too. */
RARE void define_operator(uint64_t id, const struct stridescope_host *host, unsigned traits, const char *const *texts,
                          size_t parameter_count);

void define_frame(const struct frame_record *frame, const char *place, const char *detail);

/* `ids` holds the stack's id, then its frames'. */
void define_stack(const uint64_t *ids, size_t frame_count);
