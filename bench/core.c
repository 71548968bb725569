/*
 * The tensor core's side of bench/core.py, which loads it as a library so that both sides take turns on the very same
 * arrays. Each function repeats one call and returns whether it worked.
 */
#include <stridescope/annotate.h>
#include <stridescope/core.h>

#define BENCHMARK(name, statement)                                                                                     \
    SS_API bool bench_##name(struct ss_tensor *out, const struct ss_tensor *a, const struct ss_tensor *b, long times); \
    bool bench_##name(struct ss_tensor *out, const struct ss_tensor *a, const struct ss_tensor *b, long times)         \
    {                                                                                                                  \
        (void)out, (void)a, (void)b;                                                                                   \
        ss_error_clear();                                                                                              \
        while (times--)                                                                                                \
            (statement);                                                                                               \
        return ss_error_code() == SS_OK;                                                                               \
    }

/* What an operation and the release of its result add to a library. */
static void annotate(const struct ss_tensor *tensor)
{
    static const struct stridescope_host host = {"bench", "1"};
    if (stridescope_active()) {
        struct stridescope_operand operand = {"tensor", STRIDESCOPE_RESULT, {tensor, .layout = ss_layout_of(tensor)}};
        stridescope_operation(&host, "annotate", 0, &operand, 1);
    }
    __asm__ volatile("" ::: "memory"); /* or the test would be hoisted out of the loop */
    stridescope_view_released(tensor);
}

BENCHMARK(annotation, annotate(a))

BENCHMARK(slice, ss_free(ss_slice(a, 0, 2, SS_END, 1)))
BENCHMARK(slice_step, ss_free(ss_slice(a, 1, 1, 7, 2)))
BENCHMARK(select, ss_free(ss_select(a, 0, 3)))
BENCHMARK(transpose, ss_free(ss_transpose(a, 0, 1)))
BENCHMARK(permute, ss_free(ss_permute(a, SS_DIMS(1, 0))))
BENCHMARK(flip, ss_free(ss_flip(a, 0)))
BENCHMARK(unsqueeze, ss_free(ss_unsqueeze(a, 0)))
BENCHMARK(view_dtype, ss_free(ss_view_dtype(a, SS_UINT8)))
BENCHMARK(view, ss_free(ss_view(a, SS_DIMS(4, 16))))
BENCHMARK(diagonal, ss_free(ss_diagonal(a, 0, 0, 1)))
BENCHMARK(expand, ss_free(ss_expand(a, SS_DIMS(2, 8, 8))))

BENCHMARK(copy, ss_copy(out, a))
BENCHMARK(clone, ss_free(ss_clone(a)))
BENCHMARK(add, ss_free(ss_add(a, b)))
BENCHMARK(add_into, ss_add_into(out, a, b))
BENCHMARK(add_inplace, ss_add_inplace(out, a))
BENCHMARK(mul_into, ss_mul_into(out, a, b))
BENCHMARK(div_into, ss_div_into(out, a, b))
BENCHMARK(maximum_into, ss_maximum_into(out, a, b))

BENCHMARK(fill, ss_fill(out, 3))
BENCHMARK(zeros, ss_free(ss_zeros(ss_dtype_of(a), ss_shape(a))))
BENCHMARK(arange, ss_free(ss_arange(SS_INT64, ss_count(a))))
BENCHMARK(to_float64, ss_free(ss_convert(a, SS_FLOAT64)))
BENCHMARK(to_int16, ss_free(ss_convert(a, SS_INT16)))
BENCHMARK(sum, ss_free(ss_sum(a, SS_ALL_DIMS)))
BENCHMARK(sum_first, ss_free(ss_sum(a, 0)))
BENCHMARK(sum_last, ss_free(ss_sum(a, -1)))
BENCHMARK(max, ss_free(ss_max(a, SS_ALL_DIMS)))
BENCHMARK(max_first, ss_free(ss_max(a, 0)))
BENCHMARK(max_last, ss_free(ss_max(a, -1)))
