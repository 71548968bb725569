#include "core/tensor/copy.h"

#include "core/tensor/kernel.h"
#include "core/tensor/trace.h"

#include <stridescope/operations.h>
#include <string.h>

enum { MEMMOVE_FROM_BYTES = 512 };

/* A copy reads `b`. A fill reads a constant `b`, and passes the output as the ignored `a` to get a dense loop. */
#define SECOND(a, b) ((void)(a), (b))
SS_DEFINE_KERNEL(move_1, uint8_t, SECOND)
SS_DEFINE_KERNEL(move_2, uint16_t, SECOND)
SS_DEFINE_KERNEL(move_4, uint32_t, SECOND)
SS_DEFINE_KERNEL(move_8, uint64_t, SECOND)
static ss_kernel *const movers[] = {[1] = move_1, [2] = move_2, [4] = move_4, [8] = move_8};

static void copy_block(const struct ss_block *block)
{
    int64_t itemsize = *(const int64_t *)block->context, row_bytes = block->columns.size * itemsize;
    const int64_t *strides = block->columns.strides;
    if (row_bytes < MEMMOVE_FROM_BYTES || strides[SS_OUT] != itemsize || strides[SS_B] != itemsize) {
        movers[itemsize](block);
        return;
    }
    for (int64_t row = 0; row < block->rows.size; row++) {
        char *out = ss_block_item(block, SS_OUT, row, 0), *source = ss_block_item(block, SS_B, row, 0);
        if (row_bytes < SS_STREAM_FROM_BYTES)
            memmove(out, source, row_bytes);
        else
            move_1_streamed((uint8_t *)out, (uint8_t *)source, (uint8_t *)source, row_bytes);
    }
}

void ss_copy_elements(const struct ss_tensor *destination, const struct ss_tensor *source)
{
    ss_loop(copy_block, &ss_dtypes[source->dtype].size, destination, destination, source);
}

void ss_fill_elements(const struct ss_tensor *tensor, ss_number value)
{
    uint64_t item;
    ss_dtypes[tensor->dtype].store(&item, value);
    ss_copy_elements(tensor, &(struct ss_tensor){.data = (char *)&item, .dtype = tensor->dtype});
}

void ss_pack_elements(char *data, const struct ss_tensor *source)
{
    int64_t strides[SS_MAX_RANK];
    ss_row_major_strides(source->dtype, ss_sizes(source), strides);
    ss_copy_elements(&(struct ss_tensor){NULL, data, source->dtype, source->rank, source->sizes, strides}, source);
}

struct ss_tensor *ss_allocate_copy(const char *op, unsigned traits, const struct ss_tensor *source, enum ss_dtype dtype,
                                   struct ss_dims shape)
{
    return ss_check_readable(op, source) ? ss_made(op, traits, source, STRIDESCOPE_READ, ss_allocate(op, dtype, shape))
                                         : NULL;
}

bool ss_fill(struct ss_tensor *tensor, ss_number value)
{
    if (!ss_check_writable(__func__, tensor) || !ss_check_value(__func__, tensor->dtype, value))
        return false;
    SS_TRACE(__func__, 0, {"tensor", STRIDESCOPE_WRITE | STRIDESCOPE_MAY_REPEAT, ss_describe(tensor)});
    ss_fill_elements(tensor, value);
    return true;
}

bool ss_copy(struct ss_tensor *destination, const struct ss_tensor *source)
{
    if (!ss_check_input(__func__, destination, source) || !ss_check_writable(__func__, destination))
        return false;
    SS_TRACE(__func__, STRIDESCOPE_COPIES, {"destination", STRIDESCOPE_WRITE, ss_describe(destination)},
             {"source", SS_READ_IN_STEP, ss_describe(source)});
    ss_copy_elements(destination, source);
    return true;
}

struct ss_tensor *ss_clone(const struct ss_tensor *tensor)
{
    struct ss_tensor *copy = ss_allocate_copy(__func__, 0, tensor, ss_dtype_of(tensor), ss_shape(tensor));
    if (copy)
        ss_copy_elements(copy, tensor);
    return copy;
}
