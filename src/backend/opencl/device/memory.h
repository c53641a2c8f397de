/* A program's planned buffers in the device's memory. */
#ifndef NW_BACKEND_OPENCL_DEVICE_MEMORY_H
#define NW_BACKEND_OPENCL_DEVICE_MEMORY_H

#include "backend/opencl/device/api.h"
#include "backend/opencl/devices.h"
#include "program/program.h"

/* Kernels take both, so no sub-buffer is needed, nor the alignment that a device asks of one. */
typedef struct {
    cl_mem memory;
    cl_ulong offset;
} nw_cl_place;

/* Allocates the weights, or else an arena, and sets the places of their buffers, by id. */
void nw_cl_allocate(nw_job *job, cl_context context, const nw_opencl_device *device,
                    const nw_program *program, bool weights, nw_cl_place *places);

cl_mem nw_cl_new_memory(nw_job *job, cl_context context, cl_mem_flags flags, size_t size);

#endif
