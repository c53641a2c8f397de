/* The functions of OpenCL 1.2 that are used. They come from the loader at run time, so that one
 * binary serves with or without a driver. */
#ifndef NW_BACKEND_OPENCL_DEVICE_API_H
#define NW_BACKEND_OPENCL_DEVICE_API_H

#include "base/job.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define NW_CL_FUNCTIONS(X)                                                                         \
    X(GetPlatformIDs)                                                                              \
    X(GetPlatformInfo)                                                                             \
    X(GetDeviceIDs)                                                                                \
    X(GetDeviceInfo)                                                                               \
    X(CreateContext)                                                                               \
    X(ReleaseContext)                                                                              \
    X(CreateCommandQueue)                                                                          \
    X(ReleaseCommandQueue)                                                                         \
    X(CreateBuffer)                                                                                \
    X(ReleaseMemObject)                                                                            \
    X(CreateProgramWithSource)                                                                     \
    X(CreateProgramWithBinary)                                                                     \
    X(BuildProgram)                                                                                \
    X(GetProgramInfo)                                                                              \
    X(GetProgramBuildInfo)                                                                         \
    X(RetainProgram)                                                                               \
    X(ReleaseProgram)                                                                              \
    X(CreateKernel)                                                                                \
    X(GetKernelWorkGroupInfo)                                                                      \
    X(SetKernelArg)                                                                                \
    X(ReleaseKernel)                                                                               \
    X(EnqueueReadBuffer)                                                                           \
    X(EnqueueWriteBuffer)                                                                          \
    X(EnqueueNDRangeKernel)                                                                        \
    X(Finish)

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a field.
#define NW_CL_FIELD(name) __typeof__(cl##name) *name;
typedef struct {
    NW_CL_FUNCTIONS(NW_CL_FIELD)
} nw_cl_functions;

/* Ready once nw_cl_load_api() has returned true. */
extern nw_cl_functions nw_cl;

/* False if the loader is not installed. */
bool nw_cl_load_api(void);

#define NW_CL_REMEDY "choose another device with --device, or use --backend cpu"

/* Such as "CL_OUT_OF_RESOURCES". */
const char *nw_cl_error_name(cl_int error);

/* Unless it is CL_SUCCESS, fails with "OpenCL cannot `what`" and the cause. */
void nw_cl_check(nw_job *job, cl_int error, const char *what);

#endif
