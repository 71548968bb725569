/* Matrix products. The loop runs over the batches, and the kernel is CBLAS's gemm. */
#include "core/tensor/copy.h"
#include "core/tensor/loop.h"
#include "core/tensor/trace.h"

#include <cblas.h>
#include <limits.h>
#include <stridescope/operations.h>

/* An operand as a batch of matrices. */
struct matrices {
    struct ss_tensor batch;
    int64_t rows, columns, row_stride, column_stride;
};

/* A vector lacks the rows or the columns, and the product of two lacks both. */
static struct matrices as_matrices(const struct ss_tensor *tensor, bool has_rows, bool has_columns)
{
    struct matrices matrices = {.batch = *tensor, .rows = 1, .columns = 1};
    if (has_columns) {
        matrices.columns = tensor->sizes[--matrices.batch.rank];
        matrices.column_stride = tensor->strides[matrices.batch.rank] / ss_itemsize(tensor);
    }
    if (has_rows) {
        matrices.rows = tensor->sizes[--matrices.batch.rank];
        matrices.row_stride = tensor->strides[matrices.batch.rank] / ss_itemsize(tensor);
    }
    return matrices;
}

/* BLAS's leading dimension for `lines` dense lines of `length` elements, or 0 if they are not laid out so. */
static int leading_dimension(int64_t lines, int64_t line_stride, int64_t length, int64_t step)
{
    int64_t leading = lines > 1 ? line_stride : length;
    return (length == 1 || step == 1) && leading >= length && leading <= INT_MAX ? (int)leading : 0;
}

struct operand {
    const struct ss_tensor *tensor;
    bool has_rows, has_columns;
    struct ss_tensor *packed; /* a stand-in, when BLAS cannot address the tensor */
    struct matrices matrices;
    bool column_major;
    int leading;
};

static bool find_blas_layout(struct operand *operand, const struct ss_tensor *tensor)
{
    struct matrices m = operand->matrices = as_matrices(tensor, operand->has_rows, operand->has_columns);
    int by_rows = leading_dimension(m.rows, m.row_stride, m.columns, m.column_stride);
    operand->column_major = !by_rows;
    operand->leading = by_rows ? by_rows : leading_dimension(m.columns, m.column_stride, m.rows, m.row_stride);
    return operand->leading != 0;
}

static bool prepare(const char *op, struct operand *operand)
{
    if (find_blas_layout(operand, operand->tensor))
        return true;
    operand->packed = ss_allocate(op, operand->tensor->dtype, ss_sizes(operand->tensor));
    return operand->packed && find_blas_layout(operand, operand->packed);
}

static void gemm_block(const struct ss_block *block)
{
    const struct operand *operands = block->context, *out = &operands[SS_OUT], *a = &operands[SS_A],
                         *b = &operands[SS_B];
    enum CBLAS_ORDER order = out->column_major ? CblasColMajor : CblasRowMajor;
    enum CBLAS_TRANSPOSE flip_a = a->column_major == out->column_major ? CblasNoTrans : CblasTrans;
    enum CBLAS_TRANSPOSE flip_b = b->column_major == out->column_major ? CblasNoTrans : CblasTrans;
    int m = (int)a->matrices.rows, n = (int)b->matrices.columns, k = (int)a->matrices.columns;
    for (int64_t row = 0; row < block->rows.size; row++) {
        for (int64_t column = 0; column < block->columns.size; column++) {
            void *left = ss_block_item(block, SS_A, row, column), *right = ss_block_item(block, SS_B, row, column);
            void *result = ss_block_item(block, SS_OUT, row, column);
            if (out->tensor->dtype == SS_FLOAT32)
                cblas_sgemm(order, flip_a, flip_b, m, n, k, 1, left, a->leading, right, b->leading, 0, result,
                            out->leading);
            else
                cblas_dgemm(order, flip_a, flip_b, m, n, k, 1, left, a->leading, right, b->leading, 0, result,
                            out->leading);
        }
    }
}

