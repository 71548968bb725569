/*
 * Memory on the stack is released when the call that owns it returns, which no hook sees. So the call's return address
 * is noted while it runs. Once the word that held it holds another, the call is over.
 */
#pragma once

#include <stdbool.h>

#include "tracer/stack/stack.h"

struct frame_mark {
    void *const *return_slot; /* NULL if the memory is in no frame */
    const void *return_address;
    uint64_t stack; /* of the call */
};

/* The frame that holds `address`, among those of `caller` and outwards. */
struct frame_mark frame_mark_at(const void *address, struct caller caller);

/* Any thread may ask. A frame that the same call has set up again in the same place counts as the old one. */
bool frame_has_ended(const struct frame_mark *mark);

/* Whether `address` is on the stack that this thread was started with. */
bool is_on_own_stack(const void *address);
