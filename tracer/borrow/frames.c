#include "tracer/borrow/frames.h"

#include <errno.h>
#include <pthread.h>

#include "tracer/hook/patch.h"

enum { LARGEST_STACK = 1 << 30 };

static __thread struct {
    uintptr_t low, bytes;
} own_stack;

static void find_own_stack(void)
{
    int saved_errno = errno;
    pthread_attr_t attributes;
    void *low = NULL;
    size_t bytes = 1;
    if (!pthread_getattr_np(pthread_self(), &attributes)) {
        pthread_attr_getstack(&attributes, &low, &bytes);
        pthread_attr_destroy(&attributes);
    }
    /* Without a limit, the main thread's stack is said to reach down to the heap, which may still grow. */
    size_t beyond = bytes > LARGEST_STACK ? bytes - LARGEST_STACK : 0;
    own_stack.low = (uintptr_t)low + beyond;
    own_stack.bytes = bytes - beyond;
    errno = saved_errno;
}

bool is_on_own_stack(const void *address)
{
    if (!own_stack.bytes)
        find_own_stack();
    return (uintptr_t)address - own_stack.low < own_stack.bytes;
}

struct frame_mark frame_mark_at(const void *address, struct caller caller)
{
    /* The stack of a coroutine may be moved or copied while its calls go on. */
    if (address < (const void *)caller.return_slot || !is_on_own_stack(address) || !is_on_own_stack(caller.return_slot))
        return (struct frame_mark){0};
    struct caller owner = stack_frame_of(caller, address);
    return owner.return_slot ? (struct frame_mark){owner.return_slot, *owner.return_slot, native_stack(owner)}
                             : (struct frame_mark){0};
}

bool frame_has_ended(const struct frame_mark *mark)
{
    if (!mark->return_slot)
        return false;
    /* Another thread's stack may have been unmapped. */
    return !(is_on_own_stack(mark->return_slot) || is_readable(mark->return_slot)) ||
           *mark->return_slot != mark->return_address;
}
