/* From a kernel's file to a program for a device, by way of the cache. */
#ifndef NW_BACKEND_OPENCL_DEVICE_BUILD_H
#define NW_BACKEND_OPENCL_DEVICE_BUILD_H

#include "backend/opencl/device/workshop.h"

/* The caller releases it. */
cl_program nw_cl_build(nw_job *job, const nw_cl_workshop *workshop, const nw_opencl_device *device,
                       const nw_cl_kernel *kernel);

#endif
