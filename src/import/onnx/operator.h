/* What an ONNX operator is, and what it uses to read its node. Each file of operators/ holds a
 * table of related ones. */
#ifndef NW_IMPORT_ONNX_OPERATOR_H
#define NW_IMPORT_ONNX_OPERATOR_H

#include "graph/ops.h"
#include "import/arrange.h"
#include "import/catalog.h"
#include "import/indexing.h"
#include "import/onnx/model.h"
#include "import/onnx/tensor.h"

typedef struct nw_onnx_call nw_onnx_call;

/* For max_inputs: any count, of which none may be left out, or any may. */
enum { NW_ONNX_VARIADIC = -1, NW_ONNX_ANY = -2 };

/* No operator has more outputs, unless it makes as many as the node names. */
enum { NW_ONNX_FIXED_OUTPUTS = 4 };

/* The variant of an operator that takes sequences or optionals too. */
enum { NW_ONNX_ON_ITEMS = 1 << 30 };

typedef enum { NW_ONNX_UNSET, NW_ONNX_ONE, NW_ONNX_SEQUENCE, NW_ONNX_NOTHING } nw_onnx_kind;

typedef NW_LIST(nw_value *) nw_values;

/* What a name holds. Only tensors reach the graph: a sequence is a list that exists while
 * importing, and an optional is what it holds, or nothing. */
typedef struct {
    nw_onnx_kind kind;
    nw_values tensors; /* Never changed, as items share them. */
} nw_onnx_item;

typedef struct {
    const char *name; /* NULL ends a table. */
    int min_inputs, max_inputs;

    /* Returns the first output, and puts any others in call->out. */
    nw_value *(*build)(nw_onnx_call *call);
    int variant; /* Tells apart the operators that share `build`. */
} nw_onnx_operator;

/* One node while it is being built. */
struct nw_onnx_call {
    nw_job *job;
    nw_graph *graph;
    nw_onnx_node *node;
    const nw_onnx_operator *definition;
    const nw_custom_operator *custom; /* NULL for an operator of ours. */
    int opset;                        /* Of the node's domain. */
    const nw_onnx_scope *scope;
    nw_onnx_storage *storage;
    nw_value **in;         /* At least max_inputs of them, NULL where one is left out. */
    nw_value **out;        /* At least NW_ONNX_FIXED_OUTPUTS, however few the node names. */
    nw_dtype widened_from; /* float32 unless nw_onnx_widen() changed the inputs. */
    int input_count, output_count;

    /* The same as items. An output is taken from here if `out` has none. */
    nw_onnx_item *items, *results;
};

extern const nw_onnx_operator nw_onnx_activations[], nw_onnx_arithmetic[], nw_onnx_attention[],
    nw_onnx_constants[], nw_onnx_einsum[], nw_onnx_indexing[], nw_onnx_norms[], nw_onnx_products[],
    nw_onnx_qlinear[], nw_onnx_quantization[], nw_onnx_reductions[], nw_onnx_resizing[],
    nw_onnx_selection[], nw_onnx_shaping[], nw_onnx_slicing[], nw_onnx_windows[];
extern const nw_onnx_operator nw_onnx_branches[], nw_onnx_loops[], nw_onnx_recurrent[],
    nw_onnx_sequences[];

extern const nw_onnx_operator nw_onnx_linear_attention[], nw_onnx_losses[], nw_onnx_ngrams[],
    nw_onnx_patches[], nw_onnx_sampling[], nw_onnx_signals[];
extern const nw_onnx_operator nw_onnx_features[], nw_onnx_fused[], nw_onnx_linear_models[],
    nw_onnx_transformer[], nw_onnx_trees[];

/* Outside the default domain, the name starts with the domain and a dot. NULL if we lack it. */
const nw_onnx_operator *nw_onnx_find_operator(const char *name);

/* For any set of tables. */
void nw_onnx_list_among(nw_job *job, const nw_onnx_operator *const *tables, int count,
                        nw_catalog *catalog);
const nw_onnx_operator *nw_onnx_find_among(const nw_onnx_operator *const *tables, int count,
                                           const char *name);

/* Checks that the node has the inputs that the operator takes. */
nw_onnx_call nw_onnx_call_new(nw_graph *graph, nw_onnx_storage *storage, nw_onnx_node *node,
                              const nw_onnx_operator *definition);

/* Fails if the operator did not read every attribute. */
void nw_onnx_build(nw_onnx_call *call);

