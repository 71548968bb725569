/*
 * Slots: private state that an observer attaches to an object of the model.
 *
 * Processes, threads, alias sets, storages and views each have a list of slots, which is nearly always empty. An
 * observer declares a struct that begins with a `struct slot`, and a type that is the key to it:
 *
 *     struct tally { struct slot slot; unsigned writes; };
 *     static const struct slot_type tally_type = {sizeof(struct tally)};
 *
 *     struct tally *tally = slot_ensure(&storage->slots, &tally_type);
 *
 * The model removes the slots of a view or storage when the program releases it, so a slot may hold a reference to its
 * own object. A slot that is attached after the release lasts until the object is freed, and must not hold one.
 */
#pragma once

#include <stddef.h>

#include "core/support/hot_paths.h"

struct access;
struct operation;

struct slot {
    const struct slot_type *type;
    struct slot *next;
};

struct slot_type {
    size_t size;
    /* Optional. Releases what the slot holds, just before it is freed. */
    void (*clear)(void *slot);
    /* Optional, on storages only. Called for each operand in that storage, before `on_operation`. May remove the slot.
     */
    void (*on_access)(void *slot, const struct operation *operation, const struct access *access);
};

/* The slot of this type, or NULL. */
static inline void *slot_find(struct slot *slots, const struct slot_type *type)
{
    while (slots && slots->type != type)
        slots = slots->next;
    return slots;
}

/* The slot of this type. It is added, zeroed, if there is none. */
void *slot_ensure(struct slot **slots, const struct slot_type *type);

/* Does nothing if there is no such slot. */
OUT_OF_LINE void slot_remove(struct slot **slots, const struct slot_type *type);

static inline void slots_clear(struct slot **slots)
{
    while (*slots)
        slot_remove(slots, (*slots)->type);
}
