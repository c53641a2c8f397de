#include "backend/acl/layer.h"

#include <math.h>

nw_acl_layer nw_acl_unary(const char *function, const nw_view *input, const nw_view *output) {
    return (nw_acl_layer){.function = function, .operands = {{*input}, *output}, .input_count = 1};
}

void nw_acl_add(nw_lowering *lowering, const nw_acl_layer *layer) {
    nw_launch launch = {NW_KERNEL_FOREIGN, nw_duplicate(lowering->job, layer, sizeof *layer),
                        .work = 1};
    nw_step *step = nw_add_step(lowering, &launch, &layer->operands);
    step->name = layer->function;
    step->in_place = layer->in_place;
}

nw_view nw_acl_temporary(nw_lowering *lowering, nw_dtype dtype, nw_shape shape) {
    return nw_new_view(lowering, NW_BUFFER_TEMPORARY, (nw_type){dtype, shape});
}

int nw_acl_dimension(const nw_shape *shape, int axis) { return shape->rank - 1 - axis; }

int nw_acl_size(const nw_shape *shape, int dimension) {
    return dimension < shape->rank ? shape->dims[shape->rank - 1 - dimension] : 1;
}

int nw_acl_rank(const nw_shape *shape) {
    int rank = nw_max(shape->rank, 1);
    while (rank > 1 && nw_acl_size(shape, rank - 1) == 1)
        rank--;
    return rank;
}

const char *nw_acl_list(nw_job *job, const int *numbers, int count) {
    nw_text text = nw_text_new(job);
    for (int i = 0; i < count; i++)
        nw_text_print(&text, "%s%d", i > 0 ? ", " : "", numbers[i]);
    return nw_format(job, "{%s}", text.chars);
}

double nw_acl_real(nw_multiplier multiplier) {
    return ldexp(multiplier.fraction, multiplier.shift - 31);
}

/* With one spatial axis, the batch takes the place of the height. */
nw_acl_window nw_acl_window_of(const nw_window *window, int rank) {
    if (rank == NW_ACL_MAX_RANK)
        return (nw_acl_window){window->axis[1], window->axis[0]};
    return (nw_acl_window){window->axis[0], {.taps = 1, .stride = 1, .dilation = 1}};
}

const char *nw_acl_strides(nw_job *job, const nw_acl_window *window) {
    return nw_format(job, "strides(%d, %d, {%d, %d}, {%d, %d})", window->x.stride, window->y.stride,
                     window->x.pad_begin, window->x.pad_end, window->y.pad_begin,
                     window->y.pad_end);
}
