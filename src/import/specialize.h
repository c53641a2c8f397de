/* Building what may turn out to need the values of inputs. */
#ifndef NW_IMPORT_SPECIALIZE_H
#define NW_IMPORT_SPECIALIZE_H

#include "import/import.h"

typedef void nw_builder(nw_graph *graph, void *context);

/* Fails with the cause, and with the --const that would make the values constants. Some of them may
 * be NULL. */
_Noreturn void nw_ask_for_constants(nw_graph *graph, nw_value *const *values, int count,
                                    const char *cause);

/* Builds a new graph. Whenever that asks for inputs that are fed, they become constants, and it
 * starts again. */
nw_graph *nw_specialize(nw_job *job, nw_import_options *options, nw_builder *build, void *context);

/* False if the builder fails. Its nodes are then gone, and the job's error says why. */
bool nw_try_to_build(nw_graph *graph, nw_builder *build, void *context);

#endif
