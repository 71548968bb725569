/* The two 16-bit float formats, to and from float. Narrowing rounds to nearest, ties to even. */
#ifndef CORE_TENSOR_HALF_H
#define CORE_TENSOR_HALF_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

union ss_float_bits {
    float value;
    uint32_t bits;
};

static inline uint32_t ss_bits_of(float value)
{
    return (union ss_float_bits){.value = value}.bits;
}

static inline float ss_float_of(uint32_t bits)
{
    return (union ss_float_bits){.bits = bits}.value;
}

/*
 * Wider numbers reach 16 bits by way of float. Rounding to odd, that is towards zero with the last bit set if anything
 * was lost, makes the two steps give what a single rounding would.
 */
static inline float ss_odd_float(double value)
{
    float nearest = (float)value;
    return ss_float_of((ss_bits_of(nearest) - (fabs((double)nearest) > fabs(value))) | (nearest != value));
}

static inline float ss_odd_floatl(long double value)
{
    float nearest = (float)value;
    return ss_float_of((ss_bits_of(nearest) - (fabsl(nearest) > fabsl(value))) | (nearest != value));
}

static inline uint32_t ss_shift_rounding(uint32_t bits, int shift)
{
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

static inline float ss_bfloat16_widen(uint16_t item)
{
    return ss_float_of((uint32_t)item << 16);
}

static inline uint16_t ss_bfloat16_narrow(float value)
{
    return isnan(value) ? 0x7fc0 : ss_shift_rounding(ss_bits_of(value), 16);
}

enum { SS_HALF_SIGN = 0x8000, SS_HALF_INFINITY = 0x7c00, SS_HALF_NAN = 0x7e00, SS_HALF_REBIAS = (127 - 15) << 23 };

/* With `?:` the compiler copies the code that follows into each branch, and kernels grow tenfold. */
static inline uint32_t ss_choose(bool condition, uint32_t chosen, uint32_t otherwise)
{
    return otherwise ^ ((chosen ^ otherwise) & -(uint32_t)condition);
}

static inline float ss_float16_widen(uint16_t item)
{
    int32_t magnitude = item & ~SS_HALF_SIGN;
    uint32_t normal = (magnitude << 13) + ss_choose(magnitude >= SS_HALF_INFINITY, 2 * SS_HALF_REBIAS, SS_HALF_REBIAS);
    uint32_t subnormal = ss_bits_of((float)magnitude * 0x1p-24F);
    return ss_float_of((uint32_t)(item & SS_HALF_SIGN) << 16 | ss_choose(magnitude >= 1 << 10, normal, subnormal));
}

static inline uint16_t ss_float16_narrow(float value)
{
    float magnitude = fabsf(value);
    uint32_t normal = ss_shift_rounding(ss_bits_of(magnitude) - SS_HALF_REBIAS, 13);
    /* Floats just above 0.5 are as far apart as subnormal halves, so the addition does the rounding. */
    uint32_t subnormal = ss_bits_of(magnitude + 0.5F) - ss_bits_of(0.5F);
    uint32_t finite = ss_choose(magnitude < 0x1p-14F, subnormal, normal);
    uint32_t beyond = ss_choose(isnan(value), SS_HALF_NAN, SS_HALF_INFINITY);
    return (ss_bits_of(value) >> 16 & SS_HALF_SIGN) | ss_choose(magnitude < 0x1p16F, finite, beyond);
}

#endif
