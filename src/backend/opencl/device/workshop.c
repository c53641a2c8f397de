#include "backend/opencl/device/workshop.h"

#include "backend/opencl/device/build.h"
#include "base/text.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A processor wants a tile that fills its vector registers, and a GPU many small neighbours. */
static const nw_cl_style styles[] = {
    {"cpu", .width = 16, .band = 16, .team = 1, .rows = {1, 1, 4, 6}, .group = 16},
    {"gpu", .width = 4, .band = 1, .team = 64, .rows = {1, 1, 4, 8}, .group = 64},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static nw_cl_workshop *workshops;

typedef struct {
    const nw_opencl_device *device;
    const nw_program *program;
    nw_cl_workshop *workshop;
} visit;

static const nw_cl_style *style_for(nw_job *job, const nw_opencl_device *device) {
    const char *name = getenv("NNWELD_OPENCL_STYLE");
    if (!name || !*name)
        name = strcmp(device->kind, "CPU") == 0 ? "cpu" : "gpu";
    for (int i = 0; i < NW_COUNT_OF(styles); i++)
        if (strcmp(styles[i].name, name) == 0)
            return &styles[i];
    nw_fail(job, "NNWELD_OPENCL_STYLE is '%s'; set it to cpu or gpu", nw_printable(job, name));
}

static void close_down(nw_cl_workshop *workshop) {
    nw_cl_workshop **link = &workshops;
    while (*link != workshop)
        link = &(*link)->next;
    *link = workshop->next;
    for (int i = 0; i < NW_CL_KERNEL_COUNT; i++)
        if (workshop->programs[i])
            nw_cl.ReleaseProgram(workshop->programs[i]);
    if (workshop->context)
        nw_cl.ReleaseContext(workshop->context);
    free(workshop);
}

static void leave(void *argument) {
    const visit *v = argument;
    pthread_mutex_lock(&lock);
    if (v->workshop && --v->workshop->users == 0)
        close_down(v->workshop);
    pthread_mutex_unlock(&lock);
}

static nw_cl_workshop *find_or_add(nw_job *job, cl_device_id device, const nw_cl_style *style) {
    for (nw_cl_workshop *workshop = workshops; workshop; workshop = workshop->next)
        if (workshop->device == device && workshop->style == style)
            return workshop;
    nw_cl_workshop *added = nw_allocate_lasting(job, sizeof *added);
    *added = (nw_cl_workshop){device, style, .next = workshops};
    return workshops = added;
}

static void enter(nw_job *job, void *argument) {
    visit *v = argument;
    nw_cl_workshop *workshop = find_or_add(job, v->device->id, style_for(job, v->device));
    v->workshop = workshop;
    workshop->users++;
    cl_int error = CL_SUCCESS;
    if (!workshop->context)
        workshop->context = nw_cl.CreateContext(NULL, 1, &workshop->device, NULL, NULL, &error);
    nw_cl_check(job, error, "open the device");
    NW_FOR_EACH (step, v->program->steps) {
        const nw_cl_launch *launch = step->params;
        if (step->kernel == NW_KERNEL_FOREIGN && step->backend->device &&
            !workshop->programs[launch->kernel])
            workshop->programs[launch->kernel] =
                nw_cl_build(job, workshop, v->device, &nw_cl_kernels[launch->kernel]);
    }
}

const nw_cl_workshop *nw_cl_workshop_for(nw_job *job, const nw_opencl_device *device,
                                         const nw_program *program) {
    visit *v = nw_duplicate(job, &(visit){device, program, NULL}, sizeof *v);
    nw_defer(job, leave, v);
    pthread_mutex_lock(&lock);
    bool entered = nw_job_try(job, enter, v);
    pthread_mutex_unlock(&lock);
    if (!entered)
        nw_fail_again(job);
    return v->workshop;
}
