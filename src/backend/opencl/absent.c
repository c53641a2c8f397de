/* Stands in for device/ where the build found no OpenCL headers. */
#include "backend/opencl/devices.h"
#include "backend/opencl/launch.h"
#include "backend/opencl/session.h"

static _Noreturn void refuse(nw_job *job) {
    nw_fail(job, "this nnweld was built without OpenCL; install opencl-c-headers and a driver, "
                 "such as pocl-opencl-icd, and build it again");
}

nw_opencl_devices nw_opencl_list_devices(nw_job *job) { refuse(job); }

static void require(nw_job *job, const char *choice) {
    (void)choice;
    refuse(job);
}

static void *load(nw_job *job, const nw_program *program, const char *choice) {
    (void)program, (void)choice;
    refuse(job);
}

const nw_device nw_cl_device = {.require = require, .load = load, .copy_params = nw_cl_copy_launch};

nw_action nw_cl_bind(nw_job *job, void *session, const nw_step *step, nw_isa isa) {
    (void)session, (void)step, (void)isa;
    refuse(job);
}
