/* Layers that only move elements, and the sub-tensors that spare them. */
#include "backend/acl/methods/methods.h"
#include "emit/c/spelling.h"

/* ACL pads its first two dimensions, so a part along the second has its neighbours for padding. A
 * part of the channels has them too, and is safe only in whole vectors. It is kept from being
 * dense, so that nw_acl_accepts_channels() decides which layers see it. */
static bool is_safe_part(const nw_shape *whole, int axis, int start, int count) {
    int dimension = nw_acl_dimension(whole, axis);
    bool is_outermost = nw_shape_span(whole, 0, axis) == 1;
    if (dimension > 0)
        return dimension > 1 && is_outermost;
    return !is_outermost && start % NW_ACL_SAFE_CHANNELS == 0 &&
           count % NW_ACL_SAFE_CHANNELS == 0 && whole->dims[axis] % NW_ACL_SAFE_CHANNELS == 0;
}

/* A tensor with padding keeps its shape, so a reshape shares only if ACL sees no change. */
static bool can_share(const nw_node *node) {
    const nw_shape *from = &node->inputs[0]->type.shape, *to = &node->output->type.shape;
    const nw_slice_attrs *slice = &node->attrs.slice;
    if (node->op == &nw_op_slice)
        return slice->step == 1 && is_safe_part(from, slice->axis, slice->start, slice->count);
    bool shares = node->op == &nw_op_reshape || node->op == &nw_op_concat;
    for (int i = 0; node->op == &nw_op_reshape && i < NW_ACL_MAX_RANK; i++)
        shares = shares && nw_acl_size(from, i) == nw_acl_size(to, i);
    for (int i = 0; node->op == &nw_op_concat && i < node->input_count; i++)
        shares = shares && is_safe_part(to, node->attrs.axis, 0,
                                        node->inputs[i]->type.shape.dims[node->attrs.axis]);
    return shares;
}

const nw_method nw_acl_sharing = {.suits = can_share};

/* Sharing makes no other layout that is not dense. */
bool nw_acl_accepts_channels(const nw_node *node, int operand, const nw_layout *layout) {
    (void)node, (void)operand, (void)layout;
    return true;
}

void nw_acl_add_copy(nw_lowering *lowering, const nw_view *from, const nw_view *to) {
    nw_acl_layer layer = nw_acl_unary("Copy", from, to);
    nw_acl_add(lowering, &layer);
}

static bool is_reshape(const nw_node *node) { return node->op == &nw_op_reshape; }

static void lower_reshape(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    (void)node;
    nw_acl_layer layer = nw_acl_unary("ReshapeLayer", operands->inputs, &operands->output);
    nw_acl_add(lowering, &layer);
}

const nw_method nw_acl_reshape = {.suits = is_reshape, .lower = lower_reshape};

static bool is_transpose(const nw_node *node) {
    return node->op == &nw_op_transpose && node->output->type.shape.rank <= NW_ACL_MAX_RANK;
}

/* ACL's fast ways between NCHW and NHWC are for a vector of exactly three. */
static void add_permute(nw_lowering *lowering, const nw_view *from, const nw_view *to,
                        const int *perm) {
    const nw_shape *shape = &from->layout.shape;
    int order[NW_ACL_MAX_RANK] = {0, 1, 2, 3};
    for (int axis = 0; axis < shape->rank; axis++)
        order[nw_acl_dimension(shape, axis)] = nw_acl_dimension(shape, perm[axis]);
    nw_acl_layer layer = nw_acl_unary("Permute", from, to);
    NW_ACL_ARGUMENT(lowering, layer, "list<acl::PermutationVector>(%s)",
                    nw_acl_list(lowering->job, order, order[3] == 3 ? 3 : 4));
    nw_acl_add(lowering, &layer);
}

static nw_view permuted_temporary(nw_lowering *lowering, const nw_view *like, const int *perm) {
    return nw_acl_temporary(lowering, like->dtype, nw_layout_permute(&like->layout, perm).shape);
}

