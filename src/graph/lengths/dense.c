/* Between a room, where the elements have gaps among them, and one dense run. */
#include "graph/lengths.h"
#include "graph/ops.h"

/* Whether no length lies inside an axis that has more than one element. */
static bool has_no_gaps(const nw_value *x) {
    for (int axis = 0; axis < x->type.shape.rank; axis++)
        if (nw_length(x, axis) && nw_shape_span(&x->type.shape, 0, axis) > 1)
            return false;
    return true;
}

/* The elements in order, at the start of a line as long as the room. */
static nw_value *closed_up(nw_graph *graph, nw_value *x) {
    const nw_shape *room = &x->type.shape;
    nw_shape line = NW_SHAPE(nw_shape_count(room));
    nw_value *flat = nw_reshape(graph, x->lengths ? x->lengths->room : x, line);
    if (has_no_gaps(x))
        return flat;
    nw_value *rest = nw_positions(graph, &line, 0);
    nw_value *source = NULL;
    for (int axis = room->rank - 1; axis >= 0; axis--) {
        if (room->dims[axis] == 1)
            continue;
        nw_value *size = nw_size_along(graph, x, axis);
        nw_value *term =
            nw_with_scalar(graph, NW_FN_MULTIPLY, nw_binary(graph, NW_FN_MODULO, rest, size),
                           nw_shape_span(room, axis + 1, room->rank));
        source = source ? nw_binary(graph, NW_FN_ADD, source, term) : term;
        rest = nw_binary(graph, NW_FN_DIVIDE, rest, size);
    }
    return nw_gather(graph, flat, source, 0);
}

/* The reverse, into the room of `like`. The line is as long as that. */
static nw_value *spread_out(nw_graph *graph, nw_value *line, const nw_value *like) {
    const nw_shape *room = &like->type.shape;
    if (has_no_gaps(like))
        return nw_reshape(graph, line, *room);
    nw_value *source = nw_scalar(graph, NW_I64, 0);
    for (int axis = 0; axis < room->rank; axis++) {
        source = nw_binary(graph, NW_FN_MULTIPLY, source, nw_size_along(graph, like, axis));
        source = nw_binary(graph, NW_FN_ADD, source, nw_positions(graph, room, axis));
    }
    return nw_gather(graph, line, source, 0);
}

static nw_value *limited(nw_graph *graph, nw_value *x, nw_value *const *sizes) {
    for (int axis = 0; axis < x->type.shape.rank; axis++)
        x = nw_limit(graph, x, axis, sizes[axis]);
    return x;
}

nw_value *nw_reshape_to_sizes(nw_graph *graph, nw_value *x, nw_value *const *sizes, int rank) {
    nw_shape room = {0};
    for (int axis = 0; axis < rank; axis++)
        nw_shape_append(graph->job, &room, nw_room_for(graph->job, sizes[axis]));
    /* It stands for the result until there is one, and nothing reads it. */
    const nw_value *like =
        limited(graph, nw_constant(graph, (nw_type){NW_BOOL, room}, NULL), sizes);
    nw_value *fits = nw_binary(graph, NW_FN_EQUAL, nw_size_across(graph, like, 0, rank),
                               nw_size_across(graph, x, 0, x->type.shape.rank));
    if (nw_interval_of(fits, 0).high == 0)
        nw_fail(graph->job, "the new shape never has as many elements as the old one; check the "
                            "shapes of the inputs");
    nw_value *line = nw_with_room(graph, closed_up(graph, x), 0, nw_shape_count(&like->type.shape));
    return limited(graph, nw_provided(graph, spread_out(graph, line, like), fits), sizes);
}

void nw_add_output_with_lengths(nw_graph *graph, const char *name, nw_value *x) {
    int rank = x->type.shape.rank;
    nw_value *sizes[NW_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        sizes[axis] = nw_raise(graph, nw_size_along(graph, x, axis), 1);
    nw_graph_add_output(graph, name, nw_reshape(graph, closed_up(graph, x), x->type.shape));
    nw_graph_add_output_shape(graph, nw_cast(graph, nw_concat(graph, sizes, rank, 0), NW_I32));
}
