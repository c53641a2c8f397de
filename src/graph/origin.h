/* Which nodes of the source file a node computes. NULL stands for none. */
#ifndef NW_GRAPH_ORIGIN_H
#define NW_GRAPH_ORIGIN_H

#include "base/list.h"

typedef struct nw_origin nw_origin;

/* `position` is the node's place in the file. */
nw_origin *nw_origin_new(nw_job *job, const char *name, int position);
nw_origin *nw_origin_join(nw_job *job, nw_origin *a, nw_origin *b);

/* Each name once, in the order of the file, and as the file spells it. */
nw_names nw_origin_names(nw_job *job, nw_origin *origin);

#endif
