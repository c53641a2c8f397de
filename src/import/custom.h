/* A node of a user's operator, as an importer shows it to the user's nnweld_prepare. */
#ifndef NW_IMPORT_CUSTOM_H
#define NW_IMPORT_CUSTOM_H

#include "graph/custom.h"
#include "import/description.h"

typedef struct {
    nw_description told;
    bool is_read;
    bool covers_all; /* It holds the others in another form. */
} nw_custom_attribute;

struct nnweld_node {
    nw_graph *graph;
    int input_count, output_count;
    nw_value *operands[NW_MAX_INPUTS]; /* The parameters, and then the inputs. */
    nw_description inputs[NW_MAX_CUSTOM_INPUTS];
    NW_LIST(nw_custom_attribute *) attributes;
    nw_type outputs[NW_MAX_CUSTOM_OUTPUTS];
    bool is_set[NW_MAX_CUSTOM_OUTPUTS];
    bool has_failed; /* Then the job's error says why. */
};

/* An input may be NULL. */
nnweld_node *nw_custom_node_new(nw_graph *graph, nw_value *const *inputs, int input_count,
                                int output_count);

nw_custom_attribute *nw_add_custom_attribute(nnweld_node *node, const char *name, nw_tensor value);

/* Asks the user, and returns a value for each output. */
nw_value **nw_build_custom(nnweld_node *node, const nw_custom_operator *definition);

#endif
