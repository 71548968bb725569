/*
 * Autograd saves tensors in forward, and unpacks them in backward. It raises if a tensor's version has changed by then,
 * so an unpack that succeeds means that autograd saw no write. Each thread numbers the backward nodes that it makes,
 * and those sequence numbers say which of a tensor's saves a node reads.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A point in a forward pass. */
struct sequence {
    uint64_t thread, number;
};

/* A backward node that is running. */
struct node {
    struct sequence made_at;
    const char *name;
    bool is_recomputing; /* it waits for the hooks that unpack a saved tensor */
    bool has_unpacked;
};

/* This thread's next node will get this. It is above the number of any node that has saved a tensor so far. */
struct sequence autograd_next_sequence(void);

/* The innermost one of this thread, or NULL. */
struct node *autograd_running_node(void);

/* Whether this thread is adding to a `.grad`, which autograd does under a lock. */
bool autograd_is_accumulating(void);

/* Whether this thread is anywhere in a backward pass, its hooks included. */
bool autograd_is_in_backward(void);

/* Whether grad mode is on. */
bool autograd_is_recording(void);

bool autograd_requires_grad(const char *tensor);
