/* Fails each allocation in turn. The linker routes the library's malloc() here; the sanitizers watch for leaks. */
#include "support.h"

#include <math.h>

void *__real_malloc(size_t bytes);
void *__wrap_malloc(size_t bytes);

static int allocations_left = -1;

void *__wrap_malloc(size_t bytes)
{
    return allocations_left-- == 0 ? NULL : __real_malloc(bytes);
}

static double compute(void)
{
    float weights[] = {1, 2, 3};
    SS_AUTO struct ss_tensor *base = ss_arange(SS_FLOAT32, 6), *matrix = ss_view(base, SS_DIMS(3, 2));
    SS_AUTO struct ss_tensor *borrowed = ss_borrow(SS_FLOAT32, SS_DIMS(3), weights), *flipped = ss_flip(borrowed, 0);
    SS_AUTO struct ss_tensor *transposed = ss_transpose(matrix, 0, 1), *product = ss_matmul(transposed, flipped);
    SS_AUTO struct ss_tensor *wide = ss_expand(product, SS_DIMS(2, 2)), *flat = ss_reshape(wide, SS_DIMS(4));
    SS_AUTO struct ss_tensor *total = ss_sum(wide, SS_ALL_DIMS), *sum = ss_add(flat, total);
    return ss_get(sum, SS_DIMS(0));
}

Test(no_memory, any_allocation_may_fail)
{
    int failures = 0;
    for (;; failures++) {
        ss_error_clear();
        allocations_left = failures;
        double result = compute();
        if (allocations_left >= 0) {
            cr_assert_eq(result, 8 + 2 * (8 + 14));
            break;
        }
        cr_assert(isnan(result) && ss_error_code() == SS_ERROR_MEMORY, "%d: %s", failures, ss_error_message());
    }
    cr_assert_gt(failures, 20);
}
