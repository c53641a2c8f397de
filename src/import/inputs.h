/* A model's inputs as its file declares them, met with the user's options. */
#ifndef NW_IMPORT_INPUTS_H
#define NW_IMPORT_INPUTS_H

#include "import/declared.h"

/* Settles every shape, and returns a value for each input: one of the graph, or a constant. */
nw_value **nw_add_declared_inputs(nw_graph *graph, nw_declared_list inputs,
                                  nw_import_options *options);

/* Once the inputs that may be quantized have their quantization: converts what was
 * given for them. */
void nw_quantize_late_feeds(const nw_graph *graph, nw_import_options *options);

#endif
