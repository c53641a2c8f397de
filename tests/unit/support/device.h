/* For tests on the OpenCL device. */
#ifndef NW_TESTS_DEVICE_H
#define NW_TESTS_DEVICE_H

#include "program/program.h"

/* Skips the test if there is no device, but in CI fails it. */
void require_device(void);

/* Planned and checked. `wishes` may be NULL, and then all that can goes to the device. */
nw_program *device_program(nw_graph *graph, const nw_backend *const *wishes);

#endif
