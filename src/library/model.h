/* A model is the way to import it again, and the plans that it has for the shapes seen lately. */
#ifndef NW_LIBRARY_MODEL_H
#define NW_LIBRARY_MODEL_H

#include "nnweld.h"
#include "runtime/executable.h"

/* A plan holds its model too. */
typedef struct nw_model_plan {
    nw_job job;
    nnweld_model *model;
    const char *shapes; /* The options that it was made for. */
    const nw_executable *executable;
    const void **inputs; /* Their first values, each of which may be NULL. */

    /* Under the model's lock. */
    int users;
    struct nw_model_plan *older;
} nw_model_plan;

/* The one that it was loaded with. */
nw_model_plan *nw_take_first_plan(nnweld_model *model);

/* Replaces a plan by one for the options of nnweld_reshape(), which it takes unless it is the same.
 */
nnweld_status nw_take_plan(nnweld_model *model, const char *const *options, nw_model_plan **plan);

void nw_return_plan(nw_model_plan *plan);

#endif
