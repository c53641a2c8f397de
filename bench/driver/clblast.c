/* clblast ROUNDS MODEL...
 *
 * Times the OpenCL matmul beside CLBlast's SGEMM, in turns on the default device, for each shape of
 * product in the models. A line is the model's number, M, N, K, how often it occurs, and the least
 * seconds of: ours with constant weights, ours packing them on every call, and CLBlast. */
#include "backend/backends.h"
#include "backend/opencl/device/memory.h"
#include "backend/opencl/device/workshop.h"
#include "base/os.h"
#include "driver/build.h"
#include "plan/plan.h"
#include "runtime/context.h"
#include "turns.h"

#include <clblast_c.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CONSTANT, PACKING, CLBLAST, CONTESTANTS };

typedef struct {
    int m, n, k, count;
} product;

typedef NW_LIST(product) products;

typedef struct {
    int rounds;
    nw_opencl_device device;
    cl_context context;
    cl_command_queue queue;
    product shape;
    double seconds[CONTESTANTS];
} contest;

typedef struct {
    const nw_program *program;
    nw_context *context;
    double seconds;
} ours;

static nw_lower_options on_device(void) {
    return (nw_lower_options){nw_target_named("native"), &nw_backend_opencl, .threads = 1,
                              .fallback = &nw_backend_cpu};
}

static void add_product(nw_job *job, products *found, product shape) {
    NW_FOR_EACH (known, *found) {
        if (known->m == shape.m && known->n == shape.n && known->k == shape.k) {
            known->count += shape.count;
            return;
        }
    }
    NW_PUSH(job, *found, shape);
}

/* A convolution counts as the product of its patches and its filters. */
static products products_of(nw_job *job, const nw_program *program) {
    products found = {0};
    NW_FOR_EACH (step, program->steps) {
        const nw_cl_launch *launch = step->params;
        if (step->kernel != NW_KERNEL_FOREIGN || launch->kernel != NW_CL_PRODUCT)
            continue;
        const nw_cl_product_params *p = launch->params;
        add_product(job, &found,
                    (product){p->work.rows, p->work.columns,
                              p->depth * p->window.y.taps * p->window.x.taps, p->work.batches});
    }
    return found;
}

static nw_tensor matrix(nw_job *job, int rows, int columns) {
    float *elements = NW_NEW_ARRAY(job, float, (size_t)rows *(size_t)columns);
    for (unsigned i = 0; i < (unsigned)(rows * columns); i++)
        elements[i] = (float)(i * 2654435761U >> 24) / 128 - 1;
    return (nw_tensor){{NW_F32, NW_SHAPE(rows, columns)}, elements};
}

/* Transfers are timed for neither side. */
static void add_span(void *state, const nw_span *span) {
    ours *o = state;
    if (o->program->steps.items[span->step].kernel == NW_KERNEL_FOREIGN)
        o->seconds += span->end - span->begin;
}

static ours *prepare(nw_job *job, const nw_tensor *operands, bool constant) {
    nw_graph *graph = nw_graph_new(job);
    nw_value *a = nw_graph_add_input(graph, "a", operands[0].type);
    nw_value *b = constant ? nw_constant(graph, operands[1].type, operands[1].data)
                           : nw_graph_add_input(graph, "b", operands[1].type);
    nw_graph_add_output(graph, "c", nw_matmul(graph, a, b));
    nw_lower_options options = on_device();
    nw_program *program = nw_lower(graph, &options);
    nw_plan(job, program);
    ours *o = NW_NEW(job, ours);
    *o = (ours){program, nw_context_new(job, nw_executable_new(job, program, NULL)), 0};
    for (int i = 0; i < program->inputs.count; i++)
        memcpy(nw_context_input(o->context, i), operands[i].data, nw_type_bytes(&operands[i].type));
    nw_context_watch(o->context, add_span, o);
    return o;
}

static double time_ours(nw_job *job, ours *o) {
    int step = 0;
    o->seconds = 0;
    if (nw_context_run(o->context, &step) != NW_DONE)
        nw_fail(job, "our matmul failed");
    return o->seconds;
}

