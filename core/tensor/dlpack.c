#include "core/tensor/trace.h"

#include <dlpack/dlpack.h>
#include <stridescope/dlpack.h>

static DLDataType dlpack_dtype(enum ss_dtype dtype)
{
    static const uint8_t codes[] = {[STRIDESCOPE_INT] = kDLInt,
                                    [STRIDESCOPE_UINT] = kDLUInt,
                                    [STRIDESCOPE_FLOAT] = kDLFloat,
                                    [STRIDESCOPE_BFLOAT] = kDLBfloat};
    return (DLDataType){codes[ss_dtypes[dtype].kind], (uint8_t)(8 * ss_dtypes[dtype].size), 1};
}

static bool find_dtype(const char *op, DLDataType wanted, enum ss_dtype *ret)
{
    for (*ret = 0; *ret < SS_DTYPE_COUNT; ++*ret) {
        DLDataType known = dlpack_dtype(*ret);
        if (known.code == wanted.code && known.bits == wanted.bits && known.lanes == wanted.lanes)
            return true;
    }
    return SS_FAIL(op, SS_ERROR_DTYPE, "no dtype has DLPack code %d, %d bits and %d lanes", wanted.code, wanted.bits,
                   wanted.lanes);
}

/* On these devices `data` is an opaque handle, to which no offset may be added. */
static bool uses_handles(int device_type)
{
    return device_type == kDLOpenCL || device_type == kDLVulkan || device_type == kDLMetal;
}

static void end_import(void *context, void *data, size_t bytes)
{
    (void)data, (void)bytes;
    DLManagedTensor *managed = context;
    if (managed->deleter)
        managed->deleter(managed);
}

/* DLPack does not give the allocation, so the storage is the least run of bytes that holds the elements. */
static struct ss_tensor *import(const char *op, const DLTensor *from)
{
    struct ss_dims shape = {from->ndim, from->shape}, strides = {from->strides ? from->ndim : 0, from->strides};
    enum ss_dtype dtype;
    int64_t byte_strides[SS_MAX_RANK];
    if (!find_dtype(op, from->dtype, &dtype) || !ss_check_shape(op, dtype, shape) ||
        !ss_byte_strides(op, dtype, shape, strides, byte_strides))
        return NULL;
    DLDevice device = from->device;
    if (device.device_type < 1 || device.device_type > UINT8_MAX || device.device_id < 0 ||
        device.device_id > UINT8_MAX)
        return SS_FAIL_NULL(op, SS_ERROR_DEVICE, "device %d of type %d is out of range", device.device_id,
                            device.device_type);
    struct ss_layout layout = {(int64_t)from->byte_offset, ss_dtypes[dtype].size, shape.count, shape.values,
                               byte_strides};
    struct ss_span span;
    if (layout.offset < 0 || !ss_layout_span(&layout, &span))
        return SS_FAIL_NULL(op, SS_ERROR_OVERFLOW, "strides %s at byte offset %" PRIu64 " reach beyond 64 bits",
                            ss_dims_text(strides).text, (uint64_t)from->byte_offset);
    int64_t begin = uses_handles(device.device_type) ? 0 : span.begin;
    if ((layout.offset - begin) % layout.itemsize)
        return SS_FAIL_NULL(op, SS_ERROR_LAYOUT, "byte offset %" PRId64 " is not a whole number of %s", layout.offset,
                            ss_dtype_name(dtype));
    struct ss_loan loan = {.device = {(uint8_t)device.device_type, (uint8_t)device.device_id}};
    struct ss_storage *storage =
        ss_storage_wrap(op, from->data ? (char *)from->data + begin : NULL, span.end - begin, &loan);
    struct ss_tensor *tensor = ss_place(op, storage, dtype, shape, strides, (layout.offset - begin) / layout.itemsize);
    if (storage)
        ss_storage_drop(storage, false);
    return tensor;
}

struct ss_tensor *ss_from_dlpack(struct DLManagedTensor *managed)
{
    struct ss_tensor *tensor = ss_given(__func__, managed) ? import(__func__, &managed->dl_tensor) : NULL;
    if (tensor) {
        tensor->storage->terms.release = end_import;
        tensor->storage->terms.context = managed;
    }
    return ss_made_new(__func__, tensor);
}

static void end_export(DLManagedTensor *managed)
{
    ss_storage_unref(managed->manager_ctx);
    free(managed);
}

struct DLManagedTensor *ss_to_dlpack(const struct ss_tensor *tensor)
{
    if (!ss_given(__func__, tensor))
        return NULL;
    struct ss_storage *storage = tensor->storage;
    if (storage->terms.readonly)
        return SS_FAIL_NULL(__func__, SS_ERROR_READONLY, "DLPack cannot mark memory read-only; export a clone");
    DLManagedTensor *managed = malloc(sizeof *managed + 2 * sizeof(int64_t) * tensor->rank);
    if (!managed)
        return SS_FAIL_NULL(__func__, SS_ERROR_MEMORY, "no memory for a DLPack tensor");
    int64_t *shape = (int64_t *)(managed + 1), *strides = shape + tensor->rank;
    for (int dim = 0; dim < tensor->rank; dim++) {
        shape[dim] = tensor->sizes[dim];
        strides[dim] = ss_stride(tensor, dim);
    }
    /* Some consumers ignore the byte offset, so it is used only where it must be. */
    struct ss_device device = storage->terms.device;
    char *data = uses_handles(device.type) ? storage->data : tensor->data;
    *managed = (DLManagedTensor){
        .dl_tensor = {data,
                      {device.type, device.index},
                      tensor->rank,
                      dlpack_dtype(tensor->dtype),
                      shape,
                      strides,
                      tensor->data - data},
        .manager_ctx = ss_storage_hold(storage),
        .deleter = end_export,
    };
    SS_TRACE(__func__, 0, {"tensor", STRIDESCOPE_ESCAPES, ss_describe(tensor)});
    return managed;
}
