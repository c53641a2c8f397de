/* Float recurrent layers, made of core ops. One product gives the gates of the whole sequence their
 * share of the input, and one more in each step their share of the state. */
#ifndef NW_IMPORT_RECURRENT_H
#define NW_IMPORT_RECURRENT_H

#include "graph/graph.h"

/* What an activation is applied to. The one of an RNN counts as its gates'. */
typedef enum { NW_OF_GATES, NW_OF_CANDIDATE, NW_OF_CELL } nw_activation_role;

/* What all the layers have. Weights are [outputs, inputs], with the gates one below the other. */
typedef struct {
    nw_value *sequence; /* [steps, batch, inputs], or [batch, steps, inputs] if `axis` is 1. */
    int axis;
    bool backward;
    nw_value *input_weights, *recurrent_weights;
    nw_value *hidden; /* [batch, outputs], or NULL for zeros. Replaced by its last value. */

    /* These may be NULL. */
    nw_value *bias;      /* Broadcasts to the sequence's gates, so it may vary with the batch. */
    nw_value *continues; /* One number a step and item. It scales the states before the step. */
    nw_value *lengths;   /* [batch]. Later steps keep the states, and give zeros. */

    /* Stands in for nw_times_transposed(), where a format has its own arithmetic. */
    nw_value *(*multiply)(nw_graph *graph, nw_value *x, nw_value *weights, void *context);

    /* Stands in for the layer's activations, where a format has others than single functions. */
    nw_value *(*activate)(nw_graph *graph, nw_activation_role role, nw_value *x, void *context);
    void *context;
} nw_recurrence;

typedef enum { NW_INPUT_GATE, NW_FORGET_GATE, NW_CELL_GATE, NW_OUTPUT_GATE, NW_GATE_COUNT } nw_gate;

typedef struct {
    /* Where its rows are among the gates'. The input gate's may be -1: it is then one minus the
     * forget gate. */
    int place;

    /* [units] or NULL. With a scale, the gate is normalized before its activation. */
    nw_value *peephole, *norm_scale, *norm_bias;
} nw_gate_spec;

typedef struct {
    nw_recurrence recurrence;
    nw_value *cell; /* [batch, units], or NULL for zeros. Replaced by its last value. */
    nw_gate_spec gates[NW_GATE_COUNT];
    bool forgets_as_it_learns; /* The forget gate is one minus the input gate. */

    /* Usually sigmoid, tanh and tanh: of the three true gates, of the cell gate, and of the cell on
     * its way out. */
    nw_operation gate_activation, cell_activation, output_activation;
    float norm_epsilon;
    nw_value *projection, *projection_bias; /* May be NULL. */
    float cell_clip, projection_clip;       /* Zero for none. */
} nw_lstm_spec;

/* Each returns the hidden states of all steps, laid out as the sequence is. */
nw_value *nw_rnn(nw_graph *graph, nw_recurrence *recurrence, nw_operation activation);
nw_value *nw_lstm(nw_graph *graph, nw_lstm_spec *spec);

/* Its gates are update, reset and candidate. The reset gate acts after the recurrent product and
 * its bias, which may be NULL. */
nw_value *nw_gru(nw_graph *graph, nw_recurrence *recurrence, nw_value *recurrent_bias);

/* Here the reset gate acts on the state, before the product. */
nw_value *nw_gru_resetting_first(nw_graph *graph, nw_recurrence *recurrence);

#endif
