/* Follows an exporter's shape arithmetic back to lengths and constants, to learn how much room a
 * size needs. */
#include "graph/lengths.h"
#include "graph/ops.h"

#include <math.h>

/* Far more than shape arithmetic takes. Beyond them nothing is known. */
enum { MOST_VISITS = 20000, DEEPEST = 2000, LONGEST_REDUCTION = 64 };

typedef struct {
    int visits, depth;
} search;

static const nw_interval ANYTHING = {-INFINITY, INFINITY};

static nw_interval bounds_of(search *s, const nw_value *value, int index);

static nw_interval hull(nw_interval a, nw_interval b) {
    return (nw_interval){fmin(a.low, b.low), fmax(a.high, b.high)};
}

static nw_interval truth(bool always, bool never) { return (nw_interval){always, !never}; }

static nw_interval product(nw_interval a, nw_interval b) {
    if (isinf(a.low) || isinf(a.high) || isinf(b.low) || isinf(b.high))
        return ANYTHING;
    nw_interval low = {a.low * b.low, a.low * b.low}, high = {a.high * b.high, a.high * b.high};
    nw_interval mixed = {fmin(a.low * b.high, a.high * b.low),
                         fmax(a.low * b.high, a.high * b.low)};
    return hull(hull(low, high), mixed);
}

static nw_interval quotient(nw_interval a, nw_interval b, bool is_integer) {
    /* An integer divided by zero is zero. */
    if (is_integer && a.low >= 0 && b.low >= 0)
        return (nw_interval){b.low > 0 ? floor(a.low / b.high) : 0, floor(a.high / fmax(b.low, 1))};
    if (b.low != b.high || b.low == 0)
        return ANYTHING;
    return (nw_interval){fmin(a.low / b.low, a.high / b.low), fmax(a.low / b.low, a.high / b.low)};
}

static nw_interval apply(nw_function function, const nw_interval x[3], bool is_integer) {
    nw_interval a = x[0], b = x[1];
    switch (function) {
    case NW_FN_IDENTITY: return a;
    case NW_FN_NEGATE: return (nw_interval){-a.high, -a.low};
    case NW_FN_FLOOR: return (nw_interval){floor(a.low), floor(a.high)};
    case NW_FN_CEIL: return (nw_interval){ceil(a.low), ceil(a.high)};
    case NW_FN_ADD: return (nw_interval){a.low + b.low, a.high + b.high};
    case NW_FN_SUBTRACT: return (nw_interval){a.low - b.high, a.high - b.low};
    case NW_FN_MULTIPLY: return product(a, b);
    case NW_FN_DIVIDE: return quotient(a, b, is_integer);
    case NW_FN_MAX: return (nw_interval){fmax(a.low, b.low), fmax(a.high, b.high)};
    case NW_FN_MIN: return (nw_interval){fmin(a.low, b.low), fmin(a.high, b.high)};
    case NW_FN_LESS: return truth(a.high < b.low, a.low >= b.high);
    case NW_FN_LESS_EQUAL: return truth(a.high <= b.low, a.low > b.high);
    case NW_FN_EQUAL:
        return truth(a.low == b.high && a.high == b.low, a.high < b.low || b.high < a.low);
    case NW_FN_SELECT: return x[2].low == 1 ? a : x[2].high == 0 ? b : hull(a, b);
    default: return ANYTHING;
    }
}

/* Where the element at `index` of a shape lies in a layout. */
static int offset_in(const nw_layout *layout, const nw_shape *shape, int index) {
    int offset = layout->offset;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        offset += index % shape->dims[axis] * layout->strides[axis];
        index /= shape->dims[axis];
    }
    return offset;
}

static nw_interval operand_bounds(search *s, const nw_node *node, int operand, int index) {
    nw_layout layout = nw_layout_dense(&node->inputs[operand]->type.shape);
    if (node->op->view)
        node->op->view(node, &layout);
    return bounds_of(s, node->inputs[operand],
                     offset_in(&layout, &node->output->type.shape, index));
}

static nw_interval map_bounds(search *s, const nw_node *node, int index) {
    nw_function function = node->attrs.map.operation.function;
    nw_dtype from = node->inputs[0]->type.dtype;
    if (function == NW_FN_EQUAL && node->inputs[0] == node->inputs[1] &&
        nw_dtypes[from].kind != NW_REAL)
        return truth(true, false);
    nw_interval x[3] = {ANYTHING, ANYTHING, ANYTHING};
    for (int i = 0; i < node->input_count; i++) {
        x[i] = operand_bounds(s, node, i, index);
        if (nw_dtypes[node->inputs[i]->type.dtype].kind == NW_REAL && isinf(x[i].high - x[i].low))
            return ANYTHING; /* It may be NaN. */
    }
    if (function == NW_FN_NOT && from == NW_BOOL)
        return truth(x[0].high == 0, x[0].low == 1);
    return apply(function, x, nw_dtypes[from].kind != NW_REAL);
}

