#include "graph/scan.h"

#include "graph/control.h"
#include "graph/ops.h"

#include <string.h>

enum { GOES_ON, POSITION, OUTPUTS, FIRST_STATE };

/* The loop must carry the outputs before its body says what they are, so the step is first built
 * once outside it. Nothing reads that copy, unless it is all there is to do. */
static nw_value *first_step(nw_graph *graph, const nw_scan_spec *spec, nw_value **states) {
    nw_value *item = nw_slice(graph, spec->sequence, (nw_slice_attrs){spec->axis, 0, 1, 1});
    return spec->step(graph, item, states, spec->context);
}

nw_value *nw_scan(nw_graph *graph, const nw_scan_spec *spec) {
    int length = spec->sequence->type.shape.dims[spec->axis];
    if (length == 1)
        return first_step(graph, spec, spec->states);

    int count = FIRST_STATE + spec->state_count;
    size_t state_bytes = (size_t)spec->state_count * sizeof(nw_value *);
    nw_value **carried = NW_NEW_ARRAY(graph->job, nw_value *, count);
    nw_value **states = carried + FIRST_STATE;
    nw_type outputs = first_step(graph, spec, memcpy(states, spec->states, state_bytes))->type;
    outputs.shape.dims[spec->axis] = length;
    memcpy(states, spec->states, state_bytes);
    carried[GOES_ON] = nw_scalar(graph, NW_BOOL, 1);
    carried[POSITION] = nw_scalar(graph, NW_I32, spec->backward ? length - 1 : 0);
    carried[OUTPUTS] = nw_constant(graph, outputs, NULL);

    nw_begin_while(graph, carried, count);
    graph->region->attrs.turns = length;
    nw_value *position = carried[POSITION];
    nw_value *item =
        nw_gather_along(graph, spec->sequence,
                        nw_raise(graph, position, spec->sequence->type.shape.rank), spec->axis);
    nw_value *output = spec->step(graph, item, states, spec->context);
    carried[OUTPUTS] =
        nw_scatter_along(graph, carried[OUTPUTS], nw_raise(graph, position, outputs.shape.rank),
                         output, (nw_scatter_attrs){.axis = spec->axis});
    position = nw_with_scalar(graph, NW_FN_ADD, position, spec->backward ? -1 : 1);
    carried[POSITION] = position;
    carried[GOES_ON] = spec->backward
                           ? nw_binary(graph, NW_FN_LESS, nw_scalar(graph, NW_I32, -1), position)
                           : nw_with_scalar(graph, NW_FN_LESS, position, length);
    nw_end_region(graph, carried, count);
    memcpy(spec->states, states, state_bytes);
    return carried[OUTPUTS];
}
