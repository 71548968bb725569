/* The cures for `overlap`, `swap` and `selfoverlap`: operations that are right where a plain copy or sum is not. */
#include "core/tensor/copy.h"
#include "core/tensor/loop.h"
#include "core/tensor/trace.h"

#include <stridescope/aliasing.h>
#include <stridescope/operations.h>
#include <string.h>

static bool are_same_elements(const struct ss_tensor *a, const struct ss_tensor *b)
{
    struct ss_layout first = ss_layout_of(a), second = ss_layout_of(b);
    first.offset = second.offset;
    return a->data == b->data && ss_layouts_are_identical(&first, &second);
}

bool ss_move(struct ss_tensor *destination, const struct ss_tensor *source)
{
    if (!ss_check_input(__func__, destination, source) || !ss_check_writable(__func__, destination))
        return false;
    int64_t count = ss_count(source);
    bool is_one_run = ss_count(destination) == count && ss_is_contiguous(destination) && ss_is_contiguous(source);
    struct ss_tensor *scratch = NULL;
    if (!is_one_run && ss_tensor_overlap(destination, source, NULL) != SS_DISJOINT) {
        scratch = ss_allocate(__func__, source->dtype, ss_sizes(source));
        if (!scratch)
            return false;
    }
    SS_TRACE(__func__, STRIDESCOPE_COPIES, {"destination", STRIDESCOPE_WRITE, ss_describe(destination)},
             {"source", STRIDESCOPE_READ | STRIDESCOPE_MAY_OVERLAP, ss_describe(source)});
    if (scratch)
        ss_copy_elements(scratch, source);
    if (is_one_run && count)
        memmove(destination->data, source->data, count * ss_itemsize(source));
    else
        ss_copy_elements(destination, scratch ? scratch : source);
    ss_discard(scratch);
    return true;
}

#define DEFINE_SWAP(name, item_t) \
    SS_DEFINE_PLAIN_KERNEL(name, item_t, item_t, item_t, const item_t kept = *out; *out = *b; *b = kept)
DEFINE_SWAP(swap_1, uint8_t)
DEFINE_SWAP(swap_2, uint16_t)
DEFINE_SWAP(swap_4, uint32_t)
DEFINE_SWAP(swap_8, uint64_t)
static ss_kernel *const swappers[] = {[1] = swap_1, [2] = swap_2, [4] = swap_4, [8] = swap_8};

bool ss_swap(struct ss_tensor *a, struct ss_tensor *b)
{
    if (!ss_check_writable(__func__, a) || !ss_check_writable(__func__, b) || !ss_check_pair(__func__, a, b))
        return false;
    if (a->rank != b->rank || memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) != 0)
        return SS_FAIL(__func__, SS_ERROR_SHAPE, "shapes %s and %s differ", ss_dims_text(ss_sizes(a)).text,
                       ss_dims_text(ss_sizes(b)).text);
    /* Pivoting and shuffling exchange a row with itself now and then. */
    bool moves = !are_same_elements(a, b);
    unsigned use = STRIDESCOPE_READ | (moves ? STRIDESCOPE_WRITE : 0);
    SS_TRACE(__func__, 0, {"a", use, ss_describe(a)}, {"b", use, ss_describe(b)});
    if (moves)
        ss_loop(swappers[ss_itemsize(a)], NULL, a, a, b);
    return true;
}

#define DEFINE_ACCUMULATE(constant, name, kind, item_t, value_t, widen, narrow) \
    SS_DEFINE_PLAIN_KERNEL(accumulate_##name, item_t, item_t, item_t, *out = narrow(widen(*out) + widen(*b)))
SS_EACH_DTYPE(DEFINE_ACCUMULATE)

#define ACCUMULATOR(constant, name, ...) [constant] = accumulate_##name,
static ss_kernel *const accumulators[SS_DTYPE_COUNT] = {SS_EACH_DTYPE(ACCUMULATOR)};

bool ss_accumulate(struct ss_tensor *windows, const struct ss_tensor *values)
{
    if (!ss_check_input(__func__, windows, values) || !ss_check_writable(__func__, windows))
        return false;
    SS_TRACE(__func__, 0,
             {"windows", STRIDESCOPE_READ | STRIDESCOPE_WRITE | STRIDESCOPE_MAY_REPEAT, ss_describe(windows)},
             {"values", STRIDESCOPE_READ, ss_describe(values)});
    ss_loop(accumulators[windows->dtype], NULL, windows, windows, values);
    return true;
}
