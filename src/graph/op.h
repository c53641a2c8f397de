/* All that the compiler knows about an op. Each is defined in one file of graph/ops/. */
#ifndef NW_GRAPH_OP_H
#define NW_GRAPH_OP_H

#include "base/text.h"
#include "graph/graph.h"
#include "graph/launch.h"
#include "graph/layout.h"

struct nw_op {
    const char *name;
    size_t attrs_size;

    /* Checks the operands and attributes, and gives the type of the output. */
    nw_type (*infer)(nw_job *job, const nw_node *node);

    /* Prints the attributes, each after a space. NULL if there are none. */
    void (*describe)(nw_text *text, const nw_node *node);

    /* For an op whose operands and output all have one rank, so that transposes can pass it.
     * Rewrites a copy of the attributes for operands whose axis perm[i] holds what axis i holds
     * now. False if no attributes say that. NULL for other ops. */
    bool (*permute)(nw_attrs *attrs, int rank, const int *perm);

    /* Bit i: operand i is a table, which has no part in that and stays as it is. */
    unsigned tables;

    /* For an op that only selects and arranges the elements of its one operand. Turns the operand's
     * layout into the output's. False if no strides say that, which a dense layout never causes. */
    bool (*view)(const nw_node *node, nw_layout *layout);

    /* For every other op but concat and those of graph/control.h: the portable kernel, over dense
     * operands. */
    nw_launch (*reference)(nw_job *job, const nw_node *node);

    /* Bit i: that kernel's output may lie on operand i. */
    unsigned in_place;

    /* Multiply-adds. NULL counts as none. */
    int64_t (*macs)(const nw_node *node);

    /* For a kernel that does more than those and a pass over its operands: the most terms that go
     * into an element of the output. */
    double (*terms)(const nw_node *node);
};

/* Roughly, the turns of the portable kernel's innermost loop. */
double nw_node_work(const nw_node *node);

#endif
