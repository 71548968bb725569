#include "support.h"

#include <math.h>

Test(errors, views_stay_in_bounds)
{
    SS_AUTO struct ss_tensor *t = ss_zeros(SS_FLOAT32, SS_DIMS(2, 3));
    SS_AUTO struct ss_tensor *transposed = ss_transpose(t, 0, 1), *shifted = ss_slice(t, 1, 1, 3, 1);
    assert_fails(ss_select(t, 2, 0), SS_ERROR_BOUNDS, "ss_select: dimension 2 is out of range for rank 2");
    assert_fails(ss_select(t, 1, -4), SS_ERROR_BOUNDS, "index -4 is out of range for dimension 1 of size 3");
    assert_fails(ss_slice(t, 1, 0, 4, 1), SS_ERROR_BOUNDS, "stop 4");
    assert_fails(ss_slice(t, 1, 3, 0, -1), SS_ERROR_BOUNDS, "start 3");
    assert_fails(ss_slice(t, 1, 0, 1, 0), SS_ERROR_ARGUMENT, "step is 0");
    assert_fails(ss_as_strided(t, SS_DIMS(4), SS_DIMS(2), 0), SS_ERROR_BOUNDS, "bytes 0 to 28, but the storage has 24");
    assert_fails(ss_as_strided(t, SS_DIMS(2), SS_DIMS(-1), 0), SS_ERROR_BOUNDS, "bytes -4 to 4");
    assert_fails(ss_as_strided(t, SS_DIMS(2), SS_DIMS(1, 1), 0), SS_ERROR_SHAPE, "differ in length");
    assert_fails(ss_unfold(t, 1, 4, 1), SS_ERROR_BOUNDS, "window of 4");
    assert_fails(ss_unfold(t, 1, 2, 0), SS_ERROR_ARGUMENT, "step 0");
    assert_fails(ss_diagonal(t, INT64_MIN, 0, 1), SS_ERROR_BOUNDS, "[2, 3]");
    assert_fails(ss_diagonal(t, 0, 1, -1), SS_ERROR_ARGUMENT, "both dimensions are 1");
    assert_fails(ss_permute(t, SS_DIMS(1, -1)), SS_ERROR_ARGUMENT, "order [1, -1]");
    assert_fails(ss_expand(t, SS_DIMS(4, 3)), SS_ERROR_SHAPE, "[2, 3] does not broadcast to [4, 3]");
    assert_fails(ss_expand(t, SS_DIMS(3)), SS_ERROR_SHAPE, "to [3]");
    assert_fails(ss_expand(t, SS_DIMS(-1, 2, 3)), SS_ERROR_SHAPE, "negative");
    assert_fails(ss_view(t, SS_DIMS(4, -1)), SS_ERROR_SHAPE, "[4, -1] does not fit the 6 elements");
    assert_fails(ss_view(t, SS_DIMS(-1, -1)), SS_ERROR_SHAPE, "[-1, -1]");
    assert_fails(ss_view(transposed, SS_DIMS(6)), SS_ERROR_LAYOUT, "ss_reshape() copies");
    assert_fails(ss_view_dtype(t, SS_INT64), SS_ERROR_SHAPE, "12 bytes");
    assert_fails(ss_view_dtype(transposed, SS_INT8), SS_ERROR_LAYOUT, "last stride");
    assert_fails(ss_view_dtype(shifted, SS_INT64), SS_ERROR_LAYOUT, "multiples of 8 bytes");
    assert_fails(ss_set(t, SS_DIMS(1), 0), SS_ERROR_SHAPE, "index [1] does not fit shape [2, 3]");
    assert_fails(!isnan(ss_get(t, SS_DIMS(2, 0))), SS_ERROR_BOUNDS, "index 2");
}

