/* Running steps on the device. device/ defines these, or absent.c in a build without OpenCL. */
#ifndef NW_BACKEND_OPENCL_SESSION_H
#define NW_BACKEND_OPENCL_SESSION_H

#include "program/program.h"

extern const nw_device nw_cl_device;

nw_action nw_cl_bind(nw_job *job, void *session, const nw_step *step, nw_isa isa);

#endif
