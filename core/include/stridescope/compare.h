/*
 * Comparing elements, on the CPU. Both operands have one dtype, and broadcast as in NumPy. A comparison gives a mask: a
 * new uint8 tensor of ones and zeros. NaN is not equal to anything, nor less, nor greater.
 */
#ifndef STRIDESCOPE_COMPARE_H
#define STRIDESCOPE_COMPARE_H

#include <stridescope/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* a == b */
SS_API struct ss_tensor *ss_equal(const struct ss_tensor *a, const struct ss_tensor *b);
/* a != b */
SS_API struct ss_tensor *ss_not_equal(const struct ss_tensor *a, const struct ss_tensor *b);
/* a < b */
SS_API struct ss_tensor *ss_less(const struct ss_tensor *a, const struct ss_tensor *b);
/* a <= b */
SS_API struct ss_tensor *ss_less_equal(const struct ss_tensor *a, const struct ss_tensor *b);
/* a > b */
SS_API struct ss_tensor *ss_greater(const struct ss_tensor *a, const struct ss_tensor *b);
/* a >= b */
SS_API struct ss_tensor *ss_greater_equal(const struct ss_tensor *a, const struct ss_tensor *b);

/* In new storage, `a` where the uint8 `mask` is not 0, and `b` elsewhere. All three broadcast. */
SS_API struct ss_tensor *ss_where(const struct ss_tensor *mask, const struct ss_tensor *a, const struct ss_tensor *b);

/*
 * Whether |a - b| <= absolute + relative * |b| for every element, computed in doubles. An infinity is close only to
 * itself, and NaN to nothing. A failure gives false too.
 */
SS_API bool ss_allclose(const struct ss_tensor *a, const struct ss_tensor *b, double relative, double absolute);

#ifdef __cplusplus
}
#endif

#endif
