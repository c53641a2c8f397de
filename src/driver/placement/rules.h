/* --place: the user's choice of a back end for an operator type or a node. */
#ifndef NW_DRIVER_PLACEMENT_RULES_H
#define NW_DRIVER_PLACEMENT_RULES_H

#include "program/backend.h"

typedef struct {
    const char *subject; /* An operator type or a node's name, as the file spells it. */
    const nw_backend *backend;
} nw_place_rule;

typedef NW_LIST(nw_place_rule) nw_place_rules;

/* Changes the wishes, which go by the id of a node's output. A rule that names a node beats one for
 * its type, and else the later wins. It fails on a rule that meets no node. */
void nw_apply_place_rules(const nw_graph *graph, nw_place_rules rules, const nw_backend **wishes);

#endif
