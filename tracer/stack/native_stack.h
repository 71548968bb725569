/* The call stack of compiled code, for hosts that are called from it. */
#pragma once

#include <stdint.h>

/* Where a hook was called from. */
struct caller {
    void *const *return_slot; /* the word on the stack that holds the hook's return address */
};

/* Use it in the function that the program called: it gives that function a frame pointer. */
#define THIS_CALLER ((struct caller){(void *const *)__builtin_frame_address(0) + 1})

/*
 * The id of the stack from `caller` outwards, defined in the stream. Where the code was called from Python, Python's
 * frames take the place of the interpreter's.
 */
uint64_t native_stack(struct caller caller);
