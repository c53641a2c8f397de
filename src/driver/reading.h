/* From the text of the options that every model takes to what they mean. */
#ifndef NW_DRIVER_READING_H
#define NW_DRIVER_READING_H

#include "driver/build.h"
#include "driver/request.h"

/* Also reads the files of the inputs and constants. */
nw_build_options nw_read_build_options(nw_request *asked);

int nw_read_most_plans(nw_request *asked);

#endif
