#include "tracer/hosts/pytorch/tensors.h"

#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/python/borrowed.h"
#include "tracer/record/operation.h"

/* By c10::ScalarType, whose numbers are part of the file format and so never change. */
static const struct {
    uint8_t itemsize, kind;
} dtypes[] = {
    {1, STRIDESCOPE_UINT},
    {1, STRIDESCOPE_INT},
    {2, STRIDESCOPE_INT},
    {4, STRIDESCOPE_INT},
    {8, STRIDESCOPE_INT},
    {2, STRIDESCOPE_FLOAT},
    {4, STRIDESCOPE_FLOAT},
    {8, STRIDESCOPE_FLOAT},
    {4, STRIDESCOPE_COMPLEX},
    {8, STRIDESCOPE_COMPLEX},
    {16, STRIDESCOPE_COMPLEX},
    {1, STRIDESCOPE_BOOL},
    {1, STRIDESCOPE_INT},
    {1, STRIDESCOPE_UINT},
    {4, STRIDESCOPE_INT},
    [15] = {2, STRIDESCOPE_BFLOAT},
    [18 ... 21] = {1, STRIDESCOPE_OPAQUE},
    [22] = {2, STRIDESCOPE_OPAQUE},
    [23 ... 26] = {1, STRIDESCOPE_FLOAT},
    [27] = {2, STRIDESCOPE_UINT},
    {4, STRIDESCOPE_UINT},
    {8, STRIDESCOPE_UINT},
    [30 ... 43] = {1, STRIDESCOPE_OPAQUE},
    [44] = {1, STRIDESCOPE_FLOAT},
    {1, STRIDESCOPE_OPAQUE},
};

enum { DEVICE_CPU = 0, DEVICE_CUDA = 1, DEVICE_HIP = 6, DEVICE_XPU = 12, DEVICE_MPS = 13, DEVICE_META = 14 };
enum { STORAGE_DEVICE = STORAGE_BYTES - 8 };

/* A subclass's own fields follow those of TensorImpl, which end this far from its geometry. */
enum { GEOMETRY_END = 112 };

static struct tensor_type {
    const char *vtable_symbol;
    enum tensor_form form;
    int first_part, part_count; /* in words of its own fields */
    atomic_bool is_checked;
    void **vtable;
} types[] = {
    {"_ZTVN2at9functorch17BatchedTensorImplE", TENSOR_TRANSFORMED, 0, 1},
    {"_ZTVN2at9functorch13TensorWrapperE", TENSOR_TRANSFORMED, 0, 1},
    {"_ZTVN2at23FunctionalTensorWrapperE", TENSOR_TRANSFORMED, 0, 1},
    {"_ZTVN2at17BatchedTensorImplE", TENSOR_TRANSFORMED, 0, 1},
    {"_ZTVN2at16SparseTensorImplE", TENSOR_SPARSE, 2, 2},
    {"_ZTVN2at19SparseCsrTensorImplE", TENSOR_SPARSE, 0, 3},
    {"_ZTVN2at6native16NestedTensorImplE", TENSOR_NESTED},
    {QUANTIZED_VTABLE_SYMBOL, TENSOR_STRIDED},
};

void tensors_find_types(void)
{
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        types[i].vtable = torch_vtable(types[i].vtable_symbol);
}

static struct tensor_type *type_of(const char *tensor)
{
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (types[i].vtable == FIELD(void **, tensor, 0))
            return &types[i];
    return NULL;
}

bool tensor_is_plain(const char *tensor)
{
    return FIELD(void **, tensor, 0) == torch.tensor_vtable && FIELD(char *, tensor, TENSOR_STORAGE) &&
           FIELD(void *, FIELD(char *, tensor, TENSOR_STORAGE), STORAGE_DATA);
}

struct tensor_parts tensor_parts(const char *tensor)
{
    const struct tensor_type *type = type_of(tensor);
    const char *const *first = &FIELD(const char *, tensor, torch.tensor_geometry + GEOMETRY_END) + type->first_part;
    return (struct tensor_parts){first, first + type->part_count};
}

/* The start-up test makes no such tensors, so the first of each type must show that its parts are where expected. */
static RARE enum tensor_form form_of_subclass(const char *tensor)
{
    if (tensor == torch.undefined_tensor)
        return TENSOR_WITHOUT_BYTES;
    struct tensor_type *type = type_of(tensor);
    if (!type)
        return TENSOR_OPAQUE;
    struct tensor_parts parts = tensor_parts(tensor);
    for (; !type->is_checked && parts.begin < parts.end; parts.begin++)
        if (!is_readable(*parts.begin) ||
            (FIELD(void **, *parts.begin, 0) != torch.tensor_vtable && !type_of(*parts.begin)))
            return TENSOR_OPAQUE;
    atomic_store_explicit(&type->is_checked, true, memory_order_relaxed);
    return type->form;
}

