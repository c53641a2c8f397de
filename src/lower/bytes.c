#include "lower/bytes.h"

#include "lower/image.h"

bool nw_is_lean(const nw_lowering *lowering) {
    return lowering->options->saves_memory ||
           nw_isas[lowering->program->target->isas[0]].integer_bytes == 0;
}

bool nw_holds_bytes(const nw_value *value) {
    return value->type.dtype == NW_I8 || value->type.dtype == NW_U8;
}

int nw_flip_of(nw_dtype dtype) { return dtype == NW_I8 ? 128 : 0; }

bool nw_can_finish(const nw_requantization *to, nw_multiplier by) {
    if (to->rounding == NW_UNSCALED)
        return to->dtype == NW_I32 && to->zero_point == 0 && to->low == INT32_MIN &&
               to->high == INT32_MAX;
    if (to->dtype != NW_I8 && to->dtype != NW_U8)
        return false;
    nw_range limits = nw_integer_limits(to->dtype);
    if (nw_min(to->low, to->zero_point) < limits.begin || to->low > to->high ||
        nw_max(to->high, to->zero_point) > limits.end)
        return false;
    if (to->rounding == NW_ROUND_AS_FLOAT)
        return by.fraction > 0 && by.fraction % 128 == 0; /* It has a float's 24 bits. */
    return to->rounding == NW_ROUND_TWICE && by.fraction != INT32_MIN;
}

nw_multiplier nw_vector_multiplier(nw_multiplier by) {
    return by.fraction == 0 ? (nw_multiplier){0, -1} : by;
}

nw_finish nw_choose_finish(const nw_requantization *to, const nw_filter *filters, int count) {
    if (to->rounding == NW_UNSCALED)
        return (nw_finish){.scaling = NW_SCALE_NOT};
    bool rectified = to->low >= to->zero_point;
    for (int i = 0; i < count; i++) {
        nw_multiplier by = nw_vector_multiplier(filters[i].multiplier);
        rectified = rectified && by.fraction >= 0 && by.shift < 0;
    }
    nw_scaling twice = rectified ? NW_SCALE_RECTIFIED : NW_SCALE_TWICE;
    int flip = nw_flip_of(to->dtype);
    return (nw_finish){to->rounding == NW_ROUND_AS_FLOAT ? NW_SCALE_AS_FLOAT : twice,
                       {to->zero_point + flip, to->low + flip, to->high + flip, flip}};
}

bool nw_pixel_pitch(const nw_layout *layout, int *pitch) {
    return nw_layout_merges(layout, 0, layout->shape.rank - 1, pitch);
}

bool nw_accepts_byte_windows(const nw_node *node, int operand, const nw_layout *layout) {
    int pitch = 0;
    bool is_image = operand == NW_DATA && node->op != &nw_op_integer_matmul;
    return nw_has_dense_channels(layout) && (is_image || nw_pixel_pitch(layout, &pitch));
}

nw_byte_windows nw_byte_windows_of(const nw_node *node, const nw_view *data,
                                   const nw_view *output) {
    nw_byte_windows windows = {.flip = nw_flip_of(data->dtype)};
    nw_pixel_pitch(&output->layout, &windows.out_pitch);
    if (node->op == &nw_op_integer_matmul) {
        const nw_shape *shape = &data->layout.shape;
        windows.y = nw_pointwise_slide(1);
        windows.x = nw_pointwise_slide(nw_shape_span(shape, 0, shape->rank - 1));
        nw_pixel_pitch(&data->layout, &windows.data.pixel);
    } else {
        nw_view image = nw_as_image(data);
        windows.y = nw_window_slide(node, 1);
        windows.x = nw_window_slide(node, 0);
        windows.data = nw_pitches_of(&image);
    }
    return windows;
}
