/* The core op for ensembles of decision trees. */
#ifndef NW_GRAPH_FOREST_H
#define NW_GRAPH_FOREST_H

#include "graph/op.h"

/* The outcomes of comparing a feature with a threshold. */
enum { NW_BELOW = 1, NW_EQUAL = 2, NW_ABOVE = 4, NW_MISSING = 8 };

enum { NW_NO_NODE = -1, NW_ABSTAINS = -1 };

/* A test of a feature, or a vote for a target. Several nodes may lead to the same one. */
typedef struct {
    bool votes;
    int column;    /* The feature or the target. A vote may have NW_ABSTAINS. */
    double number; /* The threshold or the weight. */
    int outcomes;  /* Those on which a test holds. */
    int then;      /* After a test that holds. After a vote, where it may be NW_NO_NODE. */
    int otherwise; /* After a test that fails. */
} nw_tree_node;

typedef struct {
    NW_LIST(nw_tree_node) nodes;
    NW_LIST(int) roots;
    int targets;
    nw_function combine; /* Of the votes for a target: NW_FN_ADD, NW_FN_MIN or NW_FN_MAX. */
} nw_trees;

extern const nw_op nw_op_forest;

/* From [rows, features] of float32 or float64 to [rows, targets]. It fails on a cycle, and on any
 * node, feature or target that does not exist. */
nw_value *nw_forest(nw_graph *graph, nw_value *x, const nw_trees *trees);

#endif