static OUT_OF_LINE uint8_t dlpack_device(int8_t device)
{
    switch (device) {
    case DEVICE_CUDA:
        return 2;
    case DEVICE_MPS:
        return 8;
    case DEVICE_HIP:
        return 10;
    case DEVICE_XPU:
        return 14;
    default:
        return 12;
    }
}

static inline bool fill_storage(const char *storage, const int8_t *device, struct operand_record *operand)
{
    *operand = (struct operand_record){
        .storage = (uintptr_t)storage,
        .data = FIELD(uintptr_t, storage, STORAGE_DATA),
        .storage_bytes = FIELD(uint64_t, storage, STORAGE_BYTES),
        .storage_flags = STORAGE_COUNTED | (storage_is_borrowed(storage) ? STORAGE_BORROWED : 0),
    };
    if (device[0] != DEVICE_CPU) {
        operand->device_type = dlpack_device(device[0]);
        operand->device_index = (uint8_t)device[1];
    }
    /* An empty storage has no address either, but can get one. */
    return operand->data || (!operand->storage_bytes && device[0] != DEVICE_META);
}

enum tensor_form describe_tensor(const char *tensor, struct operand_record *operand)
{
    enum tensor_form form =
        FIELD(void **, tensor, 0) == torch.tensor_vtable ? TENSOR_STRIDED : form_of_subclass(tensor);
    if (form != TENSOR_STRIDED && form != TENSOR_NESTED)
        return form;
    const char *storage = FIELD(char *, tensor, TENSOR_STORAGE), *geometry = tensor + torch.tensor_geometry;
    if (!storage || FIELD(void **, storage, 0) != torch.storage_vtable)
        return TENSOR_OPAQUE;
    const int8_t *device = &FIELD(int8_t, geometry, GEOMETRY_DEVICE);
    if (!fill_storage(storage, device, operand))
        return device[0] == DEVICE_META ? TENSOR_WITHOUT_BYTES : TENSOR_WRAPPER;

    size_t rank = FIELD(size_t, geometry, GEOMETRY_RANK), dtype = FIELD(uint16_t, geometry, GEOMETRY_DTYPE);
    if (rank > SS_MAX_RANK || dtype >= sizeof dtypes / sizeof *dtypes || !dtypes[dtype].itemsize)
        return TENSOR_OPAQUE;
    uint64_t itemsize = dtypes[dtype].itemsize;
    operand->itemsize = (uint32_t)itemsize;
    operand->kind = dtypes[dtype].kind;
    if (form == TENSOR_NESTED) {
        operand->rank = 1;
        operand->dims[0] = (int64_t)(operand->storage_bytes / itemsize);
        operand->dims[1] = (int64_t)itemsize;
        return form;
    }
    operand->view = (uintptr_t)tensor;
    operand->offset = (int64_t)(FIELD(uint64_t, geometry, GEOMETRY_OFFSET) * itemsize);
    operand->rank = (uint8_t)rank;

    const int64_t *sizes = rank <= INLINE_RANK ? (const int64_t *)geometry : FIELD(int64_t *, geometry, 0);
    const int64_t *strides = rank <= INLINE_RANK ? &FIELD(int64_t, geometry, GEOMETRY_STRIDES) : sizes + rank;
    for (size_t dim = 0; dim < rank; dim++) {
        operand->dims[dim] = sizes[dim];
        operand->dims[rank + dim] = (int64_t)((uint64_t)strides[dim] * itemsize);
    }
    if (operand->storage_flags & STORAGE_BORROWED) {
        blobs_see(operand);
        borrowed_check(operand);
    }
    return TENSOR_STRIDED;
}

bool describe_storage(const char *storage, struct operand_record *operand)
{
    if (FIELD(void **, storage, 0) != torch.storage_vtable ||
        !fill_storage(storage, &FIELD(int8_t, storage, STORAGE_DEVICE), operand))
        return false;
    operand->itemsize = 1;
    return true;
}

void for_each_part(const char *tensor, part_visitor *visit, void *context)
{
    union operand_buffer buffer;
    enum tensor_form form = describe_tensor(tensor, &buffer.operand);
    if (form == TENSOR_STRIDED || form == TENSOR_NESTED)
        visit(tensor, &buffer.operand, context);
    else if (form == TENSOR_WRAPPER)
        for_each_attribute_part((PyObject *)((uintptr_t)python_object_of(tensor) & ~(uintptr_t)1), visit, context);
    else if (form == TENSOR_TRANSFORMED || form == TENSOR_SPARSE)
        for (struct tensor_parts parts = tensor_parts(tensor); parts.begin < parts.end; parts.begin++)
            for_each_part(*parts.begin, visit, context);
}
