/*
 * What the tracer remembers of each tensor: the line that built it, and whose memory it has. A ggml tensor is built
 * long before it is computed, and nothing tells it when its context or its buffer is freed.
 *
 * A tensor with memory of its own is a storage. Those that ggml's allocator puts at one address in turn stay apart.
 * The table may forget a tensor, which costs a finding its line. Callers hold the host's lock.
 */
#pragma once

#include "tracer/hook/intercept.h"
#include "tracer/hosts/ggml/library.h"

enum { IN_CONTEXT, IN_BUFFER, OWNER_KINDS };

struct tracked_tensor {
    const ggml_tensor *tensor;
    const struct intercept *builder; /* with `stack`; NULL if the building was not seen */
    uint64_t stack;
    const char *data; /* as it was when last looked at */
    size_t bytes;
    uint64_t storage_life;   /* tells apart the lives of a storage; a view has that of its storage */
    uint64_t last_reader;    /* the number of a node; see graphs.c */
    uint64_t overwritten_in; /* the hash of a graph in which a later result took its place, or 0 */
    bool is_made_early;      /* see enum making */
    bool is_reported;        /* the trace knows it by its address */
    bool is_gone;            /* its memory was freed */
    bool lost_context;       /* and so was the tensor itself */
    bool is_placed_by_user;
    bool is_on_device;
    struct link {
        struct tracked_tensor *next, **from;
    } links[OWNER_KINDS];
};

/* A context or a buffer. */
struct owner {
    void *_Atomic handle;
    struct tracked_tensor *entries;
    const char *memory; /* the rest is for contexts */
    size_t bytes;
    bool frees_memory;
    const ggml_tensor *newest;
};

/* Never NULL. It is valid until the next call. */
struct tracked_tensor *tracked_of(const ggml_tensor *tensor);

/* Needs no lock. NULL if `handle`, which may be any number, is no context. */
struct owner *find_context(const void *handle);

void context_created(void *handle, bool frees_memory);
void context_reset(void *handle);
void context_freed(void *handle);

/* Tracks the tensors that the context has gained since it held `used_before` bytes. */
void tensors_built(struct owner *context, size_t used_before, const struct intercept *builder, struct caller caller);

void tensor_placed(const ggml_tensor *tensor, void *buffer, const char *data, bool by_user);
void buffer_freed(void *buffer);

/* Changes whenever a tensor is built, placed or freed. */
uint64_t lifetimes_epoch(void);
