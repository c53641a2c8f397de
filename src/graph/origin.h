/* Which nodes of the source file a node computes. NULL stands for none. */
#ifndef NW_GRAPH_ORIGIN_H
#define NW_GRAPH_ORIGIN_H

#include "base/list.h"

typedef struct nw_origin nw_origin;

/* As the file spells them. */
typedef struct {
    const char *name, *type;
} nw_source_node;

typedef NW_LIST(nw_source_node) nw_source_nodes;

/* `position` is the node's place in the file. */
nw_origin *nw_origin_new(nw_job *job, const char *name, const char *type, int position);
nw_origin *nw_origin_join(nw_job *job, nw_origin *a, nw_origin *b);

/* Whether hundreds of joins have made it. */
bool nw_origin_is_long(const nw_origin *origin);

/* Each once, in the order of the file. */
nw_source_nodes nw_origin_sources(nw_job *job, nw_origin *origin);
nw_names nw_origin_names(nw_job *job, nw_origin *origin);

#endif