void nw_acl_add_permuted(nw_lowering *lowering, nw_acl_layer layer, const int *perm) {
    if (!perm) {
        nw_acl_add(lowering, &layer);
        return;
    }
    nw_operands given = layer.operands;
    int undo[NW_MAX_RANK] = {0};
    for (int axis = 0; axis < given.output.layout.shape.rank; axis++)
        undo[perm[axis]] = axis;
    layer.operands = (nw_operands){{permuted_temporary(lowering, given.inputs, perm)},
                                   permuted_temporary(lowering, &given.output, perm)};
    add_permute(lowering, given.inputs, layer.operands.inputs, perm);
    nw_acl_add(lowering, &layer);
    add_permute(lowering, &layer.operands.output, &given.output, undo);
}

static void lower_transpose(nw_lowering *lowering, const nw_node *node,
                            const nw_operands *operands) {
    add_permute(lowering, operands->inputs, &operands->output, node->attrs.transpose.perm);
}

const nw_method nw_acl_transpose = {.suits = is_transpose, .lower = lower_transpose};

static bool is_slice(const nw_node *node) { return node->op == &nw_op_slice; }

void nw_acl_add_slice(nw_lowering *lowering, const nw_view *from, const nw_view *to,
                      nw_slice_attrs slice) {
    nw_job *job = lowering->job;
    const nw_shape *shape = &from->layout.shape;
    int rank = nw_acl_rank(shape), dimension = nw_acl_dimension(shape, slice.axis);
    int starts[NW_MAX_RANK] = {0}, ends[NW_MAX_RANK], steps[NW_MAX_RANK];
    for (int i = 0; i < NW_MAX_RANK; i++) {
        ends[i] = nw_acl_size(shape, i);
        steps[i] = 1;
    }
    starts[dimension] = slice.start;
    steps[dimension] = slice.count > 1 ? slice.step : 1;
    ends[dimension] =
        slice.start + (slice.count - 1) * slice.step + (steps[dimension] > 0 ? 1 : -1);
    nw_acl_layer layer = nw_acl_unary("StridedSlice", from, to);
    NW_ACL_ARGUMENT(lowering, layer, "list<acl::Coordinates>(%s)", nw_acl_list(job, starts, rank));
    NW_ACL_ARGUMENT(lowering, layer, "list<acl::Coordinates>(%s)", nw_acl_list(job, ends, rank));
    NW_ACL_ARGUMENT(lowering, layer, "list<acl::BiStrides>(%s)", nw_acl_list(job, steps, rank));
    if (ends[dimension] < 0) /* That would count from the end, so a mask says "all the way". */
        NW_ACL_ARGUMENT(lowering, layer, "0, %d", 1 << dimension);
    nw_acl_add(lowering, &layer);
}

static void lower_slice(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    nw_acl_add_slice(lowering, operands->inputs, &operands->output, node->attrs.slice);
}

const nw_method nw_acl_slice = {.suits = is_slice, .lower = lower_slice};

static bool is_concat(const nw_node *node) { return node->op == &nw_op_concat; }

/* A step has few inputs, so many parts are joined as a tree. */
void nw_acl_add_concat(nw_lowering *lowering, const nw_view *parts, int count, int axis,
                       const nw_view *whole) {
    nw_acl_layer layer = {"ConcatenateLayer", .operands.output = *whole,
                          .input_count = nw_min(count, NW_MAX_INPUTS), .takes_list = true};
    for (int i = 0; i < layer.input_count; i++) {
        nw_range share = nw_share_of(count, i, layer.input_count);
        nw_view *joined = &layer.operands.inputs[i];
        *joined = parts[share.begin];
        nw_shape shape = joined->layout.shape;
        for (int part = share.begin + 1; part < share.end; part++)
            shape.dims[axis] += parts[part].layout.shape.dims[axis];
        if (share.end - share.begin > 1) {
            *joined = nw_acl_temporary(lowering, whole->dtype, shape);
            nw_acl_add_concat(lowering, parts + share.begin, share.end - share.begin, axis, joined);
        }
    }
    NW_ACL_ARGUMENT(lowering, layer, "%d", nw_acl_dimension(&whole->layout.shape, axis));
    nw_acl_add(lowering, &layer);
}

static void join(nw_lowering *lowering, const nw_node *node, const nw_view *parts,
                 const nw_view *whole) {
    nw_acl_add_concat(lowering, parts, node->input_count, node->attrs.axis, whole);
}

const nw_method nw_acl_concat = {.suits = is_concat, .join = join};

