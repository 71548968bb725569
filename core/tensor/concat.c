/* Joining tensors along one dimension. */
#include "core/tensor/copy.h"
#include "core/tensor/trace.h"

#include <stridescope/operations.h>

enum { PARTS_PER_REPORT = 16 };

static bool add_part(const char *op, const struct ss_tensor *first, const struct ss_tensor *part, int dim,
                     int64_t *total)
{
    if (!ss_check_pair(op, first, part))
        return false;
    bool fits = part->rank == first->rank;
    for (int other = 0; fits && other < first->rank; other++)
        fits = other == dim || part->sizes[other] == first->sizes[other];
    if (!fits)
        return SS_FAIL(op, SS_ERROR_SHAPE, "shapes %s and %s differ outside dimension %d",
                       ss_dims_text(ss_sizes(first)).text, ss_dims_text(ss_sizes(part)).text, dim);
    return !__builtin_add_overflow(*total, part->sizes[dim], total) ||
           SS_FAIL(op, SS_ERROR_OVERFLOW, "the sizes along dimension %d add up to more than 64 bits hold", dim);
}

/* Many parts are reported as several operations, of which the last makes the result. */
static void report(const char *op, struct ss_tensors parts, const struct ss_tensor *result)
{
    struct stridescope_operand operands[PARTS_PER_REPORT + 1];
    size_t count = 0;
    for (int at = 0; at < parts.count; at++) {
        if (count == PARTS_PER_REPORT) {
            stridescope_operation(&ss_host, op, 0, operands, count);
            count = 0;
        }
        operands[count++] = (struct stridescope_operand){"tensors", STRIDESCOPE_READ, ss_describe(parts.values[at])};
    }
    operands[count++] = (struct stridescope_operand){"result", STRIDESCOPE_RESULT, ss_describe(result)};
    stridescope_operation(&ss_host, op, 0, operands, count);
}

struct ss_tensor *ss_concat(struct ss_tensors tensors, int dim)
{
    if (tensors.count < 1 || !tensors.values)
        return SS_FAIL_NULL(__func__, SS_ERROR_ARGUMENT, "there is no tensor to join");
    const struct ss_tensor *first = tensors.values[0];
    if (!ss_given(__func__, first) || !ss_resolve_dim(__func__, first->rank, &dim))
        return NULL;
    int64_t sizes[SS_MAX_RANK], total = 0;
    for (int at = 0; at < tensors.count; at++)
        if (!add_part(__func__, first, tensors.values[at], dim, &total))
            return NULL;
    for (int each = 0; each < first->rank; each++)
        sizes[each] = each == dim ? total : first->sizes[each];
    struct ss_tensor *result = ss_allocate(__func__, first->dtype, (struct ss_dims){first->rank, sizes});
    if (!result)
        return NULL;
    if (stridescope_active())
        report(__func__, tensors, result);

    struct ss_tensor place = *result;
    for (int at = 0; at < tensors.count && ss_count(result); at++) {
        place.sizes = tensors.values[at]->sizes;
        ss_copy_elements(&place, tensors.values[at]);
        place.data += place.sizes[dim] * place.strides[dim];
    }
    return result;
}
