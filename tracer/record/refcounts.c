#include "tracer/record/refcounts.h"

#include <pthread.h>

#include "tracer/record/definitions.h"
#include "tracer/record/trace.h"

enum { SLOT_BITS = 10, SLOTS = 1 << SLOT_BITS, SMALL_SHARE = 16 };

/* Both tables forget on a collision, which can only hide a pinned storage. */
static struct base {
    const void *_Atomic tensor;
    reference_counter *count;
    uint32_t reported_holders;
} bases[SLOTS];
static _Atomic unsigned base_count; /* without any, a tensor that ends costs no look at the table */
static const void *base_by_storage[SLOTS];
static uint64_t has_small_view[SLOTS / 64]; /* a bit for each base, so that a poll need not visit the others */

/* Polling must not cost more than allocating does. With a few dozen bases, each large allocation still polls. */
enum { BYTES_PER_POLL = 1 << 13 };
static uint64_t unpolled_bytes, polled_count;

/* Keeps a base from being destroyed while it is polled. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void poll(struct base *base)
{
    uint64_t body[] = {(uintptr_t)base->tensor, base->count(base->tensor)};
    if (body[1] && body[1] != base->reported_holders && trace_is_open())
        trace_append(RECORD_VIEW_UNNAMED, 0, body, 2);
    base->reported_holders = (uint32_t)body[1];
}

static void poll_all(void)
{
    unpolled_bytes = polled_count = 0;
    for (int word = 0; word < SLOTS / 64; word++)
        for (uint64_t bits = has_small_view[word]; bits; bits &= bits - 1, polled_count++)
            poll(&bases[64 * word + __builtin_ctzll(bits)]);
}

static void replace(struct base *base, const void *tensor, reference_counter *count)
{
    has_small_view[(base - bases) / 64] &= ~(UINT64_C(1) << (base - bases) % 64);
    atomic_store_explicit(&base_count, base_count + !!tensor - !!base->tensor, memory_order_relaxed);
    *base = (struct base){tensor, count};
}

static bool is_small(const struct operand_record *operand)
{
    uint64_t bytes = operand->itemsize;
    for (int dim = 0; dim < operand->rank; dim++)
        if (operand->dims[operand->rank + dim])
            bytes *= (uint64_t)operand->dims[dim];
    return bytes <= operand->storage_bytes / SMALL_SHARE;
}

void refcounts_notice_base(const struct operand_record *operand, reference_counter *count)
{
    const void *tensor = (const void *)operand->view;
    pthread_mutex_lock(&lock);
    /* Another large allocation is when a pinned one begins to cost. */
    unpolled_bytes += operand->storage_bytes;
    if (unpolled_bytes >= polled_count * BYTES_PER_POLL)
        poll_all();
    base_by_storage[address_slot((const void *)operand->storage, SLOT_BITS)] = tensor;
    replace(&bases[address_slot(tensor, SLOT_BITS)], tensor, count);
    pthread_mutex_unlock(&lock);
}

void refcounts_notice_view(const struct operand_record *operand)
{
    if (!is_small(operand))
        return;
    pthread_mutex_lock(&lock);
    const void *tensor = base_by_storage[address_slot((const void *)operand->storage, SLOT_BITS)];
    struct base *base = &bases[address_slot(tensor, SLOT_BITS)];
    if (tensor && base->tensor == tensor) {
        has_small_view[(base - bases) / 64] |= UINT64_C(1) << (base - bases) % 64;
        if (!(operand->use & STRIDESCOPE_RESULT))
            poll(base);
    }
    pthread_mutex_unlock(&lock);
}

static OUT_OF_LINE void forget(struct base *base, const void *tensor)
{
    pthread_mutex_lock(&lock);
    if (base->tensor == tensor)
        replace(base, NULL, NULL);
    pthread_mutex_unlock(&lock);
}

void refcounts_forget(const void *tensor)
{
    struct base *base = &bases[address_slot(tensor, SLOT_BITS)];
    if (atomic_load_explicit(&base_count, memory_order_relaxed) &&
        atomic_load_explicit(&base->tensor, memory_order_relaxed) == tensor)
        forget(base, tensor);
}

void refcounts_poll(void)
{
    pthread_mutex_lock(&lock);
    poll_all();
    pthread_mutex_unlock(&lock);
}

void refcounts_after_fork(void)
{
    pthread_mutex_init(&lock, NULL);
}
