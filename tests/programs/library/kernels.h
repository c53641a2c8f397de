/* Custom kernels, which both the library and generated code call. */
#ifndef NW_TESTS_LIBRARY_KERNELS_H
#define NW_TESTS_LIBRARY_KERNELS_H

#include <stdint.h>

typedef struct {
    int32_t count;
    float gain;
} amplify_params;

/* gain * x. It fails on NaN. */
int amplify(const void *const *inputs, void *const *outputs, const void *params);

/* Whether each element is positive, as bool, and their sum, as float64. */
int survey(const void *const *inputs, void *const *outputs, const void *params);

#endif
