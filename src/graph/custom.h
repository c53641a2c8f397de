/* Operators that a user of the library defines. */
#ifndef NW_GRAPH_CUSTOM_H
#define NW_GRAPH_CUSTOM_H

#include "graph/graph.h"
#include "nnweld.h"

/* The first operand of a step holds the parameters. */
enum { NW_MAX_CUSTOM_INPUTS = NW_MAX_INPUTS - 1, NW_MAX_CUSTOM_OUTPUTS = 8 };

typedef struct nw_custom_operator {
    const char *name, *symbol; /* The symbol is "" if there is none. */
    nnweld_prepare *prepare;
    void *user;
    nnweld_kernel *kernel; /* May be NULL. */
    struct nw_custom_operator *next;
} nw_custom_operator;

/* What a node and its step know. Several outputs lie in one value of bytes. */
typedef struct nw_custom_call {
    const nw_custom_operator *definition;
    nw_type type;
    int output_count;
    int offsets[NW_MAX_CUSTOM_OUTPUTS], ends[NW_MAX_CUSTOM_OUTPUTS];
} nw_custom_call;

extern const nw_op nw_op_custom;

/* NULL if the list has none of this name. */
const nw_custom_operator *nw_find_custom(const nw_custom_operator *list, const char *name);

/* Gives a value for each of the types. */
nw_value **nw_custom(nw_graph *graph, const nw_custom_operator *definition,
                     nw_value *const *operands, int operand_count, const nw_type *types, int count);

#endif
