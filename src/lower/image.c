#include "lower/image.h"

nw_view nw_as_image(const nw_view *view) {
    nw_view image = *view;
    const int *dims = view->layout.shape.dims;
    if (view->layout.shape.rank == NW_IMAGE_RANK - 1)
        nw_layout_reshape(&image.layout, &NW_SHAPE(dims[0], 1, dims[1], dims[2]));
    return image;
}

nw_pitches nw_pitches_of(const nw_view *image) {
    const int *strides = image->layout.strides;
    return (nw_pitches){strides[NW_BATCH_AXIS], strides[NW_Y_AXIS], strides[NW_X_AXIS]};
}

nw_view nw_repeat_channels(nw_lowering *lowering, nw_view data, int filters) {
    nw_shape shape = data.layout.shape;
    if (filters == shape.dims[NW_CHANNEL_AXIS])
        return data;
    nw_shape_append(lowering->job, &data.layout.shape, filters / shape.dims[NW_CHANNEL_AXIS]);
    data = nw_derive_dense(lowering, &data);
    shape.dims[NW_CHANNEL_AXIS] = filters;
    nw_layout_reshape(&data.layout, &shape);
    return data;
}

bool nw_has_rows(const nw_shape *shape) {
    return shape->rank == NW_IMAGE_RANK && shape->dims[NW_Y_AXIS] > 1;
}

bool nw_is_pointwise(const nw_slide *slide) {
    return slide->taps == 1 && slide->stride == 1 && slide->pad == 0 && slide->in == slide->out;
}
