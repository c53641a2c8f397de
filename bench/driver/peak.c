/* The worker that does nothing but float32 multiply-adds, on one core and in registers. It is built
   with -march=native and -ffp-contract=fast. */
#include <stdlib.h>

#include "turns.h"

/* Enough independent sums to hide the instruction's latency, and few enough for the registers. */
#if defined __AVX512F__
enum { LANES = 16, SUMS = 24 };
#elif defined __AVX__
enum { LANES = 8, SUMS = 12 };
#elif defined __aarch64__
enum { LANES = 4, SUMS = 24 };
#else
enum { LANES = 4, SUMS = 12 };
#endif

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));

/* Volatile, so that the compiler can neither work the sums out nor drop them. */
static volatile float half = 0.5F;
static volatile vector result;

static bool run(void *multiply_adds) {
    vector factor = (vector){0} + half;
    vector sums[SUMS];
#pragma GCC unroll 24
    for (int sum = 0; sum < SUMS; sum++)
        sums[sum] = factor + half;
    for (long left = *(long *)multiply_adds; left > 0; left -= (long)SUMS * LANES) {
#pragma GCC unroll 24
        for (int sum = 0; sum < SUMS; sum++)
            sums[sum] = sums[sum] * factor + factor;
    }
#pragma GCC unroll 24
    for (int sum = 0; sum < SUMS; sum++)
        result = sums[sum];
    return true;
}

static const void *output(void *state, int index) {
    (void)state;
    (void)index;
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 2)
        bench_fail("usage", "worker MULTIPLY_ADDS_A_RUN");
    long multiply_adds = strtol(argv[1], NULL, 10);
    bench_serve(&(bench_engine){&multiply_adds, run, output});
    return EXIT_SUCCESS;
}
