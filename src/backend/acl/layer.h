/* A step of this back end is a layer: one function of the Arm Compute Library, with its tensors and
 * its other arguments. ACL lists the axes of a shape from the innermost, and ours are all NHWC. */
#ifndef NW_BACKEND_ACL_LAYER_H
#define NW_BACKEND_ACL_LAYER_H

#include "graph/integer.h"
#include "lower/method.h"

enum {
    NW_ACL_MAX_RANK = 4,
    NW_ACL_SCALES = NW_BIAS + 1 /* An input past the count: the weights' scale for each channel. */
};

/* The graph's integers have no scales, and ACL's need one. So each layer picks the scales that give
 * its multipliers, and two layers may see one tensor differently. A scale of zero stands for 1. */
typedef struct {
    const char *function; /* Without the NE or CL that starts its name. */
    nw_operands operands; /* Once it is a step, the step's views take their place. */
    int input_count;
    nw_quantization input_scales[NW_MAX_INPUTS], output_scale;
    nw_names arguments; /* C++ for what follows the output. */
    unsigned in_place;
    bool takes_list; /* Its inputs are one argument. */
} nw_acl_layer;

#define NW_ACL_ARGUMENT(lowering, layer, ...)                                                      \
    NW_PUSH((lowering)->job, (layer).arguments, nw_format((lowering)->job, __VA_ARGS__))

nw_acl_layer nw_acl_unary(const char *function, const nw_view *input, const nw_view *output);
void nw_acl_add(nw_lowering *lowering, const nw_acl_layer *layer);

nw_view nw_acl_temporary(nw_lowering *lowering, nw_dtype dtype, nw_shape shape);

/* Its size along one of ACL's axes, which is 1 past its rank. */
int nw_acl_size(const nw_shape *shape, int dimension);
int nw_acl_dimension(const nw_shape *shape, int axis);

/* Without the leading axes of size one, which mean nothing to ACL. */
int nw_acl_rank(const nw_shape *shape);

/* "{1, 2, 3}". */
const char *nw_acl_list(nw_job *job, const int *numbers, int count);

double nw_acl_real(nw_multiplier multiplier);

/* A window over one or two axes, as ACL's width and height. */
typedef struct {
    nw_window_axis x, y;
} nw_acl_window;

nw_acl_window nw_acl_window_of(const nw_window *window, int rank);
const char *nw_acl_strides(nw_job *job, const nw_acl_window *window);

#endif
