#include "import/caffe/layer.h"

#include "import/arrange.h"
#include "import/caffe/caffe.h"
#include "import/indexing.h"
#include "import/names.h"

#include <string.h>

/* No kind has more tops than this, unless it makes as many as the layer names. */
enum { MOST_FIXED_TOPS = 3 };

static const nw_caffe_kind *const tables[] = {
    nw_caffe_activations, nw_caffe_detection, nw_caffe_norms,  nw_caffe_products,
    nw_caffe_selecting,   nw_caffe_shaping,   nw_caffe_windows};

/* V1 writes InnerProduct as INNER_PRODUCT, and AbsVal as ABSVAL. */
static bool is_v1_spelling(const char *old, const char *name) {
    for (; *name; old++, name++) {
        old += *old == '_';
        if (*old != (*name >= 'a' ? *name - 'a' + 'A' : *name))
            return false;
    }
    return *old == '\0';
}

void nw_caffe_list(nw_job *job, nw_catalog *catalog) {
    for (int i = 0; i < NW_COUNT_OF(tables); i++)
        for (const nw_caffe_kind *kind = tables[i]; kind->name; kind++)
            NW_PUSH(job, *catalog, (nw_catalog_entry){kind->name, ""});
}

const nw_caffe_kind *nw_caffe_find_kind(const nw_caffe_layer *layer) {
    for (int i = 0; i < NW_COUNT_OF(tables); i++)
        for (const nw_caffe_kind *kind = tables[i]; kind->name; kind++)
            if (layer->is_v1 ? is_v1_spelling(layer->type, kind->name)
                             : strcmp(layer->type, kind->name) == 0)
                return kind;
    return NULL;
}

void nw_caffe_invalid(const nw_caffe_call *call, const char *cause) {
    nw_fail(call->job, "%s; check the layer at line %d, and the shapes of the inputs", cause,
            call->layer->source->line);
}

static void take_bottoms(nw_caffe_call *call, const nw_caffe_kind *kind) {
    int count = call->in_count;
    NW_CAFFE_VALID(call, count >= kind->min_bottoms && count <= kind->max_bottoms,
                   "it has %d bottoms, but takes at %s %d", count,
                   count < kind->min_bottoms ? "least" : "most",
                   count < kind->min_bottoms ? kind->min_bottoms : kind->max_bottoms);
    for (int i = 0; i < count; i++) {
        const nw_caffe_blob *blob = call->layer->bottoms.items[i];
        if (blob->true_shape)
            nw_fail(call->job,
                    "the size of its bottom %s depends on the data; stop there with "
                    "--output",
                    nw_quote(call->job, blob->name));
        call->in[i] = blob->value;
        NW_CAFFE_VALID(call, nw_shape_count(&blob->value->type.shape) > 0, "its bottom %s is empty",
                       nw_quote(call->job, blob->name));
    }
    call->shape = count > 0 ? &call->in[0]->type.shape : NULL;
}

void nw_caffe_build(nw_graph *graph, nw_caffe_store *store, const nw_caffe_layer *layer) {
    /* They choose among Caffe's own kernels, or give weights their values before training. */
    static const char *const idle[] = {"engine",      "filler",       "weight_filler",
                                       "bias_filler", "scale_filler", NULL};
    nw_job *job = graph->job;
    const nw_caffe_kind *kind = nw_caffe_find_kind(layer);
    nw_caffe_call call = {.job = job,
                          .graph = graph,
                          .layer = layer,
                          .param = nw_prototxt_message(layer->source, kind->param),
                          .variant = kind->variant,
                          .in = NW_NEW_ARRAY(job, nw_value *, layer->bottoms.count),
                          .out = NW_NEW_ARRAY(job, nw_value *, layer->tops.count + MOST_FIXED_TOPS),
                          .in_count = layer->bottoms.count,
                          .out_count = layer->tops.count,
                          .store = store};
    take_bottoms(&call, kind);
    nw_prototxt_ignore(call.param, idle);
    call.out[0] = kind->build(&call);
    nw_prototxt_refuse_unread(layer->source);
    nw_caffe_check_all_taken(store, layer, call.weights_taken);
    for (int i = 0; i < call.out_count; i++) {
        nw_caffe_blob *top = layer->tops.items[i];
        top->value = call.out[i];
        if (!top->value && top->needed)
            nw_fail(job, "its top %s is not supported; remove it, or leave it out with --output",
                    nw_quote(job, top->name));
    }
}

nw_value *nw_caffe_weights(nw_caffe_call *call, nw_shape shape) {
    nw_tensor tensor = nw_caffe_stored(call->store, call->layer, call->weights_taken++, shape);
    return nw_constant(call->graph, tensor.type, tensor.data);
}

nw_prototxt_list nw_caffe_numbers(const nw_caffe_call *call, const char *name) {
    return nw_prototxt_all(call->param, name, NW_PROTOTXT_WORD);
}

int nw_caffe_size(const nw_caffe_call *call, const char *name, int otherwise) {
    int size = nw_prototxt_int(call->param, name, otherwise);
    NW_CAFFE_VALID(call, size > 0, "'%s' needs a '%s' of at least 1", call->param->name, name);
    return size;
}

int nw_caffe_axis(const nw_caffe_call *call, const char *name, int otherwise) {
    int axis = nw_prototxt_int(call->param, name, otherwise), rank = call->shape->rank;
    NW_CAFFE_VALID(call, axis >= -rank && axis < rank, "'%s' is %d, but its bottom is %s", name,
                   axis, nw_shape_text(call->job, call->shape));
    return axis < 0 ? axis + rank : axis;
}

int nw_caffe_renamed_axis(const nw_caffe_call *call, const char *old_name) {
    return nw_caffe_axis(call, nw_caffe_numbers(call, old_name).count > 0 ? old_name : "axis", 1);
}

void nw_caffe_check_rank(const nw_caffe_call *call, int least, int most) {
    int rank = call->shape->rank;
    NW_CAFFE_VALID(call, rank >= least && rank <= most,
                   "its bottom is %s, but must have at %s %d axes",
                   nw_shape_text(call->job, call->shape), rank < least ? "least" : "most",
                   rank < least ? least : most);
}

nw_value *nw_caffe_align(const nw_caffe_call *call, nw_value *x, int axis) {
    return nw_align(call->graph, x, axis, call->shape->rank);
}

unsigned nw_caffe_axes_from(const nw_caffe_call *call, int axis) {
    return ((1U << call->shape->rank) - 1) >> axis << axis;
}

nw_value *nw_caffe_take(const nw_caffe_call *call, nw_value *x, nw_value *positions) {
    nw_graph *graph = call->graph;
    return nw_look_up(graph, x, nw_as_indices(graph, positions));
}

void nw_caffe_size_by_data(const nw_caffe_call *call, int top, int axis, nw_value *size) {
    nw_graph *graph = call->graph;
    const nw_shape *room = &call->out[top]->type.shape;
    nw_value *sizes[NW_MAX_RANK];
    for (int i = 0; i < room->rank; i++)
        sizes[i] = nw_reshape(graph, i == axis ? size : nw_scalar(graph, NW_I32, room->dims[i]),
                              NW_SHAPE(1));
    NW_CAFFE_VALID(call, top < call->out_count, "it needs a 'top'");
    call->layer->tops.items[top]->true_shape = nw_concat(graph, sizes, room->rank, 0);
}
