/* From the options that every command takes to a planned program. */
#ifndef NW_CLI_MODEL_H
#define NW_CLI_MODEL_H

#include "driver/build.h"
#include "request.h"

/* Also reads the files of the inputs and constants. */
nw_build_options read_build_options(request *asked);

nw_model build_model(request *asked);

#endif
