#include "backend/opencl/device/api.h"

#include "base/os.h"

#include <pthread.h>

nw_cl_functions nw_cl;
static bool is_loaded;

/* An OpenCL that is in the process already comes first, as it would in a linked program. That is
 * how tools such as Oclgrind step in. */
static void load(void) {
    void *loader = nw_os_open_library(NULL);
    if (!loader || !nw_os_find_function(loader, "clGetPlatformIDs"))
        loader = nw_os_open_library("libOpenCL.so.1");
    int missing = 0;
    if (!loader)
        return;
#define FIND(name)                                                                                 \
    nw_cl.name = (__typeof__(nw_cl.name))nw_os_find_function(loader, "cl" #name);                  \
    missing += !nw_cl.name;
    NW_CL_FUNCTIONS(FIND)
    is_loaded = missing == 0;
}

bool nw_cl_load_api(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded;
}

#define NAMED(error) [-(error)] = #error

const char *nw_cl_error_name(cl_int error) {
    static const char *const names[] = {
        NAMED(CL_DEVICE_NOT_AVAILABLE),
        NAMED(CL_COMPILER_NOT_AVAILABLE),
        NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
        NAMED(CL_OUT_OF_RESOURCES),
        NAMED(CL_OUT_OF_HOST_MEMORY),
        NAMED(CL_BUILD_PROGRAM_FAILURE),
        NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        NAMED(CL_INVALID_VALUE),
        NAMED(CL_INVALID_COMMAND_QUEUE),
        NAMED(CL_INVALID_BUILD_OPTIONS),
        NAMED(CL_INVALID_KERNEL_NAME),
        NAMED(CL_INVALID_ARG_SIZE),
        NAMED(CL_INVALID_WORK_GROUP_SIZE),
        NAMED(CL_INVALID_BUFFER_SIZE),
    };
    bool is_named = error < 0 && error > -NW_COUNT_OF(names) && names[-error];
    return is_named ? names[-error] : "an error";
}

void nw_cl_check(nw_job *job, cl_int error, const char *what) {
    if (error != CL_SUCCESS)
        nw_fail(job, "OpenCL cannot %s: %s (%d); " NW_CL_REMEDY, what, nw_cl_error_name(error),
                error);
}
