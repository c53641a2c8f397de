/* TensorFlow Lite's fixed-point arithmetic, composed from integer maps. On constants it folds,
 * which is how tables are filled. */
#ifndef NW_IMPORT_FIXED_POINT_H
#define NW_IMPORT_FIXED_POINT_H

#include "graph/integer.h"

/* The nearest multiplier. Fails unless the number is finite and below 2^30 in size. */
nw_multiplier nw_multiplier_of(nw_job *job, double real);

/* x times the multiplier, in the type of x: rounded twice for int32, and the wide way for int64. */
nw_value *nw_rescale(nw_graph *graph, nw_value *x, nw_multiplier by);

/* Clamps to the limits, both included, and casts. */
nw_value *nw_clamp_to(nw_graph *graph, nw_value *x, nw_range limits, nw_dtype dtype);
nw_value *nw_saturate(nw_graph *graph, nw_value *x, nw_dtype dtype);

/* x * 2^bits in the type of x, int16 or int32. Upward it saturates, and downward it rounds. */
nw_value *nw_scale_by_power(nw_graph *graph, nw_value *x, int bits);

/* gemmlowp's exponential of int16 or int32 with `whole_bits` bits between the sign and the point.
 * The result has the same type, and is all fraction. It takes nothing above zero. */
nw_value *nw_fixed_exp(nw_graph *graph, nw_value *x, int whole_bits);

/* A multiplier for each element, as two int32 values. */
typedef struct {
    nw_value *fraction, *shift;
} nw_multipliers;

/* Of positive int32: 1 / x as GetReciprocal has it, and 1 / sqrt(x) as
 * GetInvSqrtQuantizedMultiplierExp has it. */
nw_multipliers nw_reciprocal_multipliers(nw_graph *graph, nw_value *x);
nw_multipliers nw_inverse_root_multipliers(nw_graph *graph, nw_value *x);
nw_value *nw_rescale_each(nw_graph *graph, nw_value *x, nw_multipliers by);

/* Of int32 with `whole_bits`, at least one in value. The result has `result_whole_bits`. */
nw_value *nw_fixed_log(nw_graph *graph, nw_value *x, int whole_bits, int result_whole_bits);

#endif