static nw_interval concat_bounds(search *s, const nw_node *node, int index) {
    nw_lanes lanes = nw_lanes_of(&node->output->type.shape, (nw_axes){node->attrs.axis, 1});
    int position = index / lanes.inner % lanes.length;
    nw_value *const *part = node->inputs;
    for (; position >= (*part)->type.shape.dims[node->attrs.axis]; part++)
        position -= (*part)->type.shape.dims[node->attrs.axis];
    int outer = index / lanes.inner / lanes.length * (*part)->type.shape.dims[node->attrs.axis];
    return bounds_of(s, *part, (outer + position) * lanes.inner + index % lanes.inner);
}

static nw_interval gather_bounds(search *s, const nw_node *node, int index) {
    const nw_value *data = node->inputs[0];
    nw_layout layout = nw_layout_dense(&data->type.shape);
    int length = data->type.shape.dims[node->attrs.axis], stride = layout.strides[node->attrs.axis];
    nw_interval at = length == 1 ? (nw_interval){0, 0} : operand_bounds(s, node, 1, index);
    if (at.low != at.high || at.low < -length || at.low >= length)
        return ANYTHING;
    layout.offset = ((int)at.low + (at.low < 0 ? length : 0)) * stride;
    layout.strides[node->attrs.axis] = 0;
    return bounds_of(s, data, offset_in(&layout, &node->output->type.shape, index));
}

static nw_interval reduce_bounds(search *s, const nw_node *node, int index) {
    static const nw_function combine[] = {[NW_SUM] = NW_FN_ADD,
                                          [NW_PRODUCT] = NW_FN_MULTIPLY,
                                          [NW_MAXIMUM] = NW_FN_MAX,
                                          [NW_MINIMUM] = NW_FN_MIN};
    nw_lanes lanes = nw_lanes_of(&node->inputs[0]->type.shape, node->attrs.reduce.axes);
    if (lanes.length > LONGEST_REDUCTION || node->attrs.reduce.reduction == NW_MEAN)
        return ANYTHING;
    int start = index / lanes.inner * lanes.length * lanes.inner + index % lanes.inner;
    nw_interval x[3] = {bounds_of(s, node->inputs[0], start)};
    for (int i = 1; i < lanes.length; i++) {
        x[1] = bounds_of(s, node->inputs[0], start + i * lanes.inner);
        x[0] = apply(combine[node->attrs.reduce.reduction], x, true);
    }
    return x[0];
}

static nw_interval node_bounds(search *s, const nw_node *node, int index) {
    if (node->op->view)
        return operand_bounds(s, node, 0, index);
    if (node->op == &nw_op_map)
        return map_bounds(s, node, index);
    if (node->op == &nw_op_concat)
        return concat_bounds(s, node, index);
    if (node->op == &nw_op_gather)
        return gather_bounds(s, node, index);
    return node->op == &nw_op_reduce ? reduce_bounds(s, node, index) : ANYTHING;
}

/* Bounds are worked out in double. They hold only while the type neither wraps nor rounds much. */
static nw_interval as_stored(nw_interval x, nw_dtype dtype) {
    const nw_dtype_info *info = &nw_dtypes[dtype];
    if (dtype == NW_BOOL)
        return truth(x.low >= 1 || x.high <= -1, x.low == 0 && x.high == 0);
    if (dtype == NW_F32)
        return (nw_interval){(float)x.low, (float)x.high};
    if (info->kind == NW_REAL)
        return dtype == NW_F64 ? x : ANYTHING;
    double most = ldexp(1, 8 * info->size - 1), least = info->kind == NW_SIGNED ? -most : 0;
    if (x.low >= least && x.high <= most - (info->size < 8))
        return (nw_interval){trunc(x.low), trunc(x.high)};
    return (nw_interval){least, least + 2 * most};
}

static nw_interval bounds_of(search *s, const nw_value *value, int index) {
    if (value->data) {
        nw_tensor tensor = nw_constant_tensor(value);
        double number = nw_tensor_real(&tensor, index);
        bool exact = nw_dtypes[value->type.dtype].kind == NW_REAL || fabs(number) < 0x1p53;
        if (isnan(number))
            return ANYTHING;
        return exact ? (nw_interval){number, number}
                     : hull((nw_interval){number, number}, (nw_interval){number / 2, number / 2});
    }
    nw_interval bounds = ANYTHING;
    if (value->producer && s->visits++ < MOST_VISITS && s->depth < DEEPEST) {
        s->depth++;
        bounds = node_bounds(s, value->producer, index);
        s->depth--;
    }
    return as_stored(bounds, value->type.dtype);
}

nw_interval nw_interval_of(const nw_value *value, int index) {
    return bounds_of(&(search){0}, value, index);
}

int nw_room_for(nw_job *job, const nw_value *size) {
    double most = nw_interval_of(size, 0).high;
    if (!(most <= INT32_MAX))
        nw_fail(job, "a size depends on the data and has no known bound; export the model with a "
                     "fixed limit there, or stop before it with --output");
    return (int)fmax(most, 0);
}
