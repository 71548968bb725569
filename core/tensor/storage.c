#include "core/tensor/storage.h"

#include "core/tensor/error.h"
#include "core/tensor/trace.h"

#include <stdlib.h>

static struct ss_storage *create(const char *op, size_t bytes, struct ss_loan terms)
{
    if (bytes > INT64_MAX)
        return SS_FAIL_NULL(op, SS_ERROR_OVERFLOW, "%zu bytes are more than a storage can hold", bytes);
    struct ss_storage *storage = malloc(sizeof *storage);
    if (!storage)
        return SS_FAIL_NULL(op, SS_ERROR_MEMORY, "no memory for a storage");
    if (!terms.device.type)
        terms.device.type = SS_DEVICE_CPU;
    *storage =
        (struct ss_storage){.taken_at_home = 1, .home = __builtin_thread_pointer(), .bytes = bytes, .terms = terms};
    return storage;
}

/* Even an empty storage has an address of its own. */
static size_t allocated_bytes(const struct ss_storage *storage)
{
    return storage->bytes || storage->borrowed ? storage->bytes : 1;
}

void ss_storage_destroy(struct ss_storage *storage, bool announced)
{
    if (announced)
        stridescope_storage_released(storage, storage->data);
    if (storage->terms.release)
        storage->terms.release(storage->terms.context, storage->data, allocated_bytes(storage));
    for (int at = 0; at < storage->spare_count; at++)
        free(storage->spares[at]);
    free(storage);
}

struct ss_storage *ss_storage_allocate(const char *op, size_t bytes, const struct ss_allocator *allocator)
{
    if (!allocator->allocate)
        return SS_FAIL_NULL(op, SS_ERROR_ARGUMENT, "the allocator has no `allocate` function");
    struct ss_storage *storage =
        create(op, bytes, (struct ss_loan){allocator->release, allocator->context, allocator->device});
    if (!storage)
        return NULL;
    storage->data = allocator->allocate(allocator->context, allocated_bytes(storage));
    if (!storage->data) {
        free(storage);
        return SS_FAIL_NULL(op, SS_ERROR_MEMORY, "cannot allocate %zu bytes", bytes);
    }
    return storage;
}

struct ss_storage *ss_storage_wrap(const char *op, const void *data, size_t bytes, const struct ss_loan *loan)
{
    if (!data && bytes)
        return SS_FAIL_NULL(op, SS_ERROR_ARGUMENT, "cannot borrow %zu bytes at NULL", bytes);
    struct ss_storage *storage = create(op, bytes, loan ? *loan : (struct ss_loan){0});
    if (storage) {
        storage->data = (char *)data;
        storage->borrowed = true;
    }
    return storage;
}

static struct ss_storage *announce(const char *op, struct ss_storage *storage)
{
    if (storage)
        SS_TRACE(op, 0, {"storage", STRIDESCOPE_RESULT, ss_describe_storage(storage)});
    return storage;
}

struct ss_storage *ss_storage_new(size_t bytes, const struct ss_allocator *allocator)
{
    return announce(__func__, ss_storage_allocate(__func__, bytes, allocator ? allocator : &ss_heap));
}

struct ss_storage *ss_storage_borrow(const void *data, size_t bytes, const struct ss_loan *loan)
{
    return announce(__func__, ss_storage_wrap(__func__, data, bytes, loan));
}

struct ss_storage *ss_storage_ref(struct ss_storage *storage)
{
    return storage ? ss_storage_hold(storage) : NULL;
}

void ss_storage_unref(struct ss_storage *storage)
{
    if (storage)
        ss_storage_drop(storage, true);
}

void *ss_storage_data(const struct ss_storage *storage)
{
    if (!ss_given(__func__, storage))
        return NULL;
    SS_TRACE(__func__, 0, {"storage", STRIDESCOPE_ESCAPES, ss_describe_storage(storage)});
    return storage->data;
}

size_t ss_storage_bytes(const struct ss_storage *storage)
{
    return storage ? storage->bytes : 0;
}

struct ss_device ss_storage_device(const struct ss_storage *storage)
{
    return storage ? storage->terms.device : (struct ss_device){0};
}

bool ss_storage_is_readonly(const struct ss_storage *storage)
{
    return storage && storage->terms.readonly;
}
