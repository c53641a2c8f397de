/* Which outputs a model gets, from its own and the user's options. */
#ifndef NW_IMPORT_OUTPUTS_H
#define NW_IMPORT_OUTPUTS_H

#include "import/declared.h"

/* Gives a notice if the output is not what the file declares. */
void nw_check_declared_output(nw_job *job, const nw_declared *declared, const nw_type *type);

/* Those that --output names, or else the model's own, and then those of --state. `tensors` are all
 * that the model has. */
nw_names nw_chosen_outputs(nw_job *job, const nw_import_options *options, nw_names own,
                           nw_names tensors);

/* Once they are chosen: adds what the file declares of an output to the outline, if it is there. */
void nw_outline_output(nw_outline *outline, const nw_declared *declared);

#endif
