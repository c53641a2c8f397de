/* Rewrites that make a graph cheaper and keep what it computes. */
#ifndef NW_PASS_PASS_H
#define NW_PASS_PASS_H

#include "graph/graph.h"

typedef struct {
    bool optional_rewrites; /* False under -O0, which only removes dead nodes. */
    bool keeps_layers;      /* For a library of whole layers: makes no chains and no loops. */

    /* Called after each pass that changed the graph. May be NULL. */
    void (*after_pass)(const char *name, const nw_graph *graph, void *state);
    void *state;
} nw_pass_options;

void nw_optimize(nw_graph *graph, const nw_pass_options *options);

#endif
