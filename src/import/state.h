/* --state, for every format. */
#ifndef NW_IMPORT_STATE_H
#define NW_IMPORT_STATE_H

#include "import/import.h"

/* Turns each pair of ports into state. The importer has checked their names. */
void nw_tie_states(nw_graph *graph, const nw_import_options *options);

#endif
