/* Checks the emulator against scalar C, so that a kernel is not blamed for the rig's mistake. */
#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { LANES = 16, PAGE = 4096, TRIALS = 200 };

static int failures;

static void expect(const char *name, __m512 vector, const float *want, float tolerance) {
    float got[LANES];
    _mm512_storeu_ps(got, vector);
    for (int i = 0; i < LANES; i++) {
        if (got[i] == want[i] || (isnan(got[i]) && isnan(want[i])) ||
            fabsf(got[i] - want[i]) < tolerance * fabsf(want[i]))
            continue;
        printf("%s: lane %d is %a, not %a\n", name, i, got[i], want[i]);
        failures++;
        return;
    }
}

/* `scalar` gives lane `i`. */
#define EXPECT(vector, scalar, tolerance)                                                          \
    do {                                                                                           \
        float want[LANES];                                                                         \
        for (int i = 0; i < LANES; i++)                                                            \
            want[i] = (scalar);                                                                    \
        expect(#vector, vector, want, tolerance);                                                  \
    } while (0)

static uint32_t random_bits(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

static void check_arithmetic(const float *x, const float *y, const float *z) {
    __m512 a = _mm512_loadu_ps(x), b = _mm512_loadu_ps(y), c = _mm512_loadu_ps(z);
    __m512 nan = _mm512_set1_ps(NAN);
    EXPECT(_mm512_add_ps(a, b), x[i] + y[i], 0);
    EXPECT(_mm512_mul_ps(a, _mm512_set1_ps(y[3])), x[i] * y[3], 0);
    EXPECT(_mm512_div_ps(a, b), x[i] / y[i], 0);
    EXPECT(_mm512_sqrt_ps(a), sqrtf(x[i]), 0);
    EXPECT(_mm512_fmadd_ps(a, b, c), (float)((long double)x[i] * y[i] + z[i]), 0);
    EXPECT(_mm512_fnmadd_ps(a, b, c), (float)(z[i] - (long double)x[i] * y[i]), 0);
    EXPECT(_mm512_min_ps(a, b), fminf(x[i], y[i]), 0);
    EXPECT(_mm512_max_ps(nan, b), y[i], 0);
    EXPECT(_mm512_max_ps(a, nan), NAN, 0);
    EXPECT(_mm512_roundscale_ps(a, _MM_FROUND_TO_NEAREST_INT), rintf(x[i]), 0);
    EXPECT(_mm512_roundscale_ps(a, _MM_FROUND_TO_NEG_INF), floorf(x[i]), 0);
    EXPECT(_mm512_cvtepi32_ps(_mm512_cvtps_epi32(a)), rintf(x[i]), 0);
    EXPECT(_mm512_scalef_ps(a, b), ldexpf(x[i], (int)floorf(y[i])), 0);
    EXPECT(_mm512_getexp_ps(a), logbf(x[i]), 0);
    EXPECT(_mm512_rcp14_ps(a), 1 / x[i], 0x1p-14F);
    EXPECT(_mm512_rsqrt14_ps(a), 1 / sqrtf(x[i]), 0x1p-14F);
    EXPECT(_mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), a, c),
           x[i] < y[i] ? z[i] : x[i], 0);
}

/* What a vector exp meets at the ends of the float range. */
static void check_extremes(const float *x) {
    static const float powers[LANES] = {-1e30F, -1e5F, -300, -160, -150, -149, -140, -127,
                                        -0.5F,  0,     120,  127,  128,  300,  1e5F, 1e30F};
    static const float odd[LANES] = {0,        -0.0F,     1e-45F, -1e-40F, 1e-38F, 0.5F,
                                     1.5F,     -2.5F,     1e10F,  3e38F,   -3e38F, 1,
                                     INFINITY, -INFINITY, NAN,    -1};
    __m512 a = _mm512_loadu_ps(x), b = _mm512_loadu_ps(odd), n = _mm512_loadu_ps(powers);
    EXPECT(_mm512_scalef_ps(a, n), ldexpf(x[i], (int)fmaxf(-999, fminf(floorf(powers[i]), 999))),
           0);
    EXPECT(_mm512_scalef_ps(b, _mm512_set1_ps(3)), odd[i] * 8, 0);
    EXPECT(_mm512_roundscale_ps(b, _MM_FROUND_TO_NEAREST_INT), rintf(odd[i]), 0);
    EXPECT(_mm512_fmadd_ps(a, b, b), (float)((long double)x[i] * odd[i] + odd[i]), 0);
    EXPECT(_mm512_div_ps(a, b), x[i] / odd[i], 0);
}

static void check_movement(const float *x, const float *y) {
    int32_t from[LANES];
    for (int i = 0; i < LANES; i++)
        from[i] = (int32_t)(random_bits() % LANES);
    __m512i indices = _mm512_loadu_si512(from);
    __m512 a = _mm512_loadu_ps(x), b = _mm512_loadu_ps(y);
    EXPECT(_mm512_permutexvar_ps(indices, a), x[from[i]], 0);
    EXPECT(_mm512_i32gather_ps(indices, x, 4), x[from[i]], 0);
    EXPECT(_mm512_unpacklo_ps(a, b), (i % 2 ? y : x)[i / 4 * 4 + i % 4 / 2], 0);
    EXPECT(_mm512_shuffle_f32x4(a, b, 0x88), (i < 8 ? x : y)[i % 8 / 4 * 8 + i % 4], 0);
}

/* Lanes that are masked off must not fault, even on a page that is not there. */
static void check_tails(float *page_end, const float *x) {
    for (int count = 0; count <= LANES; count++) {
        __mmask16 mask = (__mmask16)((1U << count) - 1);
        _mm512_mask_storeu_ps(page_end - count, mask, _mm512_loadu_ps(x));
        EXPECT(_mm512_maskz_loadu_ps(mask, page_end - count), i < count ? x[i] : 0, 0);
    }
}

__attribute__((target("avx512vnni"))) static void check_vnni(void) {
    uint8_t u[4 * LANES];
    int8_t s[4 * LANES];
    int sums[LANES] = {0};
    for (int i = 0; i < 4 * LANES; i++) {
        u[i] = (uint8_t)random_bits();
        s[i] = (int8_t)((int)(random_bits() % 256) - 128);
        sums[i / 4] += u[i] * s[i];
    }
    __m512i dot =
        _mm512_dpbusd_epi32(_mm512_setzero_si512(), _mm512_loadu_si512(u), _mm512_loadu_si512(s));
    EXPECT(_mm512_cvtepi32_ps(dot), (float)sums[i], 0);
}

int main(void) {
    char *pages = aligned_alloc(PAGE, (size_t)2 * PAGE);
    if (!pages || mprotect(pages + PAGE, PAGE, PROT_NONE) != 0)
        return EXIT_FAILURE;
    for (int trial = 0; trial < TRIALS; trial++) {
        float values[3][LANES];
        for (int i = 0; i < 3 * LANES; i++)
            values[i / LANES][i % LANES] = (float)(random_bits() / 0x1p32 * 320 - 160);
        check_arithmetic(values[0], values[1], values[2]);
        check_extremes(values[0]);
        check_movement(values[0], values[1]);
        check_tails((float *)(pages + PAGE), values[0]);
        if (__builtin_cpu_supports("avx512vnni"))
            check_vnni();
    }
    printf("%d failures\n", failures);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
