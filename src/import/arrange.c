#include "import/arrange.h"

#include "graph/ops.h"

nw_value *nw_reshape_inferring(nw_graph *graph, nw_value *x, nw_integers sizes) {
    nw_job *job = graph->job;
    const nw_shape *from = &x->type.shape;
    nw_shape to = {0};
    int inferred = -1;
    for (int axis = 0; axis < sizes.count; axis++) {
        if (sizes.items[axis] == -1 && inferred < 0)
            inferred = axis;
        nw_shape_append(job, &to, axis == inferred ? 1 : sizes.items[axis]);
    }
    nw_shape_check(job, &to);
    if (inferred >= 0) {
        int others = nw_shape_count(&to);
        NW_VALID(job, others > 0 && nw_shape_count(from) % others == 0,
                 "%s does not divide into parts of %s", nw_shape_text(job, from),
                 nw_shape_text(job, &to));
        to.dims[inferred] = nw_shape_count(from) / others;
    }
    return nw_reshape(graph, x, to);
}

nw_value *nw_flatten(nw_graph *graph, nw_value *x) {
    return nw_reshape(graph, x, NW_SHAPE(nw_shape_count(&x->type.shape)));
}

nw_value *nw_squeeze(nw_graph *graph, nw_value *x, unsigned axis_mask) {
    nw_shape to = {0};
    for (int axis = 0; axis < x->type.shape.rank; axis++) {
        int size = x->type.shape.dims[axis];
        if (axis_mask >> axis & 1)
            NW_VALID(graph->job, size == 1, "axis %d has size %d, not 1", axis, size);
        else
            nw_shape_append(graph->job, &to, size);
    }
    return nw_reshape(graph, x, to);
}

nw_value *nw_unsqueeze(nw_graph *graph, nw_value *x, unsigned axis_mask) {
    const nw_shape *from = &x->type.shape;
    nw_shape to = {0};
    for (int next = 0; next < from->rank || axis_mask != 0; axis_mask >>= 1)
        nw_shape_append(graph->job, &to, axis_mask & 1 ? 1 : from->dims[next++]);
    return nw_reshape(graph, x, to);
}

unsigned nw_unit_axes(const nw_value *x) {
    unsigned mask = 0;
    for (int axis = 0; axis < x->type.shape.rank; axis++)
        mask |= (unsigned)(x->type.shape.dims[axis] == 1) << axis;
    return mask;
}

nw_value *nw_align(nw_graph *graph, nw_value *x, int axis, int rank) {
    const nw_shape *own = &x->type.shape;
    NW_VALID(graph->job, axis + own->rank <= rank, "%s does not fit from axis %d of %d",
             nw_type_text(graph->job, &x->type), axis, rank);
    nw_shape shape = nw_shape_raise(own, axis + own->rank);
    while (shape.rank < rank)
        nw_shape_append(graph->job, &shape, 1);
    return nw_reshape(graph, x, shape);
}

static int64_t clamp(int64_t number, int64_t low, int64_t high) {
    number = number < low ? low : number;
    return number > high ? high : number;
}

nw_value *nw_slice_range(nw_graph *graph, nw_value *x, int axis, int64_t start, int64_t end,
                         int64_t step) {
    NW_VALID(graph->job, step != 0, "a step is zero");
    int64_t size = x->type.shape.dims[axis];
    bool backward = step < 0;
    step = clamp(step, -size - 1, size + 1);
    start = clamp(start < 0 ? start + size : start, -backward, size - backward);
    end = clamp(end < 0 ? end + size : end, -backward, size - backward);
    int64_t count = (end - start + step + (backward ? 1 : -1)) / step;
    if (count <= 0)
        return nw_slice(graph, x, (nw_slice_attrs){axis, 0, 0, 1});
    return nw_slice(graph, x,
                    (nw_slice_attrs){axis, (int)start, (int)count, count > 1 ? (int)step : 1});
}

nw_value *nw_slice_channels(nw_graph *graph, nw_value *x, int start, int count) {
    return nw_slice(graph, x,
                    (nw_slice_attrs){nw_rank_from(graph->job, x, 1) - 1, start, count, 1});
}

nw_value *nw_reverse(nw_graph *graph, nw_value *x, int axis) {
    return nw_slice_range(graph, x, axis, -1, INT32_MIN, -1);
}

