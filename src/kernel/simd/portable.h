/* ISO C99 alone. Four floats at a time is a shape that compilers turn into vectors themselves. */
#ifndef NW_KERNEL_SIMD_PORTABLE_H
#define NW_KERNEL_SIMD_PORTABLE_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define NW_LANES 4
#define NW_PANEL 8
#define NW_TILE_VECTORS 2
#define NW_BUNDLE 1

#define NW_INLINE inline

#define NW_UNROLL
#define NW_UNROLL_THRICE

typedef struct {
    float lane[NW_LANES];
} nw_vec;

static inline void nw_prefetch(uintptr_t address) { (void)address; }

static inline nw_vec vec_splat(float x) { return (nw_vec){{x, x, x, x}}; }

static inline nw_vec vec_load(const float *from) {
    return (nw_vec){{from[0], from[1], from[2], from[3]}};
}

static inline void vec_store(float *to, nw_vec x) { memcpy(to, x.lane, sizeof x.lane); }

static inline nw_vec vec_add(nw_vec a, nw_vec b) {
    for (int i = 0; i < NW_LANES; i++)
        a.lane[i] += b.lane[i];
    return a;
}

static inline nw_vec vec_sub(nw_vec a, nw_vec b) {
    for (int i = 0; i < NW_LANES; i++)
        a.lane[i] -= b.lane[i];
    return a;
}

static inline nw_vec vec_mul(nw_vec a, nw_vec b) {
    for (int i = 0; i < NW_LANES; i++)
        a.lane[i] *= b.lane[i];
    return a;
}

static inline nw_vec vec_div(nw_vec a, nw_vec b) {
    for (int i = 0; i < NW_LANES; i++)
        a.lane[i] /= b.lane[i];
    return a;
}

static inline nw_vec vec_max(nw_vec a, nw_vec b) {
    for (int i = 0; i < NW_LANES; i++)
        a.lane[i] = a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i];
    return a;
}

static inline nw_vec vec_min(nw_vec a, nw_vec b) {
    for (int i = 0; i < NW_LANES; i++)
        a.lane[i] = a.lane[i] < b.lane[i] ? a.lane[i] : b.lane[i];
    return a;
}

static inline nw_vec vec_sqrt(nw_vec x) {
    for (int i = 0; i < NW_LANES; i++)
        x.lane[i] = sqrtf(x.lane[i]);
    return x;
}

static inline nw_vec vec_fma(nw_vec a, nw_vec b, nw_vec c) { return vec_add(vec_mul(a, b), c); }

static inline nw_vec vec_abs(nw_vec x) {
    for (int i = 0; i < NW_LANES; i++)
        x.lane[i] = fabsf(x.lane[i]);
    return x;
}

static inline nw_vec vec_if_less(nw_vec a, nw_vec b, nw_vec x, nw_vec y) {
    for (int i = 0; i < NW_LANES; i++)
        x.lane[i] = a.lane[i] < b.lane[i] ? x.lane[i] : y.lane[i];
    return x;
}

static inline nw_vec vec_round(nw_vec x) {
    for (int i = 0; i < NW_LANES; i++)
        x.lane[i] = floorf(x.lane[i] + 0.5F);
    return x;
}

static inline nw_vec vec_pow2(nw_vec n) {
    uint32_t bits[NW_LANES];
    n = vec_add(n, vec_splat(8388608.0F + 127));
    memcpy(bits, n.lane, sizeof bits);
    for (int i = 0; i < NW_LANES; i++)
        bits[i] <<= 23;
    memcpy(n.lane, bits, sizeof bits);
    return n;
}

static inline nw_vec vec_load_part(const float *from, int32_t count, nw_vec rest) {
    for (int i = 0; i < NW_LANES && i < count; i++)
        rest.lane[i] = from[i];
    return rest;
}

static inline void vec_store_part(float *to, int32_t count, nw_vec x) {
    for (int i = 0; i < NW_LANES - 1 && i < count; i++)
        to[i] = x.lane[i];
}

#endif
