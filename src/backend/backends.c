#include "backend/backends.h"

#include <string.h>

const nw_backend *const nw_backends[] = {&nw_backend_cpu, &nw_backend_ref, &nw_backend_opencl,
                                         NULL};

const nw_backend *nw_backend_named(const char *name) {
    const nw_backend *const *backend = nw_backends;
    while (*backend && strcmp((*backend)->name, name) != 0)
        backend++;
    return *backend;
}
