/* Results of branches that differ in size: each branch hands on the larger room, and its sizes. */
#include "graph/control.h"
#include "graph/lengths.h"

typedef NW_LIST(nw_value *) value_list;

static bool varies(const nw_value *a, const nw_value *b, int axis) {
    return nw_length(a, axis) || nw_length(b, axis) ||
           a->type.shape.dims[axis] != b->type.shape.dims[axis];
}

static value_list rooms_and_sizes(nw_graph *graph, nw_value *const *own, nw_value *const *rival,
                                  int count) {
    value_list handed = {0};
    for (int i = 0; i < count; i++) {
        nw_value *x = own[i];
        for (int axis = 0; axis < x->type.shape.rank; axis++) {
            if (!varies(own[i], rival[i], axis))
                continue;
            NW_PUSH(graph->job, handed, nw_size_along(graph, x, axis));
            int room = nw_max(x->type.shape.dims[axis], rival[i]->type.shape.dims[axis]);
            x = nw_with_room(graph, nw_unlimit(graph, x, axis), axis, room);
        }
        NW_PUSH(graph->job, handed, x);
    }
    return handed;
}

void nw_end_if_with_lengths(nw_graph *graph, nw_value *const *then, nw_value **otherwise,
                            int count) {
    nw_node *turn = graph->region, *end = graph->cursor;
    graph->cursor = turn;
    graph->region = turn->inputs[0]->producer;
    value_list handed = rooms_and_sizes(graph, then, otherwise, count);
    nw_hand_on_late(graph, turn, handed.items, handed.count);
    graph->cursor = end;
    graph->region = turn;
    handed = rooms_and_sizes(graph, otherwise, then, count);
    nw_end_region(graph, handed.items, handed.count);

    nw_value **next = handed.items;
    for (int i = 0; i < count; i++) {
        nw_value *sizes[NW_MAX_RANK] = {0};
        for (int axis = 0; axis < then[i]->type.shape.rank; axis++)
            sizes[axis] = varies(then[i], otherwise[i], axis) ? *next++ : NULL;
        otherwise[i] = *next++;
        for (int axis = 0; axis < NW_MAX_RANK; axis++)
            if (sizes[axis])
                otherwise[i] = nw_limit(graph, otherwise[i], axis, sizes[axis]);
    }
}
