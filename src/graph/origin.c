#include "graph/origin.h"

#include <stdlib.h>

enum { LONG_JOINS = 256 };

/* Joins share their halves, so that a long run of fusions stays linear. */
struct nw_origin {
    nw_source_node source; /* It has no name in a join. */
    int position;
    int joins; /* Under it, with those that are shared counted again, and up to LONG_JOINS. */
    nw_origin *halves[2];
    bool visited;
};

nw_origin *nw_origin_new(nw_job *job, const char *name, const char *type, int position) {
    nw_origin *origin = NW_NEW(job, nw_origin);
    *origin = (nw_origin){.source = {name, type}, .position = position};
    return origin;
}

nw_origin *nw_origin_join(nw_job *job, nw_origin *a, nw_origin *b) {
    if (!a || !b || a == b)
        return a ? a : b;
    nw_origin *join = NW_NEW(job, nw_origin);
    int joins = 1 + a->joins + b->joins;
    *join = (nw_origin){.joins = joins < LONG_JOINS ? joins : LONG_JOINS, .halves = {a, b}};
    return join;
}

bool nw_origin_is_long(const nw_origin *origin) { return origin && origin->joins == LONG_JOINS; }

static int by_position(const void *a, const void *b) {
    return (*(nw_origin *const *)a)->position - (*(nw_origin *const *)b)->position;
}

nw_source_nodes nw_origin_sources(nw_job *job, nw_origin *origin) {
    nw_source_nodes sources = {0};
    if (!origin)
        return sources;
    NW_LIST(nw_origin *) reached = {0};
    NW_PUSH(job, reached, origin);
    for (int i = 0; i < reached.count; i++) {
        for (int side = 0; side < 2; side++) {
            nw_origin *half = reached.items[i]->halves[side];
            if (half && !half->visited) {
                half->visited = true;
                NW_PUSH(job, reached, half);
            }
        }
    }
    qsort(reached.items, (size_t)reached.count, sizeof(nw_origin *), by_position);
    NW_FOR_EACH (part, reached) {
        (*part)->visited = false;
        if ((*part)->source.name)
            NW_PUSH(job, sources, (*part)->source);
    }
    return sources;
}

nw_names nw_origin_names(nw_job *job, nw_origin *origin) {
    nw_names names = {0};
    nw_source_nodes sources = nw_origin_sources(job, origin);
    NW_FOR_EACH (source, sources)
        NW_PUSH(job, names, source->name);
    return names;
}
