#include "instance.h"

#include "client.h"
#include "driver/trace.h"
#include "image/image.h"
#include "library/setup.h"

static void free_context(void *context) { nnweld_context_free(context); }

instance instance_new(nw_request *asked, input_filler *fill) {
    nw_job *job = asked->job;
    nnweld_model *model;
    nnweld_setup *setup = setup_for(job);
    setup->adapter = image_adapter_new(asked);
    check(job, nnweld_load(setup, asked->model, options_for(asked, NW_FOR_LOAD), &model));
    nnweld_context *context;
    nnweld_status status = nnweld_context_new(model, &context);
    nnweld_model_free(model);
    check(job, status);
    nw_defer(job, free_context, context);
    check_image_options_used(setup->adapter, asked);

    job->file = nw_printable(job, asked->model);
    instance made = {job, context, nw_program_behind(context), nw_context_behind(context)};
    for (int i = 0; i < nnweld_input_count(context); i++) {
        const nnweld_tensor *input = nnweld_input(context, i);
        if (!nw_has_option(asked, NW_OPTION_INPUT))
            fill(job, input);
        if (made.program->reuses_inputs) /* A run leaves a bound one alone. */
            check(job, nnweld_bind_input(context, i, nw_duplicate(job, input->data, input->bytes),
                                         input->bytes));
    }
    return made;
}

void instance_run(const instance *model) { check(model->job, nnweld_run(model->handle)); }

void instance_run_traced(const instance *model, nw_request *asked) {
    const char *path = nw_value_of(asked, NW_OPTION_TRACE);
    const nw_trace *trace = path ? nw_trace_start(model->job, model->context) : NULL;
    nw_announce(model->job, "running the model");
    instance_run(model);
    if (!trace)
        return;
    nw_context_watch(model->context, NULL, NULL);
    nw_text text = nw_text_new(model->job);
    nw_trace_print(&text, trace, model->program);
    nw_write_text_file(asked, path, &text);
}

nw_tensor tensor_of(const nnweld_tensor *tensor) {
    nw_type type = {(nw_dtype)tensor->dtype, {.rank = tensor->rank}};
    for (int axis = 0; axis < tensor->rank; axis++)
        type.shape.dims[axis] = (int)tensor->shape[axis];
    return (nw_tensor){type, tensor->data};
}
