/* Reading and writing an element of any type, as a double or as a 64-bit integer. */
#ifndef NW_KERNEL_GENERIC_ELEMENT_H
#define NW_KERNEL_GENERIC_ELEMENT_H

#include "kernel/contract.h"

#include <math.h>

/* Of a 16-bit float with this many bits of fraction. */
static inline double nw_decode_half(uint16_t bits, int fraction_bits) {
    int top = (1 << (15 - fraction_bits)) - 1;
    int exponent = bits >> fraction_bits & top;
    int fraction = bits & ((1 << fraction_bits) - 1);
    double magnitude = fraction ? NAN : INFINITY;
    if (exponent != top)
        magnitude = ldexp(fraction | (exponent != 0) << fraction_bits,
                          nw_max(exponent, 1) - top / 2 - fraction_bits);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static inline uint16_t nw_encode_half(double number, int fraction_bits) {
    int top = (1 << (15 - fraction_bits)) - 1;
    int bits = top << fraction_bits;
    if (isnan(number)) {
        bits |= 1 << (fraction_bits - 1);
    } else if (!isinf(number)) {
        int exponent = number == 0 ? 1 : nw_max(nw_min(ilogb(number) + top / 2, top), 1);
        /* The leading bit of the significand, and any carry from rounding, add to the exponent. */
        double significand = nearbyint(ldexp(fabs(number), fraction_bits + top / 2 - exponent));
        bits = (int)fmin(((exponent - 1) << fraction_bits) + significand, bits);
    }
    return (uint16_t)(bits | (signbit(number) ? 0x8000 : 0));
}

/* Of an integer type or bool. */
static inline int64_t nw_load_integer(nw_dtype dtype, const void *base, ptrdiff_t at) {
    switch (dtype) {
    case NW_I8: return ((const int8_t *)base)[at];
    case NW_U8: return ((const uint8_t *)base)[at];
    case NW_I16: return ((const int16_t *)base)[at];
    case NW_U16: return ((const uint16_t *)base)[at];
    case NW_I32: return ((const int32_t *)base)[at];
    case NW_U32: return ((const uint32_t *)base)[at];
    case NW_BOOL: return ((const uint8_t *)base)[at] != 0;
    default: return ((const int64_t *)base)[at];
    }
}

/* To an integer type, which wraps around, or to bool. */
static inline void nw_store_integer(nw_dtype dtype, void *base, ptrdiff_t at, int64_t number) {
    switch (dtype) {
    case NW_I8:
    case NW_U8: ((uint8_t *)base)[at] = (uint8_t)number; break;
    case NW_I16:
    case NW_U16: ((uint16_t *)base)[at] = (uint16_t)number; break;
    case NW_I32:
    case NW_U32: ((uint32_t *)base)[at] = (uint32_t)number; break;
    case NW_BOOL: ((uint8_t *)base)[at] = number != 0; break;
    default: ((int64_t *)base)[at] = number; break;
    }
}

static inline double nw_load_real(nw_dtype dtype, const void *base, ptrdiff_t at) {
    switch (dtype) {
    case NW_F32: return ((const float *)base)[at];
    case NW_F64: return ((const double *)base)[at];
    case NW_F16: return nw_decode_half(((const uint16_t *)base)[at], 10);
    case NW_BF16: return nw_decode_half(((const uint16_t *)base)[at], 7);
    case NW_U64: return (double)((const uint64_t *)base)[at];
    default: return (double)nw_load_integer(dtype, base, at);
    }
}

/* Toward zero. C leaves NaN and what is out of range undefined: they become 0 and the nearer end.
 */
static inline int64_t nw_truncate(double number) {
    if (fabs(number) < 0x1p63)
        return (int64_t)number;
    return isnan(number) ? 0 : number < 0 ? INT64_MIN : INT64_MAX;
}

static inline uint64_t nw_truncate_unsigned(double number) {
    if (number >= 0x1p63)
        return number < 0x1p64 ? (uint64_t)number : UINT64_MAX;
    return (uint64_t)nw_truncate(number);
}

static inline void nw_store_real(nw_dtype dtype, void *base, ptrdiff_t at, double number) {
    switch (dtype) {
    case NW_F32: ((float *)base)[at] = (float)number; break;
    case NW_F64: ((double *)base)[at] = number; break;
    case NW_F16: ((uint16_t *)base)[at] = nw_encode_half(number, 10); break;
    case NW_BF16: ((uint16_t *)base)[at] = nw_encode_half(number, 7); break;
    case NW_U64: ((uint64_t *)base)[at] = nw_truncate_unsigned(number); break;
    case NW_BOOL: ((uint8_t *)base)[at] = number != 0; break;
    default: nw_store_integer(dtype, base, at, nw_truncate(number)); break;
    }
}

static inline int nw_is_real(nw_dtype dtype) {
    switch (dtype) {
    case NW_F32:
    case NW_F64:
    case NW_F16:
    case NW_BF16: return 1;
    default: return 0;
    }
}

/* Of `count` neighbours from a[at_a] on, with as many from b[at_b] on that lie `stride` apart. */
static inline double nw_dot(nw_dtype dtype, const void *a, ptrdiff_t at_a, const void *b,
                            ptrdiff_t at_b, ptrdiff_t stride, int32_t count) {
    double sum = 0;
    if (dtype == NW_F32) {
        for (int32_t i = 0; i < count; i++)
            sum += (double)((const float *)a)[at_a + i] * ((const float *)b)[at_b + i * stride];
    } else {
        for (int32_t i = 0; i < count; i++)
            sum += nw_load_real(dtype, a, at_a + i) * nw_load_real(dtype, b, at_b + i * stride);
    }
    return sum;
}

#endif
