/*
 * A storage is one run of bytes on one device. It knows nothing of shapes or dtypes: tensors give it those, and any
 * number of them may share it. Each tensor holds one reference to it, and any thread may take or drop one.
 *
 * Most programs never make one themselves, since ss_zeros() and its kin do.
 */
#ifndef STRIDESCOPE_STORAGE_H
#define STRIDESCOPE_STORAGE_H

#include <stddef.h>
#include <stridescope/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ss_storage;

/* Where bytes live. Memory that is not the CPU's can be viewed and exchanged, but is never dereferenced. */
struct ss_device {
    uint8_t type; /* DLPack's DLDeviceType; 0 also means the CPU */
    uint8_t index;
};

enum { SS_DEVICE_CPU = 1, SS_DEVICE_CUDA = 2 };

/* A source of memory. `allocate` returns NULL on failure, and is never asked for 0 bytes. */
struct ss_allocator {
    void *(*allocate)(void *context, size_t bytes);
    void (*release)(void *context, void *data, size_t bytes);
    void *context;
    struct ss_device device;
};

/* The terms on which memory is borrowed. All zeros: writable CPU memory that outlives the storage. */
struct ss_loan {
    void (*release)(void *context, void *data, size_t bytes); /* if set, called when the last reference goes */
    void *context;
    struct ss_device device;
    bool readonly; /* operations refuse to write to it */
};

/* Allocates uninitialized bytes. `allocator` is copied; NULL means CPU memory aligned to 64 bytes. */
SS_API struct ss_storage *ss_storage_new(size_t bytes, const struct ss_allocator *allocator);

/* Wraps bytes that someone else owns. `loan` is copied; NULL means all zeros. Failure does not call its `release`. */
SS_API struct ss_storage *ss_storage_borrow(const void *data, size_t bytes, const struct ss_loan *loan);

/* Takes another reference, and returns `storage`. */
SS_API struct ss_storage *ss_storage_ref(struct ss_storage *storage);

/* Drops a reference; the last one gives the bytes back. Accepts NULL. */
SS_API void ss_storage_unref(struct ss_storage *storage);

/* The storage pointer: the first byte, whichever part a tensor shows. The tracer counts this as a read of all of it. */
SS_API void *ss_storage_data(const struct ss_storage *storage);

/* The size in bytes; 0 for NULL. */
SS_API size_t ss_storage_bytes(const struct ss_storage *storage);

/* Where the bytes live; all zeros for NULL. */
SS_API struct ss_device ss_storage_device(const struct ss_storage *storage);

/* Whether the bytes were borrowed read-only. */
SS_API bool ss_storage_is_readonly(const struct ss_storage *storage);

#ifdef __cplusplus
}
#endif

#endif
