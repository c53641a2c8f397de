#include "pass/axes.h"

#include <string.h>

nw_perm nw_perm_of(const nw_node *transpose) {
    nw_perm perm;
    memcpy(perm.of, transpose->attrs.transpose.perm, sizeof perm.of);
    return perm;
}

nw_perm nw_perm_inverse(const nw_perm *perm, int rank) { return nw_perm_sorting(perm->of, rank); }

nw_perm nw_perm_sorting(const int *keys, int rank) {
    nw_perm perm = {0};
    for (int i = 0; i < rank; i++) {
        int place = 0;
        for (int j = 0; j < rank; j++)
            place += keys[j] < keys[i] || (keys[j] == keys[i] && j < i);
        perm.of[place] = i;
    }
    return perm;
}

static nw_shape permuted(const nw_shape *shape, const nw_perm *perm) {
    nw_shape result = {.rank = shape->rank};
    for (int i = 0; i < shape->rank; i++)
        result.dims[i] = shape->dims[perm->of[i]];
    return result;
}

bool nw_perm_is_free(const nw_perm *perm, const nw_shape *source) {
    int previous = -1;
    for (int i = 0; i < source->rank; i++) {
        if (source->dims[perm->of[i]] == 1)
            continue;
        if (perm->of[i] < previous)
            return false;
        previous = perm->of[i];
    }
    return true;
}

nw_value *nw_transpose_merged(nw_graph *graph, nw_value *x, const nw_perm *perm, bool pinned) {
    const nw_node *inner = nw_producer(x, &nw_op_transpose);
    nw_transpose_attrs attrs = {.pinned = pinned || (inner && inner->attrs.transpose.pinned)};
    nw_value *source = inner ? inner->inputs[0] : x;
    bool moves = false;
    for (int i = 0; i < x->type.shape.rank; i++) {
        attrs.perm[i] = inner ? inner->attrs.transpose.perm[perm->of[i]] : perm->of[i];
        moves |= attrs.perm[i] != i;
    }
    return moves ? nw_graph_add_node(graph, &nw_op_transpose, &source, 1, &attrs) : source;
}

bool nw_match_pieces(const nw_node *transpose, const nw_shape *reshaped, nw_pieces *pieces) {
    nw_shape before = transpose->output->type.shape, after = *reshaped;
    nw_shape sizes = {0};
    int source_axis[NW_MAX_RANK] = {0}, reshaped_axis[NW_MAX_RANK] = {0};
    for (int i = 0, j = 0; i < before.rank && j < after.rank;) {
        int size = nw_min(before.dims[i], after.dims[j]);
        if (size > 1) {
            if (nw_max(before.dims[i], after.dims[j]) % size != 0 || sizes.rank == NW_MAX_RANK)
                return false;
            source_axis[sizes.rank] = transpose->attrs.transpose.perm[i];
            reshaped_axis[sizes.rank] = j;
            sizes.dims[sizes.rank++] = size;
            before.dims[i] /= size;
            after.dims[j] /= size;
        }
        i += before.dims[i] == 1;
        j += after.dims[j] == 1;
    }

    nw_perm in_source = nw_perm_sorting(source_axis, sizes.rank);
    *pieces = (nw_pieces){.source = transpose->inputs[0],
                          .sizes = permuted(&sizes, &in_source),
                          .order = nw_perm_inverse(&in_source, sizes.rank)};
    for (int i = 0; i < sizes.rank; i++)
        pieces->axis[i] = reshaped_axis[in_source.of[i]];
    return true;
}

nw_value *nw_arrange_pieces(nw_graph *graph, const nw_pieces *pieces, const nw_shape *reshaped,
                            const nw_perm *perm) {
    nw_perm order = {0};
    int count = 0;
    for (int axis = 0; axis < reshaped->rank; axis++)
        for (int i = 0; i < pieces->sizes.rank; i++)
            if (pieces->axis[pieces->order.of[i]] == perm->of[axis])
                order.of[count++] = pieces->order.of[i];

    nw_value *x = pieces->source;
    if (!nw_perm_is_free(&order, &pieces->sizes))
        x = nw_transpose_merged(graph, nw_reshape(graph, x, pieces->sizes), &order, true);
    return nw_reshape(graph, x, permuted(reshaped, perm));
}
