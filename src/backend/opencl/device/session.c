/* Each context has a queue and an arena, and each of its steps a kernel object whose arguments are
 * set once. So a run only enqueues, and threads share nothing that changes. */
#include "backend/opencl/session.h"

#include "backend/opencl/device/memory.h"
#include "backend/opencl/device/workshop.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    const nw_program *program;
    nw_opencl_device device;
    const nw_cl_workshop *workshop;
    nw_cl_place *places; /* By the id of a buffer. */
} loaded_program;

typedef struct {
    const loaded_program *loaded;
    nw_cl_place *places;
    cl_command_queue queue;
    cl_mem status; /* A cl_int, to which kernels add bits of nw_status. */
    char failure[200];
} open_session;

typedef struct {
    open_session *session;
    nw_cl_place place;
    size_t size;
} bound_transfer;

typedef struct {
    open_session *session;
    cl_kernel kernel;
    size_t items, group;
} bound_kernel;

static void release_queue(void *queue) {
    nw_cl.Finish(queue);
    nw_cl.ReleaseCommandQueue(queue);
}

static cl_command_queue new_queue(nw_job *job, const nw_cl_workshop *workshop) {
    cl_int error = CL_SUCCESS;
    cl_command_queue queue =
        nw_cl.CreateCommandQueue(workshop->context, workshop->device, 0, &error);
    nw_cl_check(job, error, "make a queue");
    nw_defer(job, release_queue, queue);
    return queue;
}

static cl_int write_now(cl_command_queue queue, nw_cl_place place, const void *bytes, size_t size) {
    return nw_cl.EnqueueWriteBuffer(queue, place.memory, CL_TRUE, place.offset, size, bytes, 0,
                                    NULL, NULL);
}

static cl_int read_now(cl_command_queue queue, nw_cl_place place, void *bytes, size_t size) {
    return nw_cl.EnqueueReadBuffer(queue, place.memory, CL_TRUE, place.offset, size, bytes, 0, NULL,
                                   NULL);
}

static void require(nw_job *job, const char *choice) { nw_opencl_choose_device(job, choice); }

static void *load(nw_job *job, const nw_program *program, const char *choice) {
    loaded_program *loaded = NW_NEW(job, loaded_program);
    *loaded = (loaded_program){program, nw_opencl_choose_device(job, choice),
                               .places = NW_NEW_ARRAY(job, nw_cl_place, program->buffers.count)};
    size_t needed = program->device_weights_bytes + program->device_arena_bytes;
    if (needed > loaded->device.memory_bytes)
        nw_fail(job,
                "it needs %zu bytes on the OpenCL device, which has %" PRIu64 "; " NW_CL_REMEDY,
                needed, loaded->device.memory_bytes);
    loaded->workshop = nw_cl_workshop_for(job, &loaded->device, program);
    nw_cl_allocate(job, loaded->workshop->context, &loaded->device, program, true, loaded->places);
    cl_command_queue queue = new_queue(job, loaded->workshop);
    NW_FOR_EACH (each, program->buffers) {
        const nw_buffer *buffer = *each;
        nw_cl_place place = loaded->places[buffer->id];
        if (place.memory)
            nw_cl_check(job, write_now(queue, place, buffer->data, buffer->size), "take weights");
    }
    nw_cl_check(job, nw_cl.Finish(queue), "take weights");
    return loaded;
}

static cl_int clear_status(const open_session *session) {
    return write_now(session->queue, (nw_cl_place){session->status, 0}, &(cl_int){NW_DONE},
                     sizeof(cl_int));
}

static void *open_one(nw_job *job, void *argument) {
    const loaded_program *loaded = argument;
    cl_context context = loaded->workshop->context;
    size_t count = (size_t)loaded->program->buffers.count;
    open_session *session = NW_NEW(job, open_session);
    session->loaded = loaded;
    session->places = nw_duplicate(job, loaded->places, count * sizeof(nw_cl_place));
    nw_cl_allocate(job, context, &loaded->device, loaded->program, false, session->places);
    session->status = nw_cl_new_memory(job, context, CL_MEM_READ_WRITE, sizeof(cl_int));
    session->queue = new_queue(job, loaded->workshop);
    nw_cl_check(job, clear_status(session), "write to the device");
    return session;
}

static int status_of(open_session *session, cl_int error) {
    if (error == CL_SUCCESS)
        return NW_DONE;
    snprintf(session->failure, sizeof session->failure,
             "the OpenCL device failed here or in an earlier step: %s (%d); " NW_CL_REMEDY,
             nw_cl_error_name(error), error);
    return NW_DEVICE_FAILED;
}

static int wait_for(void *argument) {
    open_session *session = argument;
    return status_of(session, nw_cl.Finish(session->queue));
}

static const char *failure(void *session) { return ((open_session *)session)->failure; }

const nw_device nw_cl_device = {require, load, open_one, wait_for, failure, nw_cl_copy_launch};

