/* The OpenCL devices of this machine. */
#ifndef NW_BACKEND_OPENCL_DEVICES_H
#define NW_BACKEND_OPENCL_DEVICES_H

#include "base/list.h"

#include <stdint.h>

typedef struct {
    const char *name, *platform, *driver;
    const char *kind; /* "GPU", "CPU" or "other". */
    unsigned compute_units;
    uint64_t memory_bytes, most_allocation_bytes;
    void *id; /* Its cl_device_id. */
} nw_opencl_device;

typedef NW_LIST(nw_opencl_device) nw_opencl_devices;

/* GPUs first, so that the first is the default. With none, it fails and says what to install. */
nw_opencl_devices nw_opencl_list_devices(nw_job *job);

/* By its number in that list, or by a part of its name or its platform's. NULL is the default. */
nw_opencl_device nw_opencl_choose_device(nw_job *job, const char *choice);

#endif
