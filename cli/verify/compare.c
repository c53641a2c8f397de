#include "compare.h"

#include <float.h>
#include <math.h>

bool is_real(nw_dtype dtype) { return nw_dtypes[dtype].kind == NW_REAL; }

double magnitude(const nw_tensor *tensor, double zero) {
    double largest = 0;
    for (int i = nw_shape_count(&tensor->type.shape); i-- > 0;) {
        double distance = fabs(nw_tensor_real(tensor, i) - zero);
        largest = isfinite(distance) && distance > largest ? distance : largest;
    }
    return largest;
}

static double error_at(const difference *pair, int index) {
    double got = nw_tensor_real(&pair->got, index), want = nw_tensor_real(&pair->want, index);
    if (!is_real(pair->want.type.dtype)) /* A double cannot tell all 64-bit integers apart. */
        return nw_tensor_integer(&pair->got, index) == nw_tensor_integer(&pair->want, index)
                   ? 0
                   : fmax(1, fabs(got - want));
    if (got == want || (isnan(got) && isnan(want)))
        return 0;
    return isfinite(got) && isfinite(want) ? fabs(got - want) : INFINITY;
}

difference compare(nw_tensor got, nw_tensor want, double tolerance, double steps) {
    difference found = {got, want, .allowed = steps};
    if (is_real(want.type.dtype)) /* Some targets take subnormal floats as zero. */
        found.allowed = tolerance > 0 ? fmax(tolerance * magnitude(&want, 0), FLT_MIN) : 0;
    int count = has_same_type(&found) ? nw_shape_count(&want.type.shape) : 0;
    for (int i = 0; i < count; i++) {
        double error = error_at(&found, i);
        found.unequal += error > 0;
        found.wrong += error > found.allowed;
        if (error > found.error) {
            found.error = error;
            found.worst = i;
        }
    }
    return found;
}

bool has_same_type(const difference *found) {
    return nw_type_equal(&found->got.type, &found->want.type);
}

bool agrees(const difference *found) { return has_same_type(found) && found->wrong == 0; }

double default_tolerance(const nw_graph *graph) {
    static const double for_narrow[NW_DTYPE_COUNT] = {[NW_F16] = 5e-3, [NW_BF16] = 4e-2};
    double tolerance = 1e-4;
    NW_FOR_EACH_NODE (node, graph)
        tolerance = fmax(tolerance, for_narrow[node->output->type.dtype]);
    return tolerance;
}

int count_telling(const nw_tensor *tensor, double tolerance) {
    int count = nw_shape_count(&tensor->type.shape), telling = 0;
    double least = INFINITY, greatest = -INFINITY;
    for (int i = 0; i < count; i++) {
        least = fmin(least, nw_tensor_real(tensor, i));
        greatest = fmax(greatest, nw_tensor_real(tensor, i));
    }
    double margin = tolerance * magnitude(tensor, 0);
    for (int i = 0; i < count; i++) {
        double element = nw_tensor_real(tensor, i);
        telling += element > least + margin && element < greatest - margin;
    }
    return telling;
}
