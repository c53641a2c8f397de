#include "library/context.h"

#include "driver/timing.h"
#include "import/description.h"
#include "library/call.h"
#include "library/model.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    nw_description told;
    const nw_view *view;
    void *bound; /* The caller's buffer, or NULL. */
    void *used;  /* What the kernels read or write. */
} port;

/* A context while it has one plan. */
typedef struct {
    nw_job job;
    nw_model_plan *plan;
    const nw_program *program;
    nw_context *runtime;
    port *inputs, *outputs;  /* One array, with the inputs first. */
    const port **by_address; /* All of them, as the last check left them. */
    bool has_new_bindings;
    int failed_step, failure;
} instance;

struct nnweld_context {
    instance *now;
};

static void place_port(instance *self, port *each) {
    each->used = nw_context_place(self->runtime, each->view, each->bound);
    each->told.tensor.data = each->bound ? each->bound : each->used;
}

static void describe_port(instance *self, port *each, const nw_program_port *source) {
    nw_describe(&each->told, source->name, nw_view_type(&source->view), source->quantization);
    each->view = &source->view;
    place_port(self, each);
}

static void open_instance(nw_job *job, void *argument) {
    instance *self = argument;
    const nw_program *program = self->program = self->plan->executable->program;
    job->file = self->plan->job.file;
    self->runtime = nw_context_new(job, self->plan->executable);
    int count = program->inputs.count + program->outputs.count;
    self->inputs = NW_NEW_ARRAY(job, port, count);
    self->outputs = self->inputs + program->inputs.count;
    self->by_address = NW_NEW_ARRAY(job, const port *, count);
    for (int i = 0; i < count; i++)
        self->by_address[i] = &self->inputs[i];
    for (int i = 0; i < program->inputs.count; i++) {
        describe_port(self, &self->inputs[i], &program->inputs.items[i]);
        if (self->plan->inputs[i])
            memcpy(self->inputs[i].used, self->plan->inputs[i], self->inputs[i].told.tensor.bytes);
    }
    for (int i = 0; i < program->outputs.count; i++)
        describe_port(self, &self->outputs[i], &program->outputs.items[i]);
}

static void free_instance(instance *self) {
    if (!self)
        return;
    nw_job_release(&self->job);
    nw_return_plan(self->plan);
    free(self);
}

/* It answers for the plan, even if it fails. */
static nnweld_status adopt_plan(nnweld_context *context, nw_model_plan *plan) {
    instance *next = calloc(1, sizeof *next);
    if (!next) {
        nw_return_plan(plan);
        return NW_NO_MEMORY();
    }
    next->plan = plan;
    nnweld_status status = nw_attempt(&next->job, open_instance, next);
    free_instance(status == NNWELD_OK ? context->now : next);
    if (status == NNWELD_OK)
        context->now = next;
    return status;
}

nnweld_status nnweld_context_new(nnweld_model *model, nnweld_context **context) {
    NW_REQUIRE(context);
    *context = NULL;
    NW_REQUIRE(model);
    nnweld_context *made = calloc(1, sizeof *made);
    nnweld_status status = made ? adopt_plan(made, nw_take_first_plan(model)) : NW_NO_MEMORY();
    if (status == NNWELD_OK)
        *context = made;
    else
        free(made);
    return status;
}

void nnweld_context_free(nnweld_context *context) {
    if (context)
        free_instance(context->now);
    free(context);
}

nnweld_status nnweld_reshape(nnweld_context *context, const char *const *options) {
    NW_REQUIRE(context);
    nw_model_plan *plan = context->now->plan;
    nnweld_status status = nw_take_plan(plan->model, options, &plan);
    return status != NNWELD_OK || plan == context->now->plan ? status : adopt_plan(context, plan);
}

int nnweld_input_count(const nnweld_context *context) {
    return context->now->program->inputs.count;
}

int nnweld_output_count(const nnweld_context *context) {
    return context->now->program->outputs.count;
}

const nnweld_tensor *nnweld_input(const nnweld_context *context, int index) {
    bool exists = index >= 0 && index < nnweld_input_count(context);
    return exists ? &context->now->inputs[index].told.tensor : NULL;
}

const nnweld_tensor *nnweld_output(const nnweld_context *context, int index) {
    bool exists = index >= 0 && index < nnweld_output_count(context);
    return exists ? &context->now->outputs[index].told.tensor : NULL;
}

