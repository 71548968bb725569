/* Random tensors of awkward layouts, and naive ways to look at them that share no code with the library's loops. */
#ifndef TESTS_UNIT_TENSOR_SUPPORT_H
#define TESTS_UNIT_TENSOR_SUPPORT_H

#include <criterion/criterion.h>
#include <glib.h>
#include <stridescope/core.h>

enum { TEST_RANK = 8 };

struct shape {
    int rank;
    int64_t sizes[TEST_RANK];
};

#define DIMS(shape) ((struct ss_dims){(shape).rank, (shape).sizes})

/* From `low` to `high`, both included, with a fixed seed. */
int pick(int64_t low, int64_t high);

/* Mostly small; at times empty, or long enough to cross the loop's tiles. */
struct shape random_shape(int max_rank);

/* `shape` with some leading dimensions dropped and some sizes turned to 1. */
struct shape broadcastable(struct shape shape);

/* Whole numbers from 0 to 100, in a storage of its own, with dimensions shuffled, flipped and spaced out. */
struct ss_tensor *random_tensor(enum ss_dtype dtype, struct shape shape);

struct shape shape_of(const struct ss_tensor *tensor);

/* The index of the element that is `position`th in row-major order. */
struct shape unravel(struct shape shape, int64_t position);

/* The element at an index into a shape that the tensor broadcasts to. */
ss_number element(const struct ss_tensor *tensor, struct shape index);

#define FOR_EACH(index, tensor)                                                                        \
    for (int64_t position = 0, count = ss_count(tensor), once; once = 1, position < count; position++) \
        for (struct shape index = unravel(shape_of(tensor), position); once; once = 0)

/* Criterion reports every assertion that passes, which is too slow for one per element. */
#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition))                                                           \
            cr_assert_fail("%s; latest error: %s", #condition, ss_error_message()); \
    } while (0)

void assert_equal(const struct ss_tensor *actual, const struct ss_tensor *expected);

/* Asserts that a call failed with this code and a message that contains `text`, and clears the error. */
#define assert_fails(call, code, text)                                                                                 \
    do {                                                                                                               \
        cr_assert(!(call), "%s succeeded", #call);                                                                     \
        cr_assert(ss_error_code() == (code) && strstr(ss_error_message(), text), "%s: %s", #call, ss_error_message()); \
        ss_error_clear();                                                                                              \
    } while (0)

#endif