Test(errors, sizes_do_not_overflow)
{
    const int64_t big = INT64_C(1) << 40;
    int64_t ones[SS_MAX_RANK + 1];
    for (int dim = 0; dim <= SS_MAX_RANK; dim++)
        ones[dim] = 1;
    SS_AUTO struct ss_tensor *one = ss_scalar(SS_FLOAT32, 1), *wide = ss_expand(one, SS_DIMS(big));
    SS_AUTO struct ss_tensor *tall = ss_unsqueeze(wide, 1), *deep = ss_view(one, (struct ss_dims){SS_MAX_RANK, ones});
    assert_fails(ss_empty(SS_INT8, SS_DIMS(big, 0, big)), SS_ERROR_OVERFLOW, "overflows 64 bits");
    assert_fails(ss_expand(one, SS_DIMS(big, big)), SS_ERROR_OVERFLOW, "1099511627776");
    assert_fails(ss_unfold(wide, 0, big / 2, 1), SS_ERROR_OVERFLOW, "overflows");
    assert_fails(ss_add(wide, tall), SS_ERROR_OVERFLOW, "overflows");
    assert_fails(ss_matmul(wide, wide), SS_ERROR_OVERFLOW, "BLAS's limit");
    assert_fails(ss_as_strided(one, SS_DIMS(2), SS_DIMS(INT64_MAX), 0), SS_ERROR_OVERFLOW, "strides");
    assert_fails(ss_as_strided(one, SS_DIMS(big), SS_DIMS(big), 0), SS_ERROR_OVERFLOW, "beyond 64 bits");
    assert_fails(ss_as_strided(one, SS_NO_DIMS, SS_NO_DIMS, INT64_MAX), SS_ERROR_OVERFLOW, "beyond 64 bits");
    assert_fails(ss_empty(SS_INT8, (struct ss_dims){SS_MAX_RANK + 1, ones}), SS_ERROR_OVERFLOW, "65 dimensions");
    assert_fails(ss_unsqueeze(deep, 0), SS_ERROR_OVERFLOW, "65 dimensions");
    assert_fails(ss_view(deep, SS_DIMS(2)), SS_ERROR_SHAPE, "1, ...]");
    assert_fails(ss_storage_new(SIZE_MAX, NULL), SS_ERROR_OVERFLOW, "18446744073709551615 bytes");
}

Test(errors, operands_must_agree)
{
    SS_AUTO struct ss_tensor *t = ss_zeros(SS_FLOAT32, SS_DIMS(2, 3)), *pair = ss_zeros(SS_FLOAT32, SS_DIMS(2));
    SS_AUTO struct ss_tensor *bytes = ss_zeros(SS_UINT8, SS_DIMS(2)), *none = ss_zeros(SS_UINT8, SS_DIMS(0));
    assert_fails(ss_add(pair, bytes), SS_ERROR_DTYPE, "ss_add: dtypes float32 and uint8 differ");
    assert_fails(ss_copy(bytes, pair), SS_ERROR_DTYPE, "uint8 and float32");
    assert_fails(ss_mul(t, pair), SS_ERROR_SHAPE, "[2, 3] and [2] do not broadcast");
    assert_fails(ss_sub_inplace(pair, t), SS_ERROR_SHAPE, "[2, 3] does not broadcast to [2]");
    assert_fails(ss_sum_into(pair, t, 0), SS_ERROR_SHAPE, "output is float32 [2], but the result is float32 [3]");
    assert_fails(ss_minmax_into(pair, bytes, t, 1), SS_ERROR_DTYPE, "output is uint8 [2]");
    assert_fails(ss_min(none, 0), SS_ERROR_SHAPE, "no element");
    assert_fails(ss_matmul(t, t), SS_ERROR_SHAPE, "[2, 3] and [2, 3]");
    assert_fails(ss_matmul(bytes, bytes), SS_ERROR_DTYPE, "not uint8");
    assert_fails(ss_fill(bytes, 256), SS_ERROR_DTYPE, "256 is outside the range of uint8, 0 to 255");
    assert_fails(ss_set(bytes, SS_DIMS(0), NAN), SS_ERROR_DTYPE, "nan");
    assert_fails(ss_arange(SS_INT8, 129), SS_ERROR_DTYPE, "128");
    assert_fails(ss_arange(SS_INT8, -1), SS_ERROR_SHAPE, "negative");
    assert_fails(ss_zeros(SS_DTYPE_COUNT, SS_NO_DIMS), SS_ERROR_DTYPE, "12 is not a dtype");
    assert_fails(ss_from_array(SS_INT8, SS_DIMS(2), NULL), SS_ERROR_ARGUMENT, "2 bytes from NULL");
}

Test(errors, a_chain_keeps_its_first_failure)
{
    SS_AUTO struct ss_tensor *t = ss_zeros(SS_FLOAT32, SS_DIMS(2, 3));
    SS_AUTO struct ss_tensor *row = ss_select(t, 0, 7), *head = ss_slice(row, 0, 0, 2, 1), *sum = ss_add(t, head);
    SS_AUTO struct ss_tensor *copy = ss_clone(sum), *product = ss_matmul(copy, t);
    assert_fails(ss_fill(product, 0), SS_ERROR_BOUNDS, "ss_select: index 7");
    assert_fails(ss_fill(NULL, 0), SS_ERROR_ARGUMENT, "ss_fill: an argument is NULL");
}

Test(errors, a_full_disk_is_reported)
{
    SS_AUTO struct ss_tensor *t = ss_arange(SS_INT8, 3);
    FILE *full = fopen("/dev/full", "w");
    setvbuf(full, NULL, _IONBF, 0);
    assert_fails(ss_print(full, t), SS_ERROR_OUTPUT, "No space left");
    fclose(full);
}
