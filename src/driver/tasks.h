/* The work that ends in text and files, which it adds to the request. */
#ifndef NW_DRIVER_TASKS_H
#define NW_DRIVER_TASKS_H

#include "driver/request.h"

void nw_compile(nw_request *asked);
void nw_inspect(nw_request *asked);

#endif
