/*
 * What the tracer knows of PyTorch's C++ objects. Fields are read directly: no accessor runs, so nothing throws and
 * nothing is materialised. Offsets that differ between versions are discovered at start-up, and the rest are checked
 * there (self_test.c). Nothing else in this folder runs unless that has passed.
 */
#pragma once

#include <stdint.h>

#include "trace/format.h"
#include "tracer/hook/patch.h"

struct ivalue {
    union {
        char *object;
        int64_t integer;
        bool boolean;
    };
    uint32_t tag;
};

struct ivalues {
    const struct ivalue *begin, *end;
};

/* at::RecordFunctionCallback, with spare room in case a later version is longer. */
struct record_callback {
    /* Returns a null std::unique_ptr, which the C++ ABI passes through a hidden first argument. */
    void *(*start)(void **context, char *record);
    void (*end)(char *record, void *context);
    double sampling;
    bool scopes[10], needs_inputs, needs_outputs, spare[28];
};

enum { SCOPE_OPERATORS, SCOPE_BACKWARD, SCOPE_UNWATCHED };

enum {
    TAG_NONE = 0,
    TAG_TENSOR = 1,
    LIST_ITEMS = 16,
    REFERENCE_COUNT = 8,
    TENSOR_STORAGE = 16,
    STORAGE_DATA = 16,
    STORAGE_CONTEXT = 32,
    STORAGE_BYTES = 48,
    STORAGE_RESIZABLE = 57,
    /* FunctionSchema, Argument and AliasInfo */
    SCHEMA_NAME = 0,
    SCHEMA_RESULTS = 24, /* from its arguments */
    ARGUMENT_NAME = 0,
    ALIAS_IS_WRITE = 136,
    /* std::optional<at::StepCallbacks> */
    STEP_COUNT = 8,
    STEP_ENGAGED = 96,
    /* From the inputs of a RecordFunction */
    RECORD_SEQUENCE = -8,
    /* From its outputs */
    RECORD_FORWARD_THREAD = 24,
    /* From the inline sizes of a TensorImpl. Above INLINE_RANK they hold a pointer to the sizes and strides. */
    GEOMETRY_PYTHON_OBJECT = -16,
    GEOMETRY_RANK = -8,
    GEOMETRY_STRIDES = 40,
    GEOMETRY_OFFSET = 80,
    GEOMETRY_DTYPE = 96,
    GEOMETRY_DEVICE = 98,
    GEOMETRY_KEYS = 104,
    INLINE_RANK = 5,
    /* Virtual functions of TensorImpl and StorageImpl */
    SLOT_DELETE = 1,
    SLOT_RELEASE_RESOURCES = 2,
};

/* These follow a std::string, which has 32 bytes, or 8 in the old ABI that PyPI's wheels used up to 2.6. */
#define SCHEMA_OVERLOAD (torch.string_bytes)
#define ARGUMENT_ALIAS (torch.string_bytes + 64)
#define ARGUMENT_IS_OUT (torch.string_bytes + 73)
/* From the schema in a RecordFunction, which shares a std::variant with a label. */
#define RECORD_HAS_SCHEMA (torch.string_bytes)

#define STEP_CALLBACKS_SYMBOL "_ZN2at27getStepCallbacksUnlessEmptyENS_11RecordScopeE"
#define MAKE_TENSOR_SYMBOL "_ZN2at11TensorMaker11make_tensorEv"
#define QUANTIZED_VTABLE_SYMBOL "_ZTVN2at11QTensorImplE"

extern struct torch_abi {
    int record_schema, record_inputs, record_outputs;
    int string_bytes, schema_arguments, argument_bytes;
    int tensor_geometry, storage_allocator;
    uint32_t list_tag;
    void **tensor_vtable, **storage_vtable;
    const char *undefined_tensor;

    uint64_t (*add_callback)(struct record_callback callback);
    char *(*step_callbacks)(char *result, uint8_t scope);
    const char *(*record_name)(const char *record);
    int (*uncaught_exceptions)(void);
} torch;

extern struct stridescope_host torch_host;

/* A symbol of libtorch_cpu, libtorch_python or what they depend on; or NULL. */
void *torch_symbol(const char *name);

/* The first function in a class's virtual table, as its objects point at it; or NULL. */
static inline void **torch_vtable(const char *symbol)
{
    void **table = torch_symbol(symbol);
    return table ? table + 2 : NULL;
}

/* Fills `torch` by running known operations on known tensors. Returns NULL, or the check that failed. */
const char *torch_self_test(void);

/* NULL for a record that is only a label. */
static inline const char *schema_of_record(const char *record)
{
    return FIELD(bool, record, torch.record_schema + RECORD_HAS_SCHEMA) ? FIELD(char *, record, torch.record_schema)
                                                                        : NULL;
}

static inline const char *schema_argument(const char *schema, size_t index)
{
    return FIELD(char *, schema, torch.schema_arguments) + index * (size_t)torch.argument_bytes;
}

/* The length of the std::vector<Argument> at `offset`. */
static inline size_t count_arguments(const char *schema, int offset)
{
    return (size_t)(FIELD(char *, schema, offset + 8) - FIELD(char *, schema, offset)) / (size_t)torch.argument_bytes;
}

static inline bool argument_is_written(const char *argument)
{
    const char *alias = FIELD(char *, argument, ARGUMENT_ALIAS);
    return alias && FIELD(bool, alias, ALIAS_IS_WRITE);
}

/* Of a bool, or of an optional tensor. */
static inline bool ivalue_is_set(const struct ivalue *value)
{
    return value->tag == TAG_TENSOR ? value->object != torch.undefined_tensor
                                    : value->tag != TAG_NONE && value->boolean;
}

/*
 * Memory that PyTorch did not allocate has no allocator. A slice of a storage has its parent's, but cannot be resized,
 * and what it frees is not its data.
 */
static inline bool storage_is_borrowed(const char *storage)
{
    return !FIELD(void *, storage, torch.storage_allocator) ||
           (!FIELD(bool, storage, STORAGE_RESIZABLE) &&
            FIELD(void *, storage, STORAGE_CONTEXT) != FIELD(void *, storage, STORAGE_DATA));
}

static inline struct ivalues list_items(const struct ivalue *list)
{
    return FIELD(struct ivalues, list->object, LIST_ITEMS);
}
