/* Tensors with one or two spatial axes, seen as the [N, H, W, C] that the window kernels take. */
#ifndef NW_LOWER_IMAGE_H
#define NW_LOWER_IMAGE_H

#include "kernel/f32/params.h"
#include "lower/method.h"

/* A forward convolution between images. */
typedef struct {
    nw_operands operands;
    nw_slide y, x;
    int groups;
    nw_operation activation;
} nw_convolution;

/* A tensor with one spatial axis gets a height of one. */
nw_view nw_as_image(const nw_view *view);

nw_pitches nw_pitches_of(const nw_view *image);

/* Where each channel has several filters, a copy of the data with the channels repeated. */
nw_view nw_repeat_channels(nw_lowering *lowering, nw_view data, int filters);

/* Whether a tensor is an image of several rows, which a step may then take as its items. */
bool nw_has_rows(const nw_shape *shape);

bool nw_is_pointwise(const nw_slide *slide);

#endif
