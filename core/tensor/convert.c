/*
 * Conversion between dtypes. All is inlined into one loop for each pair of dtypes, where the switches fold away and
 * leave the compiler a plain cast to vectorize.
 */
#include "core/tensor/convert.h"

#include "core/tensor/copy.h"
#include "core/tensor/kernel.h"

#include <stridescope/operations.h>
#include <sys/param.h>

/* An element of any dtype, exactly. Unlike ss_number, its members have vector instructions. */
struct number {
    enum stridescope_kind kind;
    size_t size; /* of the item that it came from */
    int64_t integer;
    uint64_t natural;
    double real;
};

/* The range of an integer target. As constants, its ends would be turned into branches, which vectorize badly. */
struct range {
    double low, high;
};

struct conversion {
    enum ss_dtype from;
    struct range range;
};

#define MEMBER_INT integer
#define MEMBER_UINT natural
#define MEMBER_FLOAT real
#define MEMBER_BFLOAT real

SS_INLINE struct number load(enum ss_dtype dtype, const void *items, int64_t at)
{
    switch (dtype) {
#define LOAD(constant, name, kind, item_t, value_t, widen, narrow) \
    case constant:                                                 \
        return (struct number){STRIDESCOPE_##kind, sizeof(item_t), .MEMBER_##kind = widen(((const item_t *)items)[at])};
        SS_EACH_DTYPE(LOAD)
    default:
        __builtin_unreachable();
    }
}

/* C leaves the conversion of a float outside an integer's range undefined. */
SS_INLINE struct number clamp(struct number number, enum stridescope_kind kind, int64_t size, struct range range)
{
    if (!ss_is_integer(kind))
        return number;
    const int64_t low = ss_lowest(kind, size);
    const uint64_t high = ss_highest(kind, size);
    /* A double rounds the highest integers of 64 bits up, out of their range. */
    if (size == sizeof(int64_t) && number.real >= range.high)
        return (struct number){STRIDESCOPE_UINT, .natural = high};
    number.integer = MIN(MAX(number.integer, low), (int64_t)MIN(high, INT64_MAX));
    number.natural = MIN(number.natural, high);
    number.real = isnan(number.real) ? 0 : number.real;
    number.real = MAX(number.real, range.low);
    number.real = MIN(number.real, range.high);
    return number;
}

/* On the way to 16 bits. Each source takes the cheapest type that holds it exactly. */
SS_INLINE float to_odd_float(struct number number)
{
    if (!ss_is_integer(number.kind))
        return number.size < sizeof(double) ? (float)number.real : ss_odd_float(number.real);
    bool is_signed = number.kind == STRIDESCOPE_INT;
    if (number.size == sizeof(int64_t))
        return ss_odd_floatl(is_signed ? (long double)number.integer : (long double)number.natural);
    double exact = is_signed ? (double)number.integer : (double)number.natural;
    return number.size < sizeof(int32_t) ? (float)exact : ss_odd_float(exact);
}

SS_INLINE void store(enum ss_dtype dtype, void *items, int64_t at, struct number number, struct range range)
{
    switch (dtype) {
#define STORE(constant, name, target_kind, item_t, value_t, widen, narrow)                               \
    case constant:                                                                                       \
        number = clamp(number, STRIDESCOPE_##target_kind, sizeof(item_t), range);                        \
        ((item_t *)items)[at] = narrow(sizeof(item_t) < sizeof(value_t)  ? (value_t)to_odd_float(number) \
                                       : number.kind == STRIDESCOPE_INT  ? (value_t)number.integer       \
                                       : number.kind == STRIDESCOPE_UINT ? (value_t)number.natural       \
                                                                         : (value_t)number.real);        \
        return;
        SS_EACH_DTYPE(STORE)
    default:
        __builtin_unreachable();
    }
}

SS_INLINE void convert(enum ss_dtype to, enum ss_dtype from, const struct ss_block *block, int64_t out_step,
                       int64_t step)
{
    const struct range range = ((const struct conversion *)block->context)->range;
    for (int64_t row = 0; row < block->rows.size; row++) {
        void *restrict out = ss_block_item(block, SS_OUT, row, 0); /* one side is always new storage or a buffer */
        const void *items = ss_block_item(block, SS_A, row, 0);
        if (out_step == 1 && step == 1)
            for (int64_t at = 0; at < block->columns.size; at++)
                store(to, out, at, load(from, items, at), range);
        else
            for (int64_t at = 0; at < block->columns.size; at++) {
                store(to, out, at * out_step, load(from, items, at * step), range);
                __asm__(""); /* vectorized, this would gain little and double the library */
            }
    }
}

SS_INLINE void convert_to(enum ss_dtype to, int64_t out_step, const struct ss_block block)
{
    switch (((const struct conversion *)block.context)->from) {
#define CONVERT(constant, name, kind, item_t, ...)                              \
    case constant:                                                              \
        convert(to, constant, &block, out_step, SS_STEP(&block, SS_A, item_t)); \
        return;
        SS_EACH_DTYPE(CONVERT)
    default:
        __builtin_unreachable();
    }
}

#define DEFINE_KERNEL(constant, name, kind, item_t, ...)              \
    SS_VECTORIZED static void to_##name(const struct ss_block *block) \
    {                                                                 \
        convert_to(constant, SS_STEP(block, SS_OUT, item_t), *block); \
    }
SS_EACH_DTYPE(DEFINE_KERNEL)

#define KERNEL(constant, name, ...) [constant] = to_##name,
static ss_kernel *const kernels[SS_DTYPE_COUNT] = {SS_EACH_DTYPE(KERNEL)};

static struct conversion conversion_between(enum ss_dtype to, enum ss_dtype from)
{
    const struct ss_dtype_info *info = &ss_dtypes[to];
    return (struct conversion){from,
                               {(double)ss_lowest(info->kind, info->size), (double)ss_highest(info->kind, info->size)}};
}

struct widened {
    ss_kernel *kernel;
    const void *context;
    enum ss_dtype wide, result;
    struct conversion inwards, outwards;
    bool has_one_input;
};

static void convert_run(enum ss_dtype to, const struct conversion *conversion, char *out, int64_t out_stride,
                        char *items, int64_t stride, int64_t count)
{
    kernels[to](&(struct ss_block){{out, items}, {.size = 1}, {count, {out_stride, stride}}, conversion});
}

/* Widens a piece of each input, computes, and narrows the result. */
static void widened_block(const struct ss_block *block)
{
    enum { PIECE = 512 };
    const struct widened *widened = block->context;
    const int64_t *strides = block->columns.strides, size = ss_dtypes[widened->wide].size;
    const int last_input = widened->has_one_input ? SS_A : SS_B;
    _Alignas(SS_CACHE_LINE) char buffers[SS_OPERANDS][PIECE * sizeof(double)];
    struct ss_block piece = {
        {buffers[SS_OUT], buffers[SS_A], buffers[last_input]}, .rows.size = 1, .context = widened->context};
    for (int operand = 0; operand < SS_OPERANDS; operand++)
        piece.columns.strides[operand] = strides[operand] ? size : 0;
    for (int64_t row = 0; row < block->rows.size; row++) {
        for (int64_t column = 0; column < block->columns.size; column += PIECE) {
            int64_t count = piece.columns.size = MIN(block->columns.size - column, PIECE);
            for (int input = SS_A; input <= last_input; input++)
                convert_run(widened->wide, &widened->inwards, buffers[input], size,
                            ss_block_item(block, input, row, column), strides[input], strides[input] ? count : 1);
            widened->kernel(&piece);
            convert_run(widened->result, &widened->outwards, ss_block_item(block, SS_OUT, row, column), strides[SS_OUT],
                        buffers[SS_OUT], piece.columns.strides[SS_OUT], count);
        }
    }
}

void ss_loop_as(enum ss_dtype wide, ss_kernel *kernel, const void *context, const struct ss_tensor *out,
                const struct ss_tensor *a, const struct ss_tensor *b)
{
    struct widened widened = {
        kernel, context, wide, out->dtype, conversion_between(wide, a->dtype), conversion_between(out->dtype, wide),
        a == b};
    ss_loop(widened_block, &widened, out, a, b);
}

static void convert_elements(const struct ss_tensor *out, const struct ss_tensor *source)
{
    struct conversion conversion = conversion_between(out->dtype, source->dtype);
    ss_loop(kernels[out->dtype], &conversion, out, source, source);
}

struct ss_tensor *ss_convert(const struct ss_tensor *tensor, enum ss_dtype dtype)
{
    struct ss_tensor *copy = ss_allocate_copy(__func__, 0, tensor, dtype, ss_shape(tensor));
    if (copy && dtype == tensor->dtype)
        ss_copy_elements(copy, tensor);
    else if (copy)
        convert_elements(copy, tensor);
    return copy;
}
