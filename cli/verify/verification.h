/* What is being verified, and what has been found. */
#ifndef NW_CLI_VERIFY_VERIFICATION_H
#define NW_CLI_VERIFY_VERIFICATION_H

#include "compare.h"
#include "driver/build.h"
#include "driver/request.h"
#include "emit/c/emit.h"

typedef struct {
    nw_job *job;
    nw_request *asked;
    nw_build_options build;
    nw_emit_options emit;
    nw_model model;

    /* By id, the values as they were imported. Their replacements lead into the model's graph. */
    NW_LIST(const nw_value *) imported;

    nw_names compiler, libraries, runner; /* The words of the user's tools. */

    tensors inputs;
    bool is_seeded;
    unsigned seed;
    int runs; /* On the same inputs, one after another. The last one's outputs count. */
    double tolerance;
} verification;

/* The first value that is wrong. */
typedef struct {
    difference found;
    nw_names nodes;     /* The source nodes that may be at fault. */
    NW_LIST(int) steps; /* Their steps. None if the value only drifts, with no step wrong alone. */
    bool is_range;      /* Whether some of those steps could not be seen on their own. */
} divergence;

typedef struct {
    NW_LIST(difference) outputs; /* From the files of --expect, or else from the reference. */
    bool outputs_agree;          /* Whether all of those do. The layers may overrule that. */
    bool agrees, agrees_with_reference;
    const divergence *divergence; /* May be NULL. */
    const char *remark;           /* A sentence on what the layers showed, or NULL. */
} findings;

#endif
