#include "instance.h"

#include "driver/reading.h"
#include "emit/report/words.h"

#include <string.h>

static const nw_feed *feed_for(const nw_import_options *import, const char *input) {
    NW_FOR_EACH (feed, import->feeds)
        if (strcmp(feed->input, input) == 0)
            return feed;
    return NULL;
}

instance instance_new(nw_request *asked, input_filler *fill) {
    nw_job *job = asked->job;
    nw_build_options build = nw_read_build_options(asked);
    nw_model model = nw_build(job, &build);
    job->file = nw_printable(job, asked->model);
    nw_context *context = nw_context_new(
        job, nw_executable_new(job, model.program, nw_value_of(asked, NW_OPTION_DEVICE)));
    const void **copies = model.program->reuses_inputs
                              ? NW_NEW_ARRAY(job, const void *, model.program->inputs.count)
                              : NULL;
    for (int i = 0; i < model.program->inputs.count; i++) {
        const nw_program_port *input = &model.program->inputs.items[i];
        const nw_feed *feed = feed_for(&build.import, input->name);
        void *elements = nw_context_input(context, i);
        if (feed)
            memcpy(elements, feed->tensor.data, nw_type_bytes(&feed->tensor.type));
        else
            fill(model.graph, input, elements);
        if (copies)
            copies[i] = nw_duplicate(job, elements, input->view.buffer->size);
    }
    return (instance){job, model.program, context, copies};
}

void instance_run(const instance *model) {
    for (int i = 0; model->inputs && i < model->program->inputs.count; i++)
        memcpy(nw_context_input(model->context, i), model->inputs[i],
               model->program->inputs.items[i].view.buffer->size);
    int failed = 0;
    int status = nw_context_run(model->context, &failed);
    if (status == NW_DONE)
        return;
    nw_names nodes = model->program->steps.items[failed].nodes;
    nw_fail(model->job, "step %d, which computes '%s': %s", failed,
            nw_names_text(model->job, nodes), nw_context_failure(model->context, status));
}