static double time_clblast(nw_job *job, contest *c, const cl_mem *matrices) {
    size_t m = (size_t)c->shape.m, n = (size_t)c->shape.n, k = (size_t)c->shape.k;
    double start = nw_os_seconds();
    nw_cl_check(job,
                CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, m, n, k,
                             1, matrices[0], 0, k, matrices[1], 0, n, 0, matrices[2], 0, n,
                             &c->queue, NULL),
                "start CLBlast");
    nw_cl_check(job, nw_cl.Finish(c->queue), "finish CLBlast");
    return nw_os_seconds() - start;
}

static void compare(nw_job *job, const ours *o, const float *theirs) {
    nw_tensor output = nw_context_output(o->context, 0);
    const float *got = output.data;
    int count = nw_shape_count(&output.type.shape);
    float largest = 0;
    for (int i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(theirs[i]));
    for (int i = 0; i < count; i++)
        if (!(fabsf(got[i] - theirs[i]) <= 1e-4F * largest))
            nw_fail(job, "element %d is %g, but CLBlast has %g", i, got[i], theirs[i]);
}

static void hold_contest(nw_job *job, void *argument) {
    contest *c = argument;
    product s = c->shape;
    nw_tensor operands[] = {matrix(job, s.m, s.k), matrix(job, s.k, s.n), matrix(job, s.m, s.n)};
    ours *constant = prepare(job, operands, true), *packing = prepare(job, operands, false);
    cl_mem matrices[3];
    size_t bytes = 0;
    for (int i = 0; i < 3; i++) {
        bytes = nw_type_bytes(&operands[i].type);
        matrices[i] = nw_cl_new_memory(job, c->context, CL_MEM_READ_WRITE, bytes);
        nw_cl_check(job,
                    nw_cl.EnqueueWriteBuffer(c->queue, matrices[i], CL_TRUE, 0, bytes,
                                             operands[i].data, 0, NULL, NULL),
                    "write a matrix");
    }
    double *least = c->seconds;
    least[CONSTANT] = least[PACKING] = least[CLBLAST] = INFINITY;
    for (int round = 0; round < c->rounds; round++) {
        least[CONSTANT] = fmin(least[CONSTANT], time_ours(job, constant));
        least[PACKING] = fmin(least[PACKING], time_ours(job, packing));
        least[CLBLAST] = fmin(least[CLBLAST], time_clblast(job, c, matrices));
    }
    float *theirs = nw_allocate(job, 1, bytes);
    nw_cl_check(
        job,
        nw_cl.EnqueueReadBuffer(c->queue, matrices[2], CL_TRUE, 0, bytes, theirs, 0, NULL, NULL),
        "read a matrix");
    compare(job, constant, theirs);
    compare(job, packing, theirs);
}

static void time_shape(contest *c, int model) {
    nw_job job = {0};
    if (!nw_job_try(&job, hold_contest, c))
        bench_fail("clblast", job.error);
    nw_job_release(&job);
    printf("%d %d %d %d %d", model, c->shape.m, c->shape.n, c->shape.k, c->shape.count);
    for (int i = 0; i < CONTESTANTS; i++)
        printf(" %.9g", c->seconds[i]);
    printf("\n");
}

static void time_models(nw_job *job, void *argument) {
    char **words = argument;
    contest c = {(int)strtol(words[1], NULL, 10), .device = nw_opencl_choose_device(job, NULL)};
    c.context = nw_cl_workshop_for(job, &c.device, &(nw_program){0})->context;
    cl_int error = CL_SUCCESS;
    c.queue = nw_cl.CreateCommandQueue(c.context, c.device.id, 0, &error);
    nw_cl_check(job, error, "make a queue");
    printf("%s, %s %s, %u compute units\n", c.device.name, c.device.platform, c.device.driver,
           c.device.compute_units);
    for (int model = 0; words[2 + model]; model++) {
        nw_build_options options = {.import.path = words[2 + model],
                                    .passes.optional_rewrites = true,
                                    .lower = on_device()};
        products found = products_of(job, nw_build(job, &options).program);
        NW_FOR_EACH (shape, found) {
            c.shape = *shape;
            time_shape(&c, model);
        }
    }
}

int main(int count, char **words) {
    static nw_job job;
    if (count < 3)
        bench_fail("usage", "clblast ROUNDS MODEL...");
    if (!nw_job_try(&job, time_models, words))
        bench_fail("clblast", job.error);
    return 0;
}
