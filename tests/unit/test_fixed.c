/* Fixed-point arithmetic against the processor's floats. */
#include "import/fixed_point.h"
#include "support/unit.h"

#include <math.h>

enum { TRIALS = 300000 };

static void rescaling_as_float_matches_float(nw_job *job, void *argument) {
    (void)argument;
    seed_random(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        /* Multipliers of few bits make ties common. */
        float fraction = one_in(2) ? random_float(0.5F, 1) : (float)random_int(4, 7) / 8;
        int bits = random_int(0, 29);
        float scale = ldexpf(fraction, random_int(-bits - 1, 8 - bits));
        int32_t x = random_int(-(1 << bits), 1 << bits);
        assert_int_equal(nw_rescale_as_float(x, nw_multiplier_of(job, scale)),
                         (int64_t)nearbyintf((float)x * scale));
    }
}

static void multipliers_hold_at_their_edges(nw_job *job, void *argument) {
    (void)argument;
    nw_multiplier carried = nw_multiplier_of(job, 1 - 0x1p-40);
    assert_int_equal(carried.fraction, 1 << 30);
    assert_int_equal(carried.shift, 1);
    assert_int_equal(nw_multiplier_of(job, 0x1p-40).fraction, 0);
    assert_int_equal(nw_high_multiply(INT32_MIN, INT32_MIN, 31), INT32_MAX);
    assert_int_equal(nw_high_multiply(INT16_MIN, INT16_MIN, 15), INT16_MAX);
    assert_int_equal(nw_rounding_shift(-3, 1), -2);
    assert_int_equal(nw_rounding_shift(INT64_MIN, 63), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JOB_TEST(rescaling_as_float_matches_float),
        JOB_TEST(multipliers_hold_at_their_edges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
