/* A tensor as the public header shows it. */
#ifndef NW_IMPORT_DESCRIPTION_H
#define NW_IMPORT_DESCRIPTION_H

#include "graph/type.h"
#include "nnweld.h"

/* It points into itself, so it cannot move. */
typedef struct {
    nnweld_tensor tensor;
    int64_t shape[NW_MAX_RANK];
} nw_description;

/* It has no data yet. */
void nw_describe(nw_description *told, const char *name, nw_type type,
                 nw_quantization quantization);

/* Gives it another shape within its capacity. */
void nw_redescribe(nw_description *told, nw_type type);

#endif
