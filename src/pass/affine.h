/* A float32 scale and shift by constants, and the limits within which they may be moved. */
#ifndef NW_PASS_AFFINE_H
#define NW_PASS_AFFINE_H

#include "graph/ops.h"

/* Moving a shift costs an absolute error of about 2^-24 of it, which shows where it cancels. */
#define NW_MAX_SHIFT 256.0

/* Past this, or its inverse, the value between two scales may have overflowed or underflowed. */
#define NW_MAX_SCALE 0x1p40

/* x * scale + shift. The constants are finite and do not enlarge x. Either may be NULL. */
typedef struct {
    nw_value *x, *scale, *shift;
} nw_affine;

/* Matches x + c, x - c, c - x, x * c, x / c and -x. False for no node. */
bool nw_match_affine(nw_graph *graph, const nw_node *node, nw_affine *affine);

/* The one that does the work of both, unless it would be less accurate or have larger constants. */
bool nw_affine_compose(nw_graph *graph, const nw_affine *first, const nw_affine *second,
                       nw_affine *both);

/* The largest magnitude in a constant, and zero for no constant. It is infinity if one is NaN, and
 * for a value that was too large to fold. */
double nw_largest(const nw_value *constant);

/* Whether every element is this number. */
bool nw_is_all(const nw_value *constant, float number);

/* Whether the value, if there is one, has size one on every axis but the last. */
bool nw_is_per_channel(const nw_value *value);

/* Such a value as a vector of the given length. */
nw_value *nw_channel_vector(nw_graph *graph, nw_value *value, int channels);

/* The product, or NULL if all of it underflows, or if it is so large that the terms of a sum might
 * overflow where the sum does not. */
nw_value *nw_scale_weights(nw_graph *graph, nw_value *weights, nw_value *scale);

#endif