static nnweld_status bind(instance *self, bool is_output, int index, void *data, size_t bytes) {
    const char *side = is_output ? "output" : "input";
    int count = is_output ? self->program->outputs.count : self->program->inputs.count;
    if (index < 0 || index >= count)
        return nw_report_failure(NNWELD_MISUSED, "there is no %s %d; the model has %d", side, index,
                                 count);
    port *each = &(is_output ? self->outputs : self->inputs)[index];
    if (data && bytes < each->told.tensor.capacity)
        return nw_report_failure(NNWELD_MISUSED, "%s %d needs %zu bytes, but its buffer has %zu",
                                 side, index, each->told.tensor.capacity, bytes);
    each->bound = data;
    place_port(self, each);
    self->has_new_bindings = true;
    return NNWELD_OK;
}

nnweld_status nnweld_bind_input(nnweld_context *context, int index, const void *data,
                                size_t bytes) {
    NW_REQUIRE(context);
    return bind(context->now, false, index, (void *)data, bytes);
}

nnweld_status nnweld_bind_output(nnweld_context *context, int index, void *data, size_t bytes) {
    NW_REQUIRE(context);
    return bind(context->now, true, index, data, bytes);
}

static uintptr_t start_of(const port *each) { return (uintptr_t)each->told.tensor.data; }

static uintptr_t end_of(const port *each) { return start_of(each) + each->told.tensor.capacity; }

static int by_start(const void *left, const void *right) {
    uintptr_t a = start_of(*(const port *const *)left), b = start_of(*(const port *const *)right);
    return (a > b) - (a < b);
}

/* Two ports may not overlap if either is an output and either is bound. Returns the index of such
 * an output, or -1. */
static int clashing_output(const instance *self) {
    enum { OUTPUT = 1, BOUND = 2, BOTH = OUTPUT | BOUND };
    size_t count = (size_t)self->program->inputs.count + (size_t)self->program->outputs.count;
    qsort(self->by_address, count, sizeof(port *), by_start);
    const port *highest[BOTH + 1] = {0}; /* Of each kind, the one so far that ends last. */
    for (size_t i = 0; i < count; i++) {
        const port *each = self->by_address[i];
        if (each->told.tensor.capacity == 0)
            continue;
        int kind = (each >= self->outputs ? OUTPUT : 0) | (each->bound ? BOUND : 0);
        for (int other = 0; other <= BOTH; other++)
            if ((kind | other) == BOTH && highest[other] && end_of(highest[other]) > start_of(each))
                return (int)((each > highest[other] ? each : highest[other]) - self->outputs);
        if (!highest[kind] || end_of(each) > end_of(highest[kind]))
            highest[kind] = each;
    }
    return -1;
}

static void explain_failure(nw_job *job, void *argument) {
    const instance *self = argument;
    job->file = self->job.file;
    nw_fail_run(job, self->program, self->runtime, self->failed_step, self->failure);
}

static void deliver_output(instance *self, int index) {
    port *output = &self->outputs[index];
    if (self->program->outputs.items[index].shape.buffer)
        nw_redescribe(&output->told, nw_context_output(self->runtime, index).type);
    if (output->told.tensor.data != output->used)
        memcpy(output->bound, output->used, output->told.tensor.bytes);
}

nnweld_status nnweld_run(nnweld_context *context) {
    NW_REQUIRE(context);
    instance *self = context->now;
    int clash = self->has_new_bindings ? clashing_output(self) : -1;
    if (clash >= 0)
        return nw_report_failure(NNWELD_MISUSED,
                                 "output %d overlaps another tensor; give each a buffer of its own",
                                 clash);
    self->has_new_bindings = false;
    for (const port *input = self->inputs; input < self->outputs; input++)
        if (input->told.tensor.data != input->used)
            memcpy(input->used, input->bound, input->told.tensor.bytes);
    self->failure = nw_context_run(self->runtime, &self->failed_step);
    if (self->failure != NW_DONE)
        return nw_attempt_once(explain_failure, self);
    for (int i = 0; i < self->program->outputs.count; i++)
        deliver_output(self, i);
    return NNWELD_OK;
}

int nnweld_has_state(const nnweld_context *context) {
    return context->now->program->states.count > 0;
}

void nnweld_reset(nnweld_context *context) { nw_context_reset(context->now->runtime); }

nw_context *nw_context_behind(const nnweld_context *context) { return context->now->runtime; }

const nw_program *nw_program_behind(const nnweld_context *context) { return context->now->program; }