/* It blocks, since the next step on the host may overwrite the source. */
static int transfer(const void *state, const nw_call *call) {
    const bound_transfer *t = state;
    cl_command_queue queue = t->session->queue;
    if (t->size == 0)
        return NW_DONE;
    return status_of(t->session, call->in[0] ? write_now(queue, t->place, call->in[0], t->size)
                                             : read_now(queue, t->place, call->out[0], t->size));
}

static int enqueue(const void *state, const nw_call *call) {
    const bound_kernel *k = state;
    (void)call;
    return status_of(k->session, nw_cl.EnqueueNDRangeKernel(k->session->queue, k->kernel, 1, NULL,
                                                            &k->items, &k->group, 0, NULL, NULL));
}

/* It waits for the kernel, so that an error names the right step. */
static int enqueue_and_ask(const void *state, const nw_call *call) {
    open_session *session = ((const bound_kernel *)state)->session;
    cl_int status = enqueue(state, call);
    if (status != NW_DONE)
        return status;
    cl_int error =
        read_now(session->queue, (nw_cl_place){session->status, 0}, &status, sizeof status);
    if (error == CL_SUCCESS && status != NW_DONE)
        error = clear_status(session);
    return status | status_of(session, error);
}

static nw_cl_place place_of(const open_session *session, const nw_view *view) {
    if (!view->buffer)
        return (nw_cl_place){0};
    nw_cl_place place = session->places[view->buffer->id];
    place.offset += nw_view_start(view);
    return place;
}

static void set_arguments(nw_job *job, const bound_kernel *k, const nw_step *step) {
    const nw_cl_launch *launch = step->params;
    const nw_cl_kernel *info = &nw_cl_kernels[launch->kernel];
    const char *what = "give a kernel its arguments";
    cl_uint n = 0;
    nw_cl_check(job, nw_cl.SetKernelArg(k->kernel, n++, info->params_size, launch->params), what);
    for (int i = NW_OUTPUT; i < info->inputs; i++) {
        nw_cl_place place = place_of(k->session, i == NW_OUTPUT ? &step->output : &step->inputs[i]);
        nw_cl_check(job, nw_cl.SetKernelArg(k->kernel, n++, sizeof(cl_mem), &place.memory), what);
        nw_cl_check(job, nw_cl.SetKernelArg(k->kernel, n++, sizeof(cl_ulong), &place.offset), what);
    }
    if (info->has_status)
        nw_cl_check(job, nw_cl.SetKernelArg(k->kernel, n, sizeof(cl_mem), &k->session->status),
                    what);
}

/* It stays a power of two. */
static size_t group_within_limits(nw_job *job, cl_device_id device, cl_kernel kernel, size_t size) {
    size_t of_kernel = 0, of_axes[16] = {0};
    const char *what = "tell the size of a work-group";
    nw_cl_check(job,
                nw_cl.GetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE,
                                             sizeof of_kernel, &of_kernel, NULL),
                what);
    nw_cl_check(
        job,
        nw_cl.GetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof of_axes, of_axes, NULL),
        what);
    while (size > 1 && (size > of_kernel || size > of_axes[0]))
        size /= 2;
    return size;
}

static void release_kernel(void *kernel) { nw_cl.ReleaseKernel(kernel); }

static nw_action bind_kernel(nw_job *job, open_session *session, const nw_step *step) {
    const nw_cl_workshop *workshop = session->loaded->workshop;
    const nw_cl_style *style = workshop->style;
    const nw_cl_launch *launch = step->params;
    const nw_cl_kernel *info = &nw_cl_kernels[launch->kernel];
    cl_int error = CL_SUCCESS;
    bound_kernel *k = NW_NEW(job, bound_kernel);
    k->session = session;
    k->kernel = nw_cl.CreateKernel(workshop->programs[launch->kernel], info->name, &error);
    nw_cl_check(job, error, "make a kernel");
    nw_defer(job, release_kernel, k->kernel);
    set_arguments(job, k, step);

    const nw_cl_work *work = launch->params;
    bool in_teams = info->sharing == NW_CL_TEAMS;
    size_t pieces = (size_t)nw_divide_up(work->columns, style->width) *
                    (size_t)nw_divide_up(work->rows, style->rows[info->sharing]) *
                    (size_t)work->batches;
    k->group = group_within_limits(job, workshop->device, k->kernel,
                                   (size_t)(in_teams ? style->team : style->group));
    k->items = (in_teams ? pieces : (pieces + k->group - 1) / k->group) * k->group;
    return (nw_action){info->has_status ? enqueue_and_ask : enqueue, k};
}

nw_action nw_cl_bind(nw_job *job, void *session, const nw_step *step, nw_isa isa) {
    (void)isa;
    if (step->kernel != NW_KERNEL_TRANSFER)
        return bind_kernel(job, session, step);
    const nw_view *view = step->output.buffer->space == NW_DEVICE ? &step->output : step->inputs;
    bound_transfer bound = {session, place_of(session, view), nw_view_bytes(view)};
    return (nw_action){transfer, nw_duplicate(job, &bound, sizeof bound)};
}
