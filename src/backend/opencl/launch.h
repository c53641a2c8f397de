/* The kernels, and the steps that launch them. Nothing here depends on the device. */
#ifndef NW_BACKEND_OPENCL_LAUNCH_H
#define NW_BACKEND_OPENCL_LAUNCH_H

#include "backend/opencl/kernels/params.h"
#include "lower/method.h"

typedef enum {
    NW_CL_CHAIN,
    NW_CL_MAP,
    NW_CL_PACK,
    NW_CL_PRODUCT,
    NW_CL_DEPTHWISE,
    NW_CL_POOL,
    NW_CL_REDUCE,
    NW_CL_SOFTMAX,
    NW_CL_NORM,
    NW_CL_RESIZE,
    NW_CL_PAD,
    NW_CL_GATHER,
    NW_CL_KERNEL_COUNT
} nw_cl_kernel_id;

/* How work-items share the output. */
typedef enum {
    NW_CL_VECTORS, /* A vector each. */
    NW_CL_TEAMS,   /* A vector for each work-group. */
    NW_CL_STRIPS,  /* A few rows of vectors each. */
    NW_CL_TILES,   /* As many as the registers hold. */
    NW_CL_SHARING_COUNT
} nw_cl_sharing;

/* Its arguments are its parameters, its output, its inputs, and perhaps a status. */
typedef struct {
    const char *name; /* Of its function, and of its file in kernels/. */
    size_t params_size;
    int inputs;
    nw_cl_sharing sharing;
    bool has_status;
} nw_cl_kernel;

extern const nw_cl_kernel nw_cl_kernels[NW_CL_KERNEL_COUNT];

/* What a step's `params` points at. */
typedef struct {
    nw_cl_kernel_id kernel;
    const void *params;
} nw_cl_launch;

const void *nw_cl_copy_launch(nw_job *job, const void *launch);

/* Copies the parameters. */
nw_step *nw_cl_add_step(nw_lowering *lowering, nw_cl_kernel_id kernel, const void *params,
                        const nw_operands *operands);

#endif
