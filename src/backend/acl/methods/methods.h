/* The methods that make layers, and what they lend each other. Each is asked only of nodes whose
 * values are not empty and have at most NW_ACL_MAX_RANK axes. */
#ifndef NW_BACKEND_ACL_METHODS_METHODS_H
#define NW_BACKEND_ACL_METHODS_METHODS_H

#include "backend/acl/layer.h"

extern const nw_method nw_acl_sharing, nw_acl_reshape, nw_acl_transpose, nw_acl_slice;
extern const nw_method nw_acl_concat, nw_acl_pad, nw_acl_gather;
extern const nw_method nw_acl_activation, nw_acl_table, nw_acl_binary, nw_acl_conversion;
extern const nw_method nw_acl_convolution, nw_acl_matmul;
extern const nw_method nw_acl_pool, nw_acl_spatial_mean, nw_acl_resize;
extern const nw_method nw_acl_reduction, nw_acl_softmax, nw_acl_response_norm;

/* The most elements that ACL stores at once. A sub-tensor of fewer channels is overrun. */
enum { NW_ACL_SAFE_CHANNELS = 16 };

/* Whether it is float32, int8 or uint8. */
bool nw_acl_has_type(const nw_value *value);

/* An nw_method.accepts, for a layer that is right with a sub-tensor of channels. */
bool nw_acl_accepts_channels(const nw_node *node, int operand, const nw_layout *layout);

void nw_acl_add_copy(nw_lowering *lowering, const nw_view *from, const nw_view *to);
void nw_acl_add_slice(nw_lowering *lowering, const nw_view *from, const nw_view *to,
                      nw_slice_attrs slice);
void nw_acl_add_pad(nw_lowering *lowering, const nw_view *from, const nw_view *to,
                    const nw_pad_attrs *pad, float fill);

/* Adds a layer of one input that sees axis perm[i] as its axis i. NULL leaves them as they are. */
void nw_acl_add_permuted(nw_lowering *lowering, nw_acl_layer layer, const int *perm);

void nw_acl_add_concat(nw_lowering *lowering, const nw_view *parts, int count, int axis,
                       const nw_view *whole);

/* Whether nw_acl_add_activation() can do it, and whether one ActivationLayerInfo says it. */
bool nw_acl_can_activate(nw_operation operation);
bool nw_acl_can_fuse(nw_operation operation);
const char *nw_acl_activation_info(nw_job *job, nw_operation operation);

/* The clamp of a requantization, for an output of scale 1. The identity if it spans the type. */
nw_operation nw_acl_clamp_of(const nw_requantization *output);

void nw_acl_add_activation(nw_lowering *lowering, nw_operation operation, const nw_view *from,
                           const nw_view *to);

/* Adds operation(a FUNCTION b), given a layer that lacks only its function and arguments. */
void nw_acl_add_binary(nw_lowering *lowering, nw_acl_layer layer, nw_function function,
                       nw_operation operation);

#endif
