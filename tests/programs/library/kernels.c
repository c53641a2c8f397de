#include "kernels.h"

#include <math.h>

int amplify(const void *const *inputs, void *const *outputs, const void *params) {
    const amplify_params *given = params;
    const float *x = inputs[0];
    float *y = outputs[0];
    for (int32_t i = 0; i < given->count; i++) {
        if (isnan(x[i]))
            return -1;
        y[i] = given->gain * x[i];
    }
    return 0;
}

int survey(const void *const *inputs, void *const *outputs, const void *params) {
    const float *x = inputs[0];
    uint8_t *is_positive = outputs[0];
    double *sum = outputs[1];
    *sum = 0;
    for (int32_t i = 0; i < *(const int32_t *)params; i++) {
        is_positive[i] = x[i] > 0;
        *sum += x[i];
    }
    return 0;
}
