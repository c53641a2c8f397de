#include "reference.h"

#include "../client.h"
#include "../instance.h"
#include "base/table.h"
#include "driver/seeded.h"

#include <math.h>
#include <string.h>

typedef struct {
    nw_spread plain;
    bool has_whole_bytes; /* Whether 8-bit integers, which are often pixels, take any value. */
} spread;

/* The first with which the reference runs and stays finite is taken. The later ones suit masks and
 * indices into small tables, and then roots and logarithms. */
static const spread spreads[] = {{{-1, 100}, true}, {{-1, 2}, false}, {{0, 2}, false}};

static void fill(const nnweld_tensor *input, uint64_t seed, const spread *range) {
    nw_type type = tensor_of(input).type;
    nw_spread chosen = range->plain;
    if (input->scale != 0 || (nw_dtypes[type.dtype].size == 1 && range->has_whole_bytes))
        chosen.bound = 0;
    nw_fill_seeded(&type, input->data, seed, chosen);
}

static nw_tensor kept(nw_job *job, const nnweld_tensor *port) {
    nw_tensor tensor = tensor_of(port);
    tensor.data = nw_duplicate(job, port->data, port->bytes);
    return tensor;
}

static bool has_finite_outputs(const nnweld_context *context) {
    for (int i = 0; i < nnweld_output_count(context); i++) {
        nw_tensor output = tensor_of(nnweld_output(context, i));
        for (int at = nw_shape_count(&output.type.shape); at-- > 0;)
            if (!isfinite(nw_tensor_real(&output, at)))
                return false;
    }
    return true;
}

static nnweld_status run_from_start(const verification *self, nnweld_context *context) {
    nnweld_status status = NNWELD_OK;
    nnweld_reset(context);
    for (int run = 0; run < self->runs && status == NNWELD_OK; run++)
        status = nnweld_run(context);
    return status;
}

static void run_seeded(const verification *self, nnweld_context *context) {
    nnweld_status status = NNWELD_OK;
    for (const spread *range = spreads; range < spreads + NW_COUNT_OF(spreads); range++) {
        for (int i = 0; i < nnweld_input_count(context); i++)
            fill(nnweld_input(context, i), nw_hash(self->seed, &i, sizeof i), range);
        status = run_from_start(self, context);
        if (status == NNWELD_OK && has_finite_outputs(context))
            break;
    }
    if (status != NNWELD_OK)
        nw_fail(self->job, "the model does not run on seeded inputs: %s", nnweld_message());
    nw_notice(self->job, "no input files are given, so the inputs are made from --seed %u",
              self->seed);
}

static void leave_unfilled(nw_job *job, const nnweld_tensor *input) { (void)job, (void)input; }

/* Building the model for the target has given the notices already. */
static instance load_plain(const verification *self) {
    static const nw_option tuning[] = {NW_OPTION_TARGET,      NW_OPTION_PLACE,   NW_OPTION_DEVICE,
                                       NW_OPTION_DUMP_PASSES, NW_OPTION_THREADS, NW_OPTION_OPTIMIZE,
                                       NW_OPTION_MAX_MEMORY,  NW_OPTION_BACKEND};
    nw_request plain = *self->asked;
    for (int i = 0; i < NW_COUNT_OF(tuning); i++)
        plain.values[tuning[i]] = (nw_names){0};
    nw_give_option(&plain, NW_OPTION_BACKEND, "ref");
    nw_give_option(&plain, NW_OPTION_LEVEL, "0");
    void (*on_notice)(void *, const char *) = self->job->on_notice;
    self->job->on_notice = NULL;
    instance loaded = instance_new(&plain, leave_unfilled);
    self->job->on_notice = on_notice;
    return loaded;
}

tensors run_reference(verification *self) {
    nw_job *job = self->job;
    nnweld_context *context = load_plain(self).handle;
    nw_announce(job, "running the reference");
    if (self->is_seeded)
        run_seeded(self, context);
    else
        check(job, run_from_start(self, context));
    for (int i = 0; i < nnweld_input_count(context); i++)
        NW_PUSH(job, self->inputs, kept(job, nnweld_input(context, i)));
    tensors outputs = {0};
    for (int i = 0; i < nnweld_output_count(context); i++)
        NW_PUSH(job, outputs, kept(job, nnweld_output(context, i)));
    return outputs;
}
