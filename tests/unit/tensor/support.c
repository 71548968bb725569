#include "support.h"

int pick(int64_t low, int64_t high)
{
    static GRand *generator;
    if (!generator)
        generator = g_rand_new_with_seed(20240229);
    return g_rand_int_range(generator, (int)low, (int)high + 1);
}

struct shape random_shape(int max_rank)
{
    if (!pick(0, 59))
        return pick(0, 3) ? (struct shape){2, {pick(250, 600), pick(1, 5)}}
                          : (struct shape){2, {pick(60, 70), pick(250, 270)}};
    struct shape shape = {pick(0, max_rank)};
    for (int dim = 0; dim < shape.rank; dim++)
        shape.sizes[dim] = !pick(0, 29) ? 0 : pick(1, shape.rank == 1 ? 200 : 5);
    return shape;
}

struct shape broadcastable(struct shape shape)
{
    if (pick(0, 1))
        return shape;
    struct shape result = {0};
    for (int dim = pick(0, shape.rank); dim < shape.rank; dim++)
        result.sizes[result.rank++] = pick(0, 2) ? shape.sizes[dim] : 1;
    return result;
}

struct ss_tensor *random_tensor(enum ss_dtype dtype, struct shape shape)
{
    bool shuffled = pick(0, 1), spaced = pick(0, 1);
    int order[TEST_RANK] = {0};
    for (int dim = 0; dim < shape.rank; dim++) {
        int other = shuffled ? pick(0, dim) : dim;
        order[dim] = order[other];
        order[other] = dim;
    }
    struct shape strides = {shape.rank};
    int64_t offset = pick(0, 3), reach = 1;
    for (int at = shape.rank - 1; at >= 0; at--) {
        int64_t stride = reach * (spaced ? pick(1, 2) : 1), size = MAX(shape.sizes[order[at]], 1);
        bool flipped = spaced && !pick(0, 3);
        strides.sizes[order[at]] = flipped ? -stride : stride;
        offset += flipped ? (size - 1) * stride : 0;
        reach = size * stride;
    }
    SS_AUTO struct ss_tensor *base = ss_empty(dtype, SS_DIMS(reach + 3));
    for (int64_t at = 0; at < reach + 3; at++)
        CHECK(ss_set(base, SS_DIMS(at), pick(0, 100)));
    struct ss_tensor *tensor = ss_as_strided(base, DIMS(shape), DIMS(strides), offset);
    CHECK(tensor);
    return tensor;
}

struct shape shape_of(const struct ss_tensor *tensor)
{
    struct shape shape = {ss_rank(tensor)};
    for (int dim = 0; dim < shape.rank; dim++)
        shape.sizes[dim] = ss_size(tensor, dim);
    return shape;
}

struct shape unravel(struct shape shape, int64_t position)
{
    struct shape index = {shape.rank};
    for (int dim = shape.rank - 1; dim >= 0; dim--) {
        index.sizes[dim] = position % shape.sizes[dim];
        position /= shape.sizes[dim];
    }
    return index;
}

ss_number element(const struct ss_tensor *tensor, struct shape index)
{
    struct shape own = {ss_rank(tensor)};
    for (int dim = 0; dim < own.rank; dim++)
        own.sizes[dim] = ss_size(tensor, dim) == 1 ? 0 : index.sizes[index.rank - own.rank + dim];
    return ss_get_exact(tensor, DIMS(own));
}

void assert_equal(const struct ss_tensor *actual, const struct ss_tensor *expected)
{
    CHECK(actual && expected && ss_rank(actual) == ss_rank(expected));
    for (int dim = 0; dim < ss_rank(actual); dim++)
        CHECK(ss_size(actual, dim) == ss_size(expected, dim));
    FOR_EACH(index, actual)
        CHECK(element(actual, index) == element(expected, index));
}
