/* Runs a graph on `ref` beside the values that were seen in a program, to where the two part. */
#ifndef NW_CLI_VERIFY_FOLLOW_H
#define NW_CLI_VERIFY_FOLLOW_H

#include "harness.h"

/* Where `ref` goes on from the value that was seen, once that has agreed with its own. */
typedef enum {
    AT_EVERY_VALUE, /* So each node is judged alone. */
    AT_DECISIONS    /* Only where reals are rounded, compared or ranked. Errors add up between. */
} adoption;

typedef struct {
    const nw_node *node; /* The first whose value does not agree, or NULL. */
    difference found;
    tensors outputs;
    bool *compared; /* By the id of a value. */
} parting;

/* `seen` is by the id of a value. */
parting follow(const verification *self, nw_graph *graph, const turns *seen, adoption adopts);

/* By the id of a value: the step that writes all of it, or NULL if no one step does. */
const nw_step **whole_steps(const nw_graph *graph, const nw_program *program);

/* A dense copy. `start` is where the layout's first element lies. */
void *gathered(nw_job *job, const void *start, nw_dtype dtype, const nw_layout *layout);

#endif
