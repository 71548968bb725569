/* The inside of a storage. Memory of its own and borrowed memory differ only in who gives it back. */
#ifndef CORE_TENSOR_STORAGE_H
#define CORE_TENSOR_STORAGE_H

#include <stdatomic.h>
#include <stridescope/storage.h>

struct ss_storage {
    atomic_size_t references;
    char *data;
    size_t bytes;
    struct ss_loan terms;
    bool borrowed;
};

/* ss_storage_new() and ss_storage_borrow(), unknown to the tracer until the caller reports a view. */
struct ss_storage *ss_storage_allocate(const char *op, size_t bytes, const struct ss_allocator *allocator);
struct ss_storage *ss_storage_wrap(const char *op, const void *data, size_t bytes, const struct ss_loan *loan);

void ss_storage_destroy(struct ss_storage *storage);

static inline struct ss_storage *ss_storage_hold(struct ss_storage *storage)
{
    atomic_fetch_add_explicit(&storage->references, 1, memory_order_relaxed);
    return storage;
}

static inline void ss_storage_drop(struct ss_storage *storage)
{
    if (atomic_fetch_sub_explicit(&storage->references, 1, memory_order_acq_rel) == 1)
        ss_storage_destroy(storage);
}

#endif
