/* A device's context and its built kernels. All the models on that device share one. */
#ifndef NW_BACKEND_OPENCL_DEVICE_WORKSHOP_H
#define NW_BACKEND_OPENCL_DEVICE_WORKSHOP_H

#include "backend/opencl/device/api.h"
#include "backend/opencl/devices.h"
#include "backend/opencl/launch.h"

/* How work is cut for a kind of device. kernels/common.cl says what the numbers mean. */
typedef struct {
    const char *name;
    int width, band, team;
    int rows[NW_CL_SHARING_COUNT];
    int group; /* The work-items of a work-group, where they are no team. */
} nw_cl_style;

typedef struct nw_cl_workshop {
    cl_device_id device;
    const nw_cl_style *style;
    cl_context context;
    cl_program programs[NW_CL_KERNEL_COUNT];
    int users;
    struct nw_cl_workshop *next;
} nw_cl_workshop;

/* With the kernels of the program's steps. It lasts at least as long as the job. */
const nw_cl_workshop *nw_cl_workshop_for(nw_job *job, const nw_opencl_device *device,
                                         const nw_program *program);

#endif
