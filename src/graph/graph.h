/* A network as a list of nodes, each after those that it reads. Values never change. */
#ifndef NW_GRAPH_GRAPH_H
#define NW_GRAPH_GRAPH_H

#include "base/list.h"
#include "graph/attrs.h"
#include "graph/origin.h"

typedef struct nw_lengths nw_lengths;
typedef struct nw_op nw_op;
typedef struct nw_node nw_node;
typedef struct nw_value nw_value;

/* A graph input, a constant, or what a node computes. */
struct nw_value {
    nw_type type;
    const void *data;      /* Of a constant, else NULL. */
    nw_node *producer;     /* NULL for inputs and constants. */
    int id;                /* Below graph->value_count, for side tables. */
    int readers;           /* Operands of nodes, and graph outputs. */
    nw_value *replacement; /* Only nw_rewrite() looks here. */

    /* Only while importing. See graph/lengths.h. */
    const nw_lengths *lengths; /* Then no node reads or computes this value. */
    bool follows_lengths;      /* Whether it is computed from any. */
};

struct nw_node {
    const nw_op *op;
    nw_attrs attrs;
    nw_value **inputs; /* NULL where an optional one is left out. */
    int input_count;
    nw_value *output;
    nw_origin *origin;
    nw_node *region; /* The marker that opens the innermost branch or loop around it, or NULL. */
    nw_node *previous, *next;
    bool removed;
};

typedef enum {
    NW_PORT_PLAIN,
    NW_PORT_STATE, /* An input that lasts from run to run, or the output that is its next value. */
    NW_PORT_SHAPE  /* The shape that the output before it has after a run. */
} nw_port_role;

typedef struct {
    const char *name;
    nw_value *value;
    nw_port_role role;
    nw_quantization quantization; /* For users. Inside a graph, integers are only integers. */
    const void *initial;          /* Of a state input. NULL stands for zeros. */
    const nw_value *state;        /* The input of a state output. */
} nw_port;

typedef struct {
    nw_job *job;
    NW_LIST(nw_port) inputs, outputs;
    nw_node *first, *last;
    int value_count;

    /* New nodes go before the cursor, or at the end if it is NULL, and get this region and origin.
     */
    nw_node *cursor, *region;
    nw_origin *origin;

    nw_names wanted_constants; /* After a failure: the inputs whose values were missed. */
} nw_graph;

#define NW_FOR_EACH_NODE(node, graph)                                                              \
    for (nw_node * (node) = (graph)->first; node; (node) = (node)->next)

nw_graph *nw_graph_new(nw_job *job);
nw_value *nw_graph_add_input(nw_graph *graph, const char *name, nw_type type);
void nw_graph_add_output(nw_graph *graph, const char *name, nw_value *value);

/* Returns the state as a run finds it. Without a next value, it never changes. */
nw_value *nw_graph_add_state(nw_graph *graph, const char *name, nw_tensor initial);
void nw_graph_set_next_state(nw_graph *graph, const nw_value *state, nw_value *next);

/* Says that the last output's size depends on the data. Its type is then only its room: a run
 * fills the start of that densely, and gives the true sizes in `shape`, an int32 for each axis. */
void nw_graph_add_output_shape(nw_graph *graph, nw_value *shape);

/* The data is not copied. It must be aligned for its elements, and last as long as the job.
 * NULL stands for zeros. */
nw_value *nw_constant(nw_graph *graph, nw_type type, const void *data);

/* A constant of rank 0, converted as a cast would. */
nw_value *nw_scalar(nw_graph *graph, nw_dtype dtype, double number);

nw_tensor nw_constant_tensor(const nw_value *constant);

/* The size of the last axis, which the value must have. */
int nw_channels(const nw_value *value);

/* Checks the operands, and returns the node's value. No node is added when the value is known
 * already: when all the operands are constants, or it has no elements. graph/ops.h has a typed way
 * to call this for each op. */
nw_value *nw_graph_add_node(nw_graph *graph, const nw_op *op, nw_value *const *inputs,
                            int input_count, const void *attrs);

/* A node's output is never empty: that would be a constant. */
bool nw_has_empty_operand(const nw_node *node);
/* Of its operands and its output. */
bool nw_is_all_float32(const nw_node *node);

/* The node that computes a value, if it is of this op. Else, and for no value, NULL. */
nw_node *nw_producer(const nw_value *value, const nw_op *op);

/* The same, but only if the value has a single reader, so that a rewrite may absorb the node. */
nw_node *nw_sole_producer(const nw_value *value, const nw_op *op);

/* Takes out a node that nothing reads. */
void nw_graph_remove_node(nw_graph *graph, nw_node *node);

/* Fails, as an internal error, unless order, types and counts of readers are all consistent. */
void nw_graph_verify(const nw_graph *graph);

#endif
