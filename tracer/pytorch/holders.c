#include "tracer/pytorch/holders.h"

#include <pthread.h>

#include "tracer/definitions.h"
#include "tracer/pytorch/hooks.h"
#include "tracer/pytorch/tensors.h"
#include "tracer/stream.h"

enum { SLOT_BITS = 10, SLOTS = 1 << SLOT_BITS, SMALL_SHARE = 16 };

/* Both tables forget on a collision, which can only hide a pinned storage. */
static struct base {
    const char *_Atomic tensor;
    uint32_t reported_holders;
    bool has_small_view;
} bases[SLOTS];
static const char *base_by_storage[SLOTS];
static unsigned with_small_views;

/* Keeps a base from being destroyed while it is polled. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* How many C++ objects hold a tensor that Python code no longer can reach; 0 if it can. */
static uint32_t count_holders(const char *tensor)
{
    /* Since this function exists, a tensor that C++ holds owns one reference to its Python object, which owns one
     * back. Before, the tensor took the object over when Python dropped it, and tagged the pointer. */
    static int references_are_mutual = -1;
    if (references_are_mutual < 0)
        references_are_mutual = torch_symbol("_ZNK3c1010TensorImpl15incref_pyobjectEv") != NULL;

    uint32_t references = FIELD(uint32_t, tensor, REFERENCE_COUNT);
    const PyObject *object = python_object_of(tensor);
    if (!object || (uintptr_t)object & 1)
        return references;
    return references_are_mutual && references > 1 && (uint32_t)object->references == 1 ? references - 1 : 0;
}

static void poll(struct base *base)
{
    uint64_t body[] = {(uintptr_t)base->tensor, count_holders(base->tensor)};
    if (body[1] && body[1] != base->reported_holders && stream_is_open())
        stream_append(RECORD_VIEW_UNNAMED, 0, body, 2);
    base->reported_holders = (uint32_t)body[1];
}

static void poll_all(void)
{
    for (struct base *base = bases; with_small_views && base < bases + SLOTS; base++)
        if (base->has_small_view)
            poll(base);
}

static void replace(struct base *base, const char *tensor)
{
    with_small_views -= base->has_small_view;
    *base = (struct base){tensor};
}

static bool is_small(const struct operand_record *operand)
{
    uint64_t bytes = operand->itemsize;
    for (int dim = 0; dim < operand->rank; dim++)
        if (operand->dims[operand->rank + dim])
            bytes *= (uint64_t)operand->dims[dim];
    return bytes <= operand->storage_bytes / SMALL_SHARE;
}

void holders_notice(const struct operand_record *operand)
{
    const char *tensor = (const char *)operand->view, *storage = (const char *)operand->storage;
    bool is_result = operand->use & STRIDESCOPE_RESULT;
    bool is_base = is_result && FIELD(uint32_t, storage, REFERENCE_COUNT) == 1;
    if (!is_base && !is_small(operand))
        return;

    pthread_mutex_lock(&lock);
    const char **known = &base_by_storage[address_slot(storage, SLOT_BITS)];
    struct base *base = &bases[address_slot(is_base ? tensor : *known, SLOT_BITS)];
    if (is_base) {
        /* Another large allocation is when a pinned one begins to cost. */
        poll_all();
        replace(base, *known = tensor);
    } else if (*known && base->tensor == *known) {
        with_small_views += !base->has_small_view;
        base->has_small_view = true;
        if (!is_result)
            poll(base);
    }
    pthread_mutex_unlock(&lock);
}

void holders_forget(const char *tensor)
{
    struct base *base = &bases[address_slot(tensor, SLOT_BITS)];
    if (atomic_load_explicit(&base->tensor, memory_order_relaxed) != tensor)
        return;
    pthread_mutex_lock(&lock);
    if (base->tensor == tensor)
        replace(base, NULL);
    pthread_mutex_unlock(&lock);
}

void holders_before_exit(void)
{
    pthread_mutex_lock(&lock);
    poll_all();
    pthread_mutex_unlock(&lock);
    if (stream_is_open())
        stream_append(RECORD_EXITING, 0, "", 0);
}

static void unlock_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void follow_forks(void)
{
    pthread_atfork(NULL, NULL, unlock_in_child);
}
