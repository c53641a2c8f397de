/* What a kind of Caffe layer is, and what it uses to read its fields. Each file of layers/ holds a
 * table of related ones. */
#ifndef NW_IMPORT_CAFFE_LAYER_H
#define NW_IMPORT_CAFFE_LAYER_H

#include "graph/ops.h"
#include "import/caffe/weights.h"

#include <limits.h>

typedef struct nw_caffe_call nw_caffe_call;

enum { NW_CAFFE_MANY = INT_MAX };

typedef struct {
    const char *name;  /* NULL ends a table. */
    const char *param; /* The name of the message with its settings. */
    int min_bottoms, max_bottoms;

    /* Returns the first top, and puts any others in call->out. */
    nw_value *(*build)(nw_caffe_call *call);
    int variant; /* Tells apart the kinds that share `build`. */
} nw_caffe_kind;

/* One layer while it is being built. */
struct nw_caffe_call {
    nw_job *job;
    nw_graph *graph;
    const nw_caffe_layer *layer;
    nw_prototxt *param; /* A field of it that goes unread is refused. */
    int variant;
    nw_value **in, **out; /* `out` has room for a few more than the layer names. */
    int in_count, out_count;
    const nw_shape *shape; /* Of the first bottom. */
    nw_caffe_store *store;
    int weights_taken;
};

extern const nw_caffe_kind nw_caffe_activations[], nw_caffe_detection[], nw_caffe_norms[],
    nw_caffe_products[], nw_caffe_selecting[], nw_caffe_shaping[], nw_caffe_windows[];

/* NULL if we lack it. */
const nw_caffe_kind *nw_caffe_find_kind(const nw_caffe_layer *layer);

/* Gives the layer's tops their values. */
void nw_caffe_build(nw_graph *graph, nw_caffe_store *store, const nw_caffe_layer *layer);

/* Fails unless the condition holds, for a layer that Caffe would refuse too. */
#define NW_CAFFE_VALID(call, condition, ...)                                                       \
    ((condition) ? (void)0 : nw_caffe_invalid(call, nw_format((call)->job, __VA_ARGS__)))
_Noreturn void nw_caffe_invalid(const nw_caffe_call *call, const char *cause);

/* The layer's next blob of weights, which must have this shape. */
nw_value *nw_caffe_weights(nw_caffe_call *call, nw_shape shape);

/* The values of a repeated field of numbers. */
nw_prototxt_list nw_caffe_numbers(const nw_caffe_call *call, const char *name);

/* A field that must be at least 1. With an `otherwise` of 0 it must be given. */
int nw_caffe_size(const nw_caffe_call *call, const char *name, int otherwise);

/* An axis of the first bottom. Negative ones count from the end. */
int nw_caffe_axis(const nw_caffe_call *call, const char *name, int otherwise);

/* The same, where `axis` has an older name too. The default is 1. */
int nw_caffe_renamed_axis(const nw_caffe_call *call, const char *old_name);

/* Fails unless the first bottom's rank is within these. */
void nw_caffe_check_rank(const nw_caffe_call *call, int least, int most);

/* Adds axes of size one around x, so that its own start at this axis of the first bottom. */
nw_value *nw_caffe_align(const nw_caffe_call *call, nw_value *x, int axis);

/* A mask of the first bottom's axes from this one on. */
unsigned nw_caffe_axes_from(const nw_caffe_call *call, int axis);

/* The items of x at positions that are held as floats. A negative one is out of range. */
nw_value *nw_caffe_take(const nw_caffe_call *call, nw_value *x, nw_value *positions);

/* Says that only the start of call->out[top] is filled: `size`, one int32, along the axis. */
void nw_caffe_size_by_data(const nw_caffe_call *call, int top, int axis, nw_value *size);

#endif
