/*
 * Call stacks. A stack goes into the trace once, and records name it by its id. The tracer's own frames are left out.
 */
#pragma once

#include <stdint.h>

#include "tracer/arch/arch.h"

/* The Python stack of a thread that is running Python code, and the native stack of any other. Needs no GIL. */
uint64_t current_stack(void);

/* 0, or the stack of a Python call that waits while native threads do its work. current_stack() gives them this one. */
extern _Atomic uint64_t lent_stack;

/* Where a hook was called from. */
struct caller {
    void *const *return_slot; /* the word on the stack that holds the hook's return address */
};

/* Use it in the function that the program called. */
#define THIS_CALLER ((struct caller){THIS_RETURN_SLOT})

/*
 * For a host that compiled code calls: the native frames from `caller` outwards. Where that code was called from
 * Python, Python's frames take the place of the interpreter's.
 */
uint64_t native_stack(struct caller caller);

/*
 * The call, from `caller` outwards, in whose frame `address` lies. Its `return_slot` is NULL if there is none among the
 * frames that a stack holds.
 */
struct caller stack_frame_of(struct caller caller, const void *address);

/* A stack of two frames, for a hook that has time to note only their return addresses. */
uint64_t short_stack(const void *const addresses[2]);