nw_value *nw_transpose_matrices(nw_graph *graph, nw_value *x) {
    int rank = nw_rank_from(graph->job, x, 2), perm[NW_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++)
        perm[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
    return nw_transpose(graph, x, perm);
}

void nw_split(nw_graph *graph, nw_value *x, int axis, nw_integers sizes, nw_value **parts) {
    int64_t size = x->type.shape.dims[axis], start = 0;
    int done = 0;
    for (; done < sizes.count && sizes.items[done] >= 0 && sizes.items[done] <= size - start;
         done++) {
        parts[done] = nw_slice_range(graph, x, axis, start, start + sizes.items[done], 1);
        start += sizes.items[done];
    }
    NW_VALID(graph->job, done == sizes.count && start == size, "the parts do not add up to %d",
             (int)size);
}

nw_value *nw_stack(nw_graph *graph, nw_value *const *parts, int count, int axis) {
    nw_job *job = graph->job;
    nw_value **raised = NW_NEW_ARRAY(job, nw_value *, count);
    for (int i = 0; i < count; i++) {
        NW_VALID(job, nw_type_equal(&parts[0]->type, &parts[i]->type),
                 "%s and %s cannot be stacked", nw_type_text(job, &parts[0]->type),
                 nw_type_text(job, &parts[i]->type));
        raised[i] = nw_unsqueeze(graph, parts[i], 1U << axis);
    }
    return nw_concat(graph, raised, count, axis);
}

nw_value *nw_tile(nw_graph *graph, nw_value *x, nw_integers repeats) {
    nw_job *job = graph->job;
    nw_shape shape = x->type.shape, times = nw_shape_of(job, repeats);
    NW_VALID(job, times.rank == shape.rank, "there are %d repeats for %d axes", times.rank,
             shape.rank);
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        int outer = nw_shape_span(&shape, 0, axis), inner = nw_shape_span(&shape, axis, shape.rank);
        if (times.dims[axis] == 1)
            continue;
        x = nw_reshape(graph, x, NW_SHAPE(outer, 1, inner));
        x = nw_expand(graph, x, NW_SHAPE(outer, times.dims[axis], inner));
        shape.dims[axis] = nw_narrow(job, (int64_t)shape.dims[axis] * times.dims[axis]);
        nw_shape_check(job, &shape);
    }
    return nw_reshape(graph, x, shape);
}

static const int *image_sizes(nw_job *job, const nw_value *x, int block) {
    NW_VALID(job, block > 0 && x->type.shape.rank == 4,
             "it needs four axes and a positive block size");
    return x->type.shape.dims;
}

static nw_value *move_blocks(nw_graph *graph, nw_value *x, nw_shape split, const int *perm,
                             nw_shape merged) {
    return nw_reshape(graph, nw_transpose(graph, nw_reshape(graph, x, split), perm), merged);
}

static const int swap_rows_and_columns[] = {0, 1, 3, 2, 4, 5};

nw_value *nw_depth_to_space(nw_graph *graph, nw_value *x, int block, bool channel_first) {
    nw_job *job = graph->job;
    const int *dims = image_sizes(job, x, block);
    int n = dims[0], h = dims[1], w = dims[2], c = dims[3] / block / block;
    NW_VALID(job, c * block * block == dims[3], "%d channels do not fill blocks of %dx%d", dims[3],
             block, block);
    nw_shape merged =
        NW_SHAPE(n, nw_narrow(job, (int64_t)h * block), nw_narrow(job, (int64_t)w * block), c);
    if (channel_first)
        return move_blocks(graph, x, NW_SHAPE(n, h, w, c, block, block), (int[]){0, 1, 4, 2, 5, 3},
                           merged);
    return move_blocks(graph, x, NW_SHAPE(n, h, w, block, block, c), swap_rows_and_columns, merged);
}

nw_value *nw_space_to_depth(nw_graph *graph, nw_value *x, int block) {
    nw_job *job = graph->job;
    const int *dims = image_sizes(job, x, block);
    int n = dims[0], h = dims[1] / block, w = dims[2] / block, c = dims[3];
    NW_VALID(job, dims[1] % block == 0 && dims[2] % block == 0, "blocks of %dx%d do not tile %dx%d",
             block, block, dims[1], dims[2]);
    int depth = nw_narrow(job, (int64_t)c * nw_narrow(job, (int64_t)block * block));
    return move_blocks(graph, x, NW_SHAPE(n, h, block, w, block, c), swap_rows_and_columns,
                       NW_SHAPE(n, h, w, depth));
}
