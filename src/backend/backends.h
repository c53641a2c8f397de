/* The back ends. */
#ifndef NW_BACKEND_BACKENDS_H
#define NW_BACKEND_BACKENDS_H

#include "program/backend.h"

extern const nw_backend nw_backend_cpu, nw_backend_ref, nw_backend_opencl, nw_backend_acl;

/* Those that run in this process, the default first. NULL ends the list. */
extern const nw_backend *const nw_backends[];

/* NULL for an unknown name. */
const nw_backend *nw_backend_named(const char *name);

#endif
