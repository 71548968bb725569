/*
 * The inside of a storage. Memory of its own and borrowed memory differ only in who gives it back.
 *
 * Two atomic updates and a malloc() would be most of the cost of a view. So the thread that made the storage, its home
 * thread, counts the references it takes with plain stores, and keeps a few freed headers for the next views.
 */
#ifndef CORE_TENSOR_STORAGE_H
#define CORE_TENSOR_STORAGE_H

#include <stdatomic.h>
#include <stridescope/storage.h>

enum { SS_SPARE_HEADERS = 4 };

struct ss_storage {
    /* There are `taken_at_home - dropped` references. Other threads take one by lowering `dropped`. */
    atomic_size_t taken_at_home, dropped;
    const void *home;
    int spare_count;
    struct ss_tensor *spares[SS_SPARE_HEADERS];

    char *data;
    size_t bytes;
    struct ss_loan terms;
    bool borrowed;
};

/* ss_storage_new() and ss_storage_borrow(), unknown to the tracer until the caller reports a view. */
struct ss_storage *ss_storage_allocate(const char *op, size_t bytes, const struct ss_allocator *allocator);
struct ss_storage *ss_storage_wrap(const char *op, const void *data, size_t bytes, const struct ss_loan *loan);

/* Scratch memory, and that of a call that fails, is never `announced` to the tracer, so neither is its end. */
void ss_storage_destroy(struct ss_storage *storage, bool announced);

static inline bool ss_storage_at_home(const struct ss_storage *storage)
{
    return __builtin_expect(storage->home == __builtin_thread_pointer(), 1);
}

static inline struct ss_storage *ss_storage_hold(struct ss_storage *storage)
{
    if (ss_storage_at_home(storage))
        atomic_store_explicit(&storage->taken_at_home,
                              atomic_load_explicit(&storage->taken_at_home, memory_order_relaxed) + 1,
                              memory_order_relaxed);
    else
        atomic_fetch_sub_explicit(&storage->dropped, 1, memory_order_relaxed);
    return storage;
}

/*
 * `taken_at_home` may be stale, but only by references made from one whose drop is not in `dropped` yet, so the
 * difference is 1 only for the last. It is read first because the storage may be gone once `dropped` is raised.
 */
static inline void ss_storage_drop(struct ss_storage *storage, bool announced)
{
    size_t dropped = atomic_load(&storage->dropped);
    while (atomic_load_explicit(&storage->taken_at_home, memory_order_relaxed) - dropped != 1)
        if (atomic_compare_exchange_weak(&storage->dropped, &dropped, dropped + 1))
            return;
    ss_storage_destroy(storage, announced);
}

#endif
