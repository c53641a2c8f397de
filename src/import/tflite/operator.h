/* What a TFLite operator is, and what it uses to read its node. Each file of operators/ holds a
 * table of related ones, which operator.c lists. */
#ifndef NW_IMPORT_TFLITE_OPERATOR_H
#define NW_IMPORT_TFLITE_OPERATOR_H

#include "graph/ops.h"
#include "import/tflite/model.h"

typedef struct nw_tflite_call nw_tflite_call;
typedef struct nw_tflite_importer nw_tflite_importer; /* See subgraph.h. */

enum { NW_TFLITE_VARIADIC = -1 };

/* A node is quantized if any input or output is an integer of 8 or 16 bits with a scale. One
 * operator may have an entry for its plain nodes and, in another table, one for the quantized. */
typedef enum { NW_TFLITE_PLAIN = 1, NW_TFLITE_QUANTIZED = 2, NW_TFLITE_ANY = 3 } nw_tflite_nodes;

typedef struct {
    const char *name; /* Of a builtin or a custom operator. NULL ends a table. */
    nw_tflite_nodes serves;
    int min_inputs, max_inputs;

    /* Returns the first output, if there is one, and puts any others in call->out. */
    nw_value *(*build)(nw_tflite_call *call);
    int variant; /* Tells apart the operators that share `build`. */
} nw_tflite_operator;

/* One node while it is being built. */
struct nw_tflite_call {
    nw_job *job;
    nw_graph *graph;
    nw_tflite_importer *importer;
    const nw_tflite_node *node;
    const nw_tflite_operator *definition;
    nw_tflite_options options;
    int input_count, output_count;

    /* The values, and what the file says of them, such as their quantization. There are at least
     * max_inputs inputs, NULL where one is left out, and at least one output. */
    nw_value **in, **out;
    const nw_tflite_tensor **inputs, **outputs;
};

/* NULL if we lack it. */
const nw_tflite_operator *nw_tflite_find_operator(const nw_tflite_node *node);
bool nw_tflite_is_quantized(const nw_tflite_node *node);

/* Checks that the node has the inputs that the operator takes. The values are still to be filled
 * in. */
nw_tflite_call nw_tflite_call_new(nw_graph *graph, const nw_tflite_node *node);

/* Fails if the operator did not read every option, or did not give every output its type. */
void nw_tflite_build(nw_tflite_call *call);

/* Options, by their names in schema.c. Reading one marks it as understood. `otherwise` is the
 * schema's default, since writers leave those out. */

int nw_tflite_int(nw_tflite_call *call, const char *name, int otherwise);
float nw_tflite_float(nw_tflite_call *call, const char *name, float otherwise);
bool nw_tflite_flag(nw_tflite_call *call, const char *name, bool otherwise);

/* Empty if absent. */
nw_integers nw_tflite_ints(nw_tflite_call *call, const char *name);
const char *nw_tflite_string(nw_tflite_call *call, const char *name);

/* For an option that has no effect on this node. */
void nw_tflite_ignore(nw_tflite_call *call, const char *name);

/* Makes options of the FlexBuffers map that a custom operator carries. */
void nw_tflite_read_custom_options(nw_tflite_call *call);

/* Up to tanh, these are the schema's codes. */
enum {
    NW_TFLITE_NONE,
    NW_TFLITE_RELU,
    NW_TFLITE_RELU_N1_TO_1,
    NW_TFLITE_RELU6,
    NW_TFLITE_TANH,
    NW_TFLITE_RELU_0_TO_1,
    NW_TFLITE_ELU
};

extern const nw_operation nw_tflite_activations[];

/* The option fused_activation_function: the identity, a clamp or tanh. */
nw_operation nw_tflite_activation(nw_tflite_call *call);
nw_value *nw_tflite_activate(nw_tflite_call *call, nw_value *x);

/* Inputs that must be constant. If one is not, the error names the --const to add. */

nw_tensor nw_tflite_known(const nw_tflite_call *call, int input);
nw_integers nw_tflite_known_ints(const nw_tflite_call *call, int input);
int nw_tflite_known_int(const nw_tflite_call *call, int input);

/* Fails unless the input has the quantization of the first output. */
void nw_tflite_check_not_rescaled(const nw_tflite_call *call, int input);

/* Returns the input, and fails unless it has this many axes. */
nw_value *nw_tflite_ranked(const nw_tflite_call *call, int input, int rank);

#endif
