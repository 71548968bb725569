/*
 * The ggml in this process: the functions that the tracer calls, and where the fields of a tensor lie. No header of
 * ggml is needed, since the fields are found by building a few tensors and looking for known values in them.
 */
#pragma once

#include <stridescope/annotate.h>

#include "tracer/hook/patch.h"

enum { GGML_RANK = 4, GGML_MAX_SOURCES = 10 };

typedef struct ggml_tensor ggml_tensor;

struct ggml_init_params {
    size_t bytes;
    void *memory;
    bool no_alloc;
};

#define GGML_FUNCTIONS(X)                                                                               \
    X(void *, init, struct ggml_init_params)                                                            \
    X(void, free, void *)                                                                               \
    X(char *, get_mem_buffer, void *)                                                                   \
    X(size_t, get_mem_size, void *)                                                                     \
    X(size_t, used_mem, void *)                                                                         \
    X(size_t, tensor_overhead, void)                                                                    \
    X(ggml_tensor *, new_tensor_2d, void *, int, int64_t, int64_t)                                      \
    X(ggml_tensor *, acc_inplace, void *, ggml_tensor *, ggml_tensor *, size_t, size_t, size_t, size_t) \
    X(ggml_tensor *, get_first_tensor, void *)                                                          \
    X(ggml_tensor *, get_next_tensor, void *, const ggml_tensor *)                                      \
    X(void *, get_data, const ggml_tensor *)                                                            \
    X(const char *, op_desc, const ggml_tensor *)                                                       \
    X(size_t, nbytes, const ggml_tensor *)                                                              \
    X(bool, is_contiguous, const ggml_tensor *)                                                         \
    X(size_t, type_size, int)                                                                           \
    X(int, blck_size, int)                                                                              \
    X(const char *, type_name, int)                                                                     \
    X(int, graph_n_nodes, void *)                                                                       \
    X(ggml_tensor *, graph_node, void *, int)                                                           \
    X(bool, backend_buffer_is_host, void *)

extern struct ggml {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    GGML_FUNCTIONS(DECLARE)
#undef DECLARE
    const char *(*version)(void);                                  /* may be NULL */
    size_t sizes, strides, parameters, sources, view_source, data; /* offsets in a tensor */
    size_t flags; /* 0 in a version that computes every node of a graph */
    int source_count;
    int version_number; /* 1200 for 0.12.0; 0 if it does not tell */
    struct dl_phdr_info module;
    struct stridescope_host host;
} ggml;

/* For the module listener. True if the module is a ggml. */
bool ggml_notice_module(const struct dl_phdr_info *module);

/* Whether ggml can be followed. The first call finds out, and reports a ggml that cannot. */
bool ggml_is_ready(void);

static inline int tensor_type(const ggml_tensor *tensor)
{
    return FIELD(int, tensor, 0);
}

static inline const int64_t *tensor_sizes(const ggml_tensor *tensor)
{
    return &FIELD(int64_t, tensor, ggml.sizes);
}

static inline const int64_t *tensor_strides(const ggml_tensor *tensor)
{
    return &FIELD(int64_t, tensor, ggml.strides);
}

static inline const ggml_tensor *tensor_source(const ggml_tensor *tensor, int index)
{
    return (&FIELD(const ggml_tensor *, tensor, ggml.sources))[index];
}

/* The tensor that has the memory: itself, unless it is a view. */
static inline const ggml_tensor *tensor_root(const ggml_tensor *tensor)
{
    const ggml_tensor *source = FIELD(const ggml_tensor *, tensor, ggml.view_source);
    return source ? source : tensor;
}

/* A branch that ggml_build_forward_select() has not selected stays in the graph, but no backend computes it. */
static inline bool tensor_is_computed(const ggml_tensor *tensor)
{
    enum { FLAG_COMPUTE = 16 };
    return !ggml.flags || FIELD(int32_t, tensor, ggml.flags) & FLAG_COMPUTE;
}

static inline const char *tensor_data(const ggml_tensor *tensor)
{
    return FIELD(const char *, tensor, ggml.data);
}