static void run(const struct operand *operands)
{
    for (int input = SS_A; input < SS_OPERANDS; input++)
        if (operands[input].packed)
            ss_copy_elements(operands[input].packed, operands[input].tensor);
    stridescope_delegate_begin();
    ss_loop(gemm_block, operands, &operands[SS_OUT].matrices.batch, &operands[SS_A].matrices.batch,
            &operands[SS_B].matrices.batch);
    stridescope_delegate_end();
    if (operands[SS_OUT].packed)
        ss_copy_elements(operands[SS_OUT].tensor, operands[SS_OUT].packed);
}

static bool multiply(const char *op, const struct ss_tensor *out, unsigned out_use, const struct ss_tensor *a,
                     const struct ss_tensor *b)
{
    struct operand operands[SS_OPERANDS] = {
        {out, a->rank > 1, b->rank > 1}, {a, a->rank > 1, true}, {b, true, b->rank > 1}};
    /* BLAS rejects the leading dimension of an empty matrix. */
    bool empty = !ss_count(a) || !ss_count(b), ready = true;
    for (int at = 0; !empty && at < SS_OPERANDS; at++)
        ready = ready && prepare(op, &operands[at]);
    if (ready) {
        ss_trace_binary(op, out, out_use, a, b, STRIDESCOPE_READ);
        if (empty)
            ss_fill_elements(out, 0);
        else
            run(operands);
    }
    for (int at = 0; at < SS_OPERANDS; at++)
        ss_discard(operands[at].packed);
    return ready;
}

static bool find_shape(const char *op, const struct ss_tensor *a, const struct ss_tensor *b, int64_t *sizes,
                       struct ss_dims *ret)
{
    if (!ss_check_pair(op, a, b))
        return false;
    if (a->dtype != SS_FLOAT32 && a->dtype != SS_FLOAT64)
        return SS_FAIL(op, SS_ERROR_DTYPE, "BLAS multiplies float32 and float64, not %s", ss_dtype_name(a->dtype));
    if (!a->rank || !b->rank || a->sizes[a->rank - 1] != b->sizes[b->rank > 1 ? b->rank - 2 : 0])
        return SS_FAIL(op, SS_ERROR_SHAPE, "cannot multiply shapes %s and %s", ss_dims_text(ss_sizes(a)).text,
                       ss_dims_text(ss_sizes(b)).text);
    struct matrices left = as_matrices(a, a->rank > 1, true), right = as_matrices(b, true, b->rank > 1);
    if (left.rows > INT_MAX || left.columns > INT_MAX || right.columns > INT_MAX)
        return SS_FAIL(op, SS_ERROR_OVERFLOW, "sizes %s exceed BLAS's limit of %d",
                       ss_dims_text(SS_DIMS(left.rows, left.columns, right.columns)).text, INT_MAX);
    if (!ss_broadcast(op, ss_sizes(&left.batch), ss_sizes(&right.batch), sizes, ret))
        return false;
    if (a->rank > 1)
        sizes[ret->count++] = left.rows;
    if (b->rank > 1)
        sizes[ret->count++] = right.columns;
    return true;
}

struct ss_tensor *ss_matmul(const struct ss_tensor *a, const struct ss_tensor *b)
{
    int64_t sizes[SS_MAX_RANK];
    struct ss_dims shape;
    if (!find_shape(__func__, a, b, sizes, &shape))
        return NULL;
    struct ss_tensor *result = ss_allocate(__func__, a->dtype, shape);
    return result && multiply(__func__, result, STRIDESCOPE_RESULT, a, b) ? result : ss_discard(result);
}

bool ss_matmul_into(struct ss_tensor *out, const struct ss_tensor *a, const struct ss_tensor *b)
{
    int64_t sizes[SS_MAX_RANK];
    struct ss_dims shape;
    return find_shape(__func__, a, b, sizes, &shape) && ss_check_output(__func__, out, a->dtype, shape) &&
           multiply(__func__, out, STRIDESCOPE_WRITE, a, b);
}
