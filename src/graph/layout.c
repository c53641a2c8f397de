#include "graph/layout.h"

#include <string.h>

nw_layout nw_layout_dense(const nw_shape *shape) {
    nw_layout layout = {.shape = *shape};
    int stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        layout.strides[axis] = shape->dims[axis] == 1 ? 0 : stride;
        stride *= shape->dims[axis];
    }
    return layout;
}

bool nw_layout_equal(const nw_layout *a, const nw_layout *b) {
    return a->offset == b->offset && nw_shape_equal(&a->shape, &b->shape) &&
           memcmp(a->strides, b->strides, (size_t)a->shape.rank * sizeof(int)) == 0;
}

bool nw_layout_merges(const nw_layout *layout, int begin, int end, int *stride) {
    int64_t inner_count = 1;
    for (int axis = end - 1; axis >= begin; axis--) {
        if (layout->shape.dims[axis] <= 1)
            continue;
        if (inner_count == 1)
            *stride = layout->strides[axis];
        else if (layout->strides[axis] != inner_count * *stride)
            return false;
        inner_count *= layout->shape.dims[axis];
    }
    return true;
}

bool nw_layout_is_dense(const nw_layout *layout) {
    int stride = 1;
    return nw_shape_count(&layout->shape) == 0 ||
           (nw_layout_merges(layout, 0, layout->shape.rank, &stride) && stride == 1);
}

bool nw_has_dense_channels(const nw_layout *layout) {
    int last = layout->shape.rank - 1;
    return last < 0 || layout->shape.dims[last] == 1 || layout->strides[last] == 1;
}

nw_layout nw_layout_permute(const nw_layout *layout, const int *perm) {
    nw_layout permuted = *layout;
    for (int axis = 0; axis < layout->shape.rank; axis++) {
        permuted.shape.dims[axis] = layout->shape.dims[perm[axis]];
        permuted.strides[axis] = layout->strides[perm[axis]];
    }
    return permuted;
}

nw_layout nw_layout_slice(const nw_layout *layout, int axis, int start, int count, int step) {
    nw_layout slice = *layout;
    slice.offset += start * layout->strides[axis];
    slice.shape.dims[axis] = count;
    slice.strides[axis] = count > 1 ? layout->strides[axis] * step : 0;
    return slice;
}

/* Takes the two shapes apart into the shortest runs of axes that hold equally many elements. */
bool nw_layout_reshape(nw_layout *layout, const nw_shape *shape) {
    nw_layout reshaped = nw_layout_dense(shape);
    reshaped.offset = layout->offset;
    int old_end = layout->shape.rank;
    for (int end = nw_shape_count(shape) > 0 ? shape->rank : 0; end > 0;) {
        int begin = end - 1;
        int old_begin = old_end;
        for (int count = shape->dims[begin], old_count = 1; count != old_count;) {
            if (old_count < count)
                old_count *= layout->shape.dims[--old_begin];
            else
                count *= shape->dims[--begin];
        }
        int stride = 0;
        if (!nw_layout_merges(layout, old_begin, old_end, &stride))
            return false;
        for (int axis = begin; axis < end; axis++)
            if (shape->dims[axis] > 1)
                reshaped.strides[axis] = stride * nw_shape_span(shape, axis + 1, end);
        end = begin;
        old_end = old_begin;
    }
    *layout = reshaped;
    return true;
}

nw_loops nw_layouts_to_loops(const nw_shape *shape, const nw_layout *layouts, int count,
                             nw_strides *strides) {
    nw_loops loops = {0, {1}};
    for (int i = 0; i < count; i++)
        strides[i] = (nw_strides){{0}};
    for (int axis = 0; axis < shape->rank; axis++) {
        int size = shape->dims[axis];
        if (size == 1)
            continue;
        bool merges = loops.rank > 0;
        for (int i = 0; i < count && merges; i++)
            merges = strides[i].of[loops.rank - 1] == (int64_t)layouts[i].strides[axis] * size;
        if (!merges)
            loops.sizes[loops.rank++] = 1;
        loops.sizes[loops.rank - 1] *= size;
        for (int i = 0; i < count; i++)
            strides[i].of[loops.rank - 1] = layouts[i].strides[axis];
    }
    loops.rank = nw_max(loops.rank, 1);
    return loops;
}

void nw_loops_make_plane(nw_loops *loops, nw_strides *strides, int count) {
    if (loops->rank > 1)
        return;
    *loops = (nw_loops){2, {1, loops->sizes[0]}};
    for (int i = 0; i < count; i++)
        strides[i] = (nw_strides){{0, strides[i].of[0]}};
}

int nw_loops_turns(const nw_loops *loops, int rank) {
    int turns = 1;
    for (int axis = 0; axis < rank; axis++)
        turns *= loops->sizes[axis];
    return turns;
}
