/* The rule that --depfile writes, in the part of Make's syntax that Ninja and CMake read too. */
#ifndef NW_DRIVER_DEPFILE_H
#define NW_DRIVER_DEPFILE_H

#include "base/shelf.h"
#include "driver/request.h"

void nw_write_depfile(nw_request *asked, const char *product, nw_file_log sources);

#endif
