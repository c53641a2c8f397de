#include "device.h"

#include "backend/opencl/devices.h"
#include "execute.h"
#include "lower/lower.h"
#include "plan/check.h"
#include "plan/plan.h"
#include "plan/schedule.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static void list_devices(nw_job *job, void *unused) {
    (void)unused;
    nw_opencl_list_devices(job);
}

void require_device(void) {
    const char *ci = getenv("CI");
    nw_job job = {0};
    bool found = nw_job_try(&job, list_devices, NULL);
    nw_job_release(&job);
    if (!found && ci && strcmp(ci, "true") == 0)
        fail_msg("%s", job.error);
    if (!found)
        skip();
}

nw_program *device_program(nw_graph *graph, const nw_backend *const *wishes) {
    nw_lower_options options = {next_runnable_target(NULL), &nw_backend_opencl, random_int(1, 2),
                                .fallback = &nw_backend_cpu, .wishes = wishes};
    nw_program *program = nw_lower(graph, &options);
    nw_schedule(graph->job, program);
    nw_plan(graph->job, program);
    nw_check_plan(graph->job, program);
    return program;
}