/* OpenCL's layer takes no more than three, and none that ACL has dropped. */
static int paddable_dimensions(const nw_shape *shape) { return nw_min(nw_acl_rank(shape), 3); }

static bool is_pad(const nw_node *node) {
    if (node->op != &nw_op_pad || !node->inputs[1]->data)
        return false;
    const nw_pad_attrs *pad = &node->attrs.pad;
    const nw_shape *shape = &node->inputs[0]->type.shape;
    for (int axis = 0; axis < shape->rank - paddable_dimensions(shape); axis++)
        if (pad->begin[axis] > 0 || pad->end[axis] > 0)
            return false;
    bool reflects_once = pad->mode == NW_PAD_REFLECT;
    for (int axis = 0; axis < shape->rank; axis++)
        reflects_once =
            reflects_once && nw_max(pad->begin[axis], pad->end[axis]) < shape->dims[axis];
    return pad->mode == NW_PAD_CONSTANT || reflects_once;
}

void nw_acl_add_pad(nw_lowering *lowering, const nw_view *from, const nw_view *to,
                    const nw_pad_attrs *pad, float fill) {
    nw_job *job = lowering->job;
    const nw_shape *shape = &from->layout.shape;
    nw_text amounts = nw_text_new(job);
    for (int i = 0, axis = shape->rank - 1; i < paddable_dimensions(shape); i++, axis--)
        nw_text_print(&amounts, "%s{%d, %d}", i > 0 ? ", " : "", pad->begin[axis], pad->end[axis]);
    nw_acl_layer layer = nw_acl_unary("PadLayer", from, to);
    NW_ACL_ARGUMENT(lowering, layer, "acl::PaddingList{%s}", amounts.chars);
    NW_ACL_ARGUMENT(lowering, layer, "acl::PixelValue(%s(%s))", nw_dtypes[to->dtype].c_type,
                    nw_c_float(job, fill));
    if (pad->mode == NW_PAD_REFLECT)
        NW_ACL_ARGUMENT(lowering, layer, "acl::PaddingMode::REFLECT");
    nw_acl_add(lowering, &layer);
}

static void lower_pad(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    nw_tensor fill = nw_constant_tensor(node->inputs[1]);
    nw_acl_add_pad(lowering, operands->inputs, &operands->output, &node->attrs.pad,
                   (float)nw_tensor_real(&fill, 0));
}

const nw_method nw_acl_pad = {.suits = is_pad, .lower = lower_pad};

/* ACL checks no index, so it gets only constant ones that are in range. */
static bool is_gather(const nw_node *node) {
    if (node->op != &nw_op_gather || !node->inputs[1]->data)
        return false;
    nw_tensor indices = nw_constant_tensor(node->inputs[1]);
    const nw_shape *shape = &node->inputs[0]->type.shape;
    int count = nw_shape_count(&indices.type.shape), length = shape->dims[node->attrs.axis];
    bool suits = count == indices.type.shape.dims[node->attrs.axis] &&
                 nw_acl_dimension(shape, node->attrs.axis) < nw_acl_rank(shape);
    for (int i = 0; i < count && suits; i++)
        suits =
            nw_tensor_integer(&indices, i) >= -length && nw_tensor_integer(&indices, i) < length;
    return suits;
}

static void lower_gather(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    nw_tensor given = nw_constant_tensor(node->inputs[1]);
    const nw_shape *shape = &node->inputs[0]->type.shape;
    int count = nw_shape_count(&given.type.shape), length = shape->dims[node->attrs.axis];
    int32_t *indices = NW_NEW_ARRAY(lowering->job, int32_t, count);
    for (int i = 0; i < count; i++)
        indices[i] = (int32_t)((nw_tensor_integer(&given, i) + length) % length);
    nw_view table = nw_constant_view(lowering, (nw_tensor){{NW_I32, NW_SHAPE(count)}, indices});
    nw_acl_layer layer = {
        "Gather", {{operands->inputs[0], table}, operands->output}, .input_count = 2};
    NW_ACL_ARGUMENT(lowering, layer, "%d", nw_acl_dimension(shape, node->attrs.axis));
    nw_acl_add(lowering, &layer);
}

const nw_method nw_acl_gather = {.suits = is_gather, .lower = lower_gather};