/* Builds another operator from these inputs, with the attributes and outputs of the call's node. */
nw_value *nw_onnx_apply(const nw_onnx_call *call, const char *name, nw_value *const *inputs,
                        int count);

/* Fail unless the condition holds: for a node that breaks ONNX's rules, and for one that we lack.
 */
#define NW_ONNX_VALID(call, ...) NW_VALID((call)->job, __VA_ARGS__)
#define NW_ONNX_SUPPORTED(call, ...) NW_SUPPORTED((call)->job, __VA_ARGS__)

nw_onnx_item nw_onnx_one(nw_job *job, nw_value *tensor);

/* Fails unless the item is a tensor. `what` starts the message. */
nw_value *nw_onnx_tensor_of(nw_job *job, const nw_onnx_item *item, const char *what);

/* If the first input is a 16-bit float, the operator goes on in float32, and its float32 outputs
 * are cast back. So steps between neither round nor overflow, and they get the vector kernels. */
void nw_onnx_widen(nw_onnx_call *call);

/* The narrow type that a value stands for, or NULL. An output that is not marked takes after the
 * first input, if they have one carrier. */
const nw_narrow_type *nw_onnx_narrow_type(const nw_onnx_call *call, const nw_value *value);
nw_value *nw_onnx_mark(const nw_onnx_call *call, nw_value *value, const nw_narrow_type *type);

/* Attributes. Reading one marks it as understood, and fails if it has another type. */

/* NULL if it is absent. */
const nw_onnx_attribute *nw_onnx_attribute_of(nw_onnx_call *call, const char *name,
                                              nw_onnx_attribute_type type);
const nw_onnx_attribute *nw_onnx_required(nw_onnx_call *call, const char *name,
                                          nw_onnx_attribute_type type);

int64_t nw_onnx_int(nw_onnx_call *call, const char *name, int64_t otherwise);
int64_t nw_onnx_required_int(nw_onnx_call *call, const char *name);
bool nw_onnx_flag(nw_onnx_call *call, const char *name, bool otherwise);
float nw_onnx_float(nw_onnx_call *call, const char *name, float otherwise);

/* Empty if it is absent. */
nw_integers nw_onnx_ints(nw_onnx_call *call, const char *name);

/* The place of a string attribute's value among the choices, which end in NULL. */
int nw_onnx_choice(nw_onnx_call *call, const char *name, const char *const *choices, int otherwise);

/* Of a convolution whose first two inputs are the data and the weights. */
nw_conv_attrs nw_onnx_conv_attrs(nw_onnx_call *call);

/* For an attribute that has no effect on inference. */
void nw_onnx_ignore(nw_onnx_call *call, const char *name);

/* Inputs whose values decide a shape. If one is not constant, the error names the --const to add.
 */

nw_tensor nw_onnx_known(const nw_onnx_call *call, int input);
double nw_onnx_known_number(const nw_onnx_call *call, int input);

/* Empty if the input is left out. */
nw_integers nw_onnx_known_ints(const nw_onnx_call *call, int input);

/* An attribute that became an input in the opset `since`. */
nw_integers nw_onnx_moved_ints(nw_onnx_call *call, const char *name, int input, int since);

/* Axes and shapes. Negative axes count from the end. */

int nw_onnx_axis(const nw_onnx_call *call, int64_t axis, int rank);

/* The attribute "axis", as an axis of the first input. */
int nw_onnx_axis_attribute(nw_onnx_call *call, int otherwise);

/* Checked and distinct. An empty list stands for the first `otherwise` axes. */
nw_integers nw_onnx_axes(const nw_onnx_call *call, nw_integers axes, int rank, int otherwise);
unsigned nw_onnx_axis_mask(const nw_onnx_call *call, nw_integers axes, int rank);

/* For an axis that is an input, below `axes`, and that leaves the shape alone. Unless it is a
 * constant, every axis is built and a run picks one. */
nw_value *nw_onnx_along_given_axis(nw_onnx_call *call, int input, int axes,
                                   nw_value *(*build)(nw_onnx_call *call, int axis));

/* Fails if the first input has fewer axes. */
int nw_onnx_rank_from(const nw_onnx_call *call, int least);

/* Fails unless x broadcasts to the shape. */
nw_value *nw_onnx_fitting(const nw_onnx_call *call, nw_value *x, const nw_shape *shape);

/* x plus a term, which may be NULL, and else must broadcast to x. */
nw_value *nw_onnx_plus(const nw_onnx_call *call, nw_value *x, nw_value *term);

#endif
